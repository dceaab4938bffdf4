-- The new signatures also stop any process of the previous release from writing.
DROP ROUTINE append, append_durably;

-- Stores a batch of decided commands, at most one for each table, and any heartbeat. Each entry gets the first of these
-- outcomes that applies:
--   revoked      its API key is no longer good
--   repeated     its idempotency key is in the log already; earlier releases stored one in the quotes that it came in
--   stale        it was decided on a head that is not the table's, or another process has claimed the table
--                or it opens a table for a player, and another on the same terms has room for them
--   exposed      it was decided in a round whose seed may be public
--   interrupted  it is a time-out, and an outage took part of the turn
--   outdated     it starts a round, and `held_secrets` lacks a generation of the secrets that is in use
--   rationed     it is of a kind that a player could send without end, and they have had 60 of those in the last minute
--   stored       its records, receipt and idempotency key are in the log
-- The function's plans last as long as the connection. With sequential scans off, one that was made while the tables
-- were empty is still good when they are huge.
CREATE FUNCTION append(entries jsonb, beat text, held_secrets text[]) RETURNS text[] LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '3s'
SET row_security = off AS $$
DECLARE
    locked text;
    remembered jsonb;
    found_now jsonb;
    last_exposed bigint;
    outcomes text[];
    table_rows jsonb;
    rationed constant text[] := '{cash_out,sit_out,sit_in,surrender_bank}';  -- and any command that is refused
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'append() needs READ COMMITTED, to see what was committed while it waited for its lock';
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    -- Held until the commit, so positions become visible in order. The next statement takes a new snapshot.
    -- Taking it writes to the WAL, so even an empty batch waits for the standby, and vouches for every earlier commit.
    SELECT name INTO STRICT locked FROM locks WHERE name = 'feed' FOR UPDATE;

    SELECT jsonb_agg(identity), max(exposed_through), database_identity()
    INTO remembered, last_exposed, found_now FROM recovery;
    IF remembered IS DISTINCT FROM jsonb_build_array(found_now) THEN
        PERFORM expose_open_rounds(CASE
            WHEN remembered IS NULL THEN 'The database was upgraded, and may have been restored from a backup.'
            WHEN jsonb_array_length(remembered) = 1 AND remembered #> '{0,copy}' = found_now -> 'copy'
            THEN 'The database was restarted, moved to a standby, or restored from a backup.'
            ELSE 'The database was restored from a backup.' END);
        SELECT exposed_through INTO last_exposed FROM recovery;
    END IF;

    IF beat IS NOT NULL THEN
        PERFORM beat(is_after_outage => beat = 'after_outage');
    END IF;

    WITH entry AS MATERIALIZED (
        SELECT e.*, CASE
            WHEN e.key_id IS NOT NULL AND (
                SELECT e.by_token OR k.retires_at IS NULL OR k.retires_at > now() FROM api_keys k
                WHERE k.id = e.key_id AND k.revoked_at IS NULL) IS NOT TRUE
                THEN 'revoked'
            -- Two probes: with a list, Postgres may read all of the actor's keys at the table.
            WHEN e.idempotency_key IS NOT NULL AND EXISTS (
                SELECT FROM commands c
                WHERE (c.key_scope, c.actor, c.idempotency_key) = (e.key_scope, e.actor, e.idempotency_key)
                UNION ALL SELECT FROM commands c
                WHERE (c.key_scope, c.actor, c.idempotency_key) = (e.key_scope, e.actor, to_json(e.idempotency_key)::text))
                THEN 'repeated'
            WHEN e.expected_hash IS DISTINCT FROM (
                SELECT record ->> 'hash' FROM events h WHERE h.table_id = e.table_id ORDER BY h.version DESC LIMIT 1)
                THEN 'stale'
            WHEN e.claimed IS NOT TRUE
                AND (SELECT true FROM claims WHERE slot = claim_slot(e.table_id) FOR KEY SHARE SKIP LOCKED) IS NULL
                THEN 'stale'
            WHEN e.opened_for IS NOT NULL AND EXISTS (
                SELECT FROM lobby l WHERE l.terms = terms_of(e.records[1]::json -> 'event') AND l.has_room
                AND e.opened_for <> ALL (l.players) OFFSET 0)
                THEN 'stale'
            WHEN last_exposed > 0 AND e.open_round_version IS NOT NULL AND last_exposed >= (
                SELECT position FROM events s WHERE s.table_id = e.table_id AND s.version = e.open_round_version)
                THEN 'exposed'
            WHEN e.turn_had_begun_at IS NOT NULL AND e.turn_had_begun_at < end_of_latest_outage()
                THEN 'interrupted'
            WHEN held_secrets IS NOT NULL AND 'round_started' = ANY (e.types) AND EXISTS (
                SELECT FROM secret_generations g WHERE g.active_from <= now() AND g.id <> ALL (held_secrets))
                THEN 'outdated'
            -- The actor of a token's command is KEYNAME/PLAYER. A sandbox's table can be hours ahead of the others.
            WHEN e.by_token AND (e.code IS NOT NULL OR e.name = ANY (rationed)) AND 60 <= (
                SELECT count(*) FROM commands c
                WHERE c.player = e.player AND right(c.actor, length(e.player) + 1) = '/' || e.player
                  AND c.occurred_at > e.occurred_at - interval '1 minute'
                  AND c.occurred_at < e.occurred_at + interval '1 minute'
                  AND (c.code IS NOT NULL OR c.name = ANY (rationed)))
                THEN 'rationed'
            ELSE 'stored'
        END AS outcome
        FROM ROWS FROM (jsonb_to_recordset(entries) AS (
            table_id uuid, expected_hash text, claimed boolean, key_id text, by_token boolean,
            open_round_version bigint, turn_had_begun_at timestamptz, opened_for text,
            occurred_at timestamptz, version bigint, name text, actor text, request text, player text, reference text,
            key_scope uuid, idempotency_key text, code text, detail text,
            fold_from bigint, types text[], records text[], receipt text, table_row jsonb)) WITH ORDINALITY AS e
    ), asked AS (
        INSERT INTO commands (occurred_at, version, table_id, key_scope, events, name, actor, request,
                              player, reference, idempotency_key, code, detail)
        SELECT occurred_at, version, table_id, key_scope, cardinality(records), name, actor, request::json,
               player, reference, CASE WHEN opened_for IS NULL THEN idempotency_key END, code, detail
        FROM entry WHERE outcome = 'stored'
    ), recorded AS (
        INSERT INTO events (position, version, fold_from, table_id, type, record, receipt)
        -- A table that is opened for a player goes first, since it was checked against the lobby before this batch.
        SELECT (SELECT coalesce(max(position), 0) FROM events)
                   + row_number() OVER (ORDER BY e.opened_for IS NULL, e.ordinality, n),
               e.version - cardinality(e.records) + n, e.fold_from, e.table_id, e.types[n], e.records[n]::json,
               CASE WHEN n = cardinality(e.records) THEN e.receipt END
        FROM entry e, generate_subscripts(e.records, 1) AS n WHERE e.outcome = 'stored'
    )
    SELECT array_agg(outcome ORDER BY ordinality),
           jsonb_agg(table_row) FILTER (WHERE outcome = 'stored' AND table_row IS NOT NULL)
    INTO outcomes, table_rows FROM entry;

    -- An empty batch tests that a write would succeed, so it too needs the rights and the locks for this.
    IF table_rows IS NOT NULL OR outcomes IS NULL THEN
        PERFORM store_table_rows(coalesce(table_rows, '[]'));
    END IF;
    RETURN coalesce(outcomes, '{}');
END $$;

-- Calls append() in a transaction whose commit waits for the disk and for any synchronous standby, and gives the
-- outcomes and the log's extent. A batch with no entries tests that a write would succeed.
-- It is a procedure so that it can begin its own transaction: session settings do not survive PgBouncer.
CREATE PROCEDURE append_durably(
    entries jsonb, beat text, held_secrets text[], OUT outcomes text[], OUT history text, OUT last_position bigint)
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    -- If the wait for the standby is cancelled, the commit succeeds, and only a warning says so.
    SET LOCAL client_min_messages = warning;
    SET LOCAL lock_timeout = '3s';

    outcomes := append(entries, beat, held_secrets);
    SELECT * INTO history, last_position FROM log_extent();
END $$;
