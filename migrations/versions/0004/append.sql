-- The new signatures also stop any process of the previous release from writing.
DROP ROUTINE append, append_durably;

-- A refused command as the operator signed it. Earlier releases signed none.
ALTER TABLE commands ADD COLUMN refusal text;

-- Called when the database is not the one that `recovery` remembers.
CREATE FUNCTION note_restore() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM expose_open_rounds(CASE
        WHEN count(*) = 0 THEN 'The database was upgraded, and may have been restored from a backup.'
        WHEN count(*) = 1 AND bool_and(identity -> 'copy' = database_identity() -> 'copy')
        THEN 'The database was restarted, moved to a standby, or restored from a backup.'
        ELSE 'The database was restored from a backup.' END)
    FROM recovery;
END $$;

-- The rarer guards of append(). They are functions so that a batch which needs none of them does not pay to set them up.

CREATE FUNCTION has_table_for(player text, table_created text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM lobby WHERE terms = terms_of(table_created::json -> 'event') AND has_room AND player <> ALL (players)
      AND NOT EXISTS (SELECT FROM table_controls c WHERE c.table_id = lobby.table_id AND drained_after IS NOT NULL)
    LIMIT 1;
    RETURN FOUND;
END $$;

CREATE FUNCTION position_of(of_table uuid, at_version bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT position FROM events WHERE table_id = of_table AND version = at_version);
END $$;

-- Whether the process lacks that seed key although it still exists, or if none is named, any that is in use.
CREATE FUNCTION lacks_secrets(held jsonb, seed_key text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM secret_generations WHERE NOT held ? id AND coalesce(id = seed_key, active_from <= now());
    RETURN FOUND;
END $$;

-- A token could send these without end, and any command that is refused.
CREATE FUNCTION is_rationed(name text, code text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN code IS NOT NULL OR name = ANY ('{cash_out,sit_out,sit_in,surrender_bank}');

-- The actor of a token's command is KEYNAME/PLAYER. A sandbox's table can be hours ahead of the others.
CREATE FUNCTION has_used_ration(of_player text, around timestamptz) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN count(*) >= 60 FROM commands
    WHERE player = of_player AND right(actor, length(of_player) + 1) = '/' || of_player AND is_rationed(name, code)
      AND occurred_at > around - interval '1 minute' AND occurred_at < around + interval '1 minute';
END $$;

-- Stores a batch of decided commands, with any heartbeat and controls, and gives each entry an outcome. log/append.py has
-- the shapes of the batch and the answer, log/entries.py that of an entry, and play/plan.py says what each outcome means.
-- `records` has the entries' records, one to a line.
-- The function's plans last as long as the connection. With sequential scans off, one that was made while the tables
-- were empty is still good when they are huge.
CREATE FUNCTION append(batch jsonb, records text) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '3s'
SET row_security = off AS $$
DECLARE
    lines constant text[] := string_to_array(records, E'\n');
    locked text;
    lock_wait float8;
    last_exposed bigint;
    current_pause bigint;
    pause_news jsonb;
    uptime jsonb;
    extent jsonb;
    outcomes text[];
    table_rows jsonb;
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'append() needs READ COMMITTED, to see what was committed while it waited for its lock';
    END IF;
    -- The commit must wait for the disk, and for any synchronous standby.
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    -- Held until the commit, so positions become visible in order. Each later statement takes a new snapshot.
    -- Taking it writes to the WAL, so even an empty batch waits for the standby, and vouches for every earlier commit.
    SELECT name INTO STRICT locked FROM locks WHERE name = 'feed' FOR UPDATE;
    lock_wait := date_part('epoch', clock_timestamp() - statement_timestamp());

    SELECT max(exposed_through) INTO last_exposed FROM recovery
    HAVING count(*) = 1 AND bool_and(identity = database_identity());
    IF NOT FOUND THEN
        PERFORM note_restore();
        SELECT exposed_through INTO last_exposed FROM recovery;
    END IF;
    IF batch ? 'controls' THEN
        PERFORM set_control(control) FROM jsonb_array_elements(batch -> 'controls') AS control;
    END IF;
    SELECT changes, CASE WHEN changes IS DISTINCT FROM (batch -> 'pause_changes')::bigint THEN to_jsonb(pause) END
    INTO STRICT current_pause, pause_news FROM pause WHERE is_the_one;
    IF batch ? 'beat' THEN
        uptime := beat(batch -> 'beat');
    END IF;

    WITH checked AS (
        SELECT e.*, CASE
            WHEN e.key_id IS NOT NULL AND (
                SELECT e.by_token OR k.retires_at IS NULL OR k.retires_at > now() FROM api_keys k
                WHERE k.id = e.key_id AND k.revoked_at IS NULL) IS NOT TRUE
                THEN 'revoked'
            -- An entry leaves out what is false, and `NULL AND f()` would still call f.
            WHEN e.by_token IS TRUE AND is_token_revoked(e.player, e.token_stamp)
                THEN 'revoked'
            -- Earlier releases stored a key in the quotes that it came in. With both spellings in one list, Postgres
            -- may read all of the actor's keys at the table.
            WHEN e.idempotency_key IS NOT NULL AND EXISTS (
                SELECT FROM commands c
                WHERE (c.key_scope, c.actor, c.idempotency_key) = (e.key_scope, e.actor, e.idempotency_key)
                UNION ALL SELECT FROM commands c
                WHERE (c.key_scope, c.actor, c.idempotency_key) = (e.key_scope, e.actor, to_json(e.idempotency_key)::text))
                THEN CASE WHEN e.opened_for IS NULL THEN 'repeated' ELSE 'needless' END
            -- A table's first entry has no `place`. Each later one was decided on the one before it.
            WHEN e.place IS NULL AND e.expected_hash IS DISTINCT FROM (
                SELECT record ->> 'hash' FROM events h WHERE h.table_id = e.table_id ORDER BY h.version DESC LIMIT 1)
                THEN 'stale'
            WHEN e.pause_changes <> current_pause OR e.place IS NULL AND EXISTS (
                SELECT FROM table_controls c WHERE c.table_id = e.table_id
                AND (c.drained_after, c.barred_round) IS DISTINCT FROM (e.drained_after, e.barred_round))
                THEN 'stale'
            WHEN e.place IS NULL AND (batch -> 'claimed' ? e.table_id::text) IS NOT TRUE
                AND (SELECT true FROM claims WHERE slot = claim_slot(e.table_id) FOR KEY SHARE SKIP LOCKED) IS NULL
                THEN 'stale'
            WHEN to_timestamp(e.expires_at) <= database_time()
                THEN 'expired'
            WHEN e.opened_for IS NOT NULL AND has_table_for(e.opened_for, lines[e.first_record])
                THEN 'needless'
            WHEN last_exposed > 0 AND e.secret_round_version IS NOT NULL
                AND position_of(e.table_id, e.secret_round_version) <= last_exposed
                THEN 'exposed'
            -- As a subquery, the second test runs once for the whole batch.
            WHEN e.lost_seed_key IS NOT NULL AND lacks_secrets(batch -> 'held_secrets', e.lost_seed_key)
                OR 'round_started' = ANY (e.types) AND (SELECT lacks_secrets(batch -> 'held_secrets', NULL))
                THEN 'outdated'
            WHEN e.by_token IS TRUE AND is_rationed(e.name, e.code) AND has_used_ration(e.player, e.occurred_at)
                THEN 'rationed'
            ELSE 'stored'
        END AS verdict
        FROM ROWS FROM (jsonb_to_recordset(batch -> 'entries') AS (
            table_id uuid, expected_hash text, place int, key_id text, by_token boolean, token_stamp bigint,
            pause_changes bigint, drained_after bigint, barred_round bigint,
            expires_at float8, secret_round_version bigint, lost_seed_key text, opened_for text,
            occurred_at timestamptz, version bigint, name text, actor text, request text, player text, reference text,
            key_scope uuid, idempotency_key text, code text, detail text, refusal text,
            first_record int, types text[], folds_from bigint[], receipt text, table_row jsonb)) WITH ORDINALITY AS e
        ORDER BY ordinality OFFSET 0
    ), entry AS MATERIALIZED (
        -- An entry falls with any before it at its table. Only what is wrong with its API key or its own key still holds.
        SELECT *, CASE
            WHEN verdict NOT IN ('revoked', 'repeated') AND ordinality - place <= max(ordinality)
                FILTER (WHERE verdict <> 'stored')
                OVER (ORDER BY ordinality ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            THEN 'stale' ELSE verdict END AS outcome
        FROM checked
    ), asked AS (
        INSERT INTO commands (occurred_at, version, table_id, key_scope, events, name, actor, request,
                              player, reference, idempotency_key, code, detail, refusal)
        SELECT occurred_at, version, table_id, key_scope, cardinality(types), name, actor, request::json,
               player, reference, CASE WHEN opened_for IS NULL THEN idempotency_key END, code, detail, refusal
        FROM entry WHERE outcome = 'stored'
    ), recorded AS (
        INSERT INTO events (position, version, fold_from, table_id, type, record, receipt)
        -- A table that is opened for a player goes first, since it was checked against the lobby before this batch.
        SELECT (SELECT coalesce(max(position), 0) FROM events)
                   + row_number() OVER (ORDER BY opened_for IS NULL, ordinality, n),
               version - cardinality(types) + n, folds_from[n], table_id, types[n], lines[first_record + n - 1]::json,
               CASE WHEN n = cardinality(types) THEN receipt END
        FROM entry, generate_subscripts(types, 1) AS n WHERE outcome = 'stored'
    )
    SELECT array_agg(outcome),
           jsonb_object_agg(table_id, table_row) FILTER (WHERE outcome = 'stored' AND table_row IS NOT NULL)
    INTO outcomes, table_rows FROM entry;  -- in order, so each table has its latest row

    -- An empty batch tests that a write would succeed, so it too needs the rights and the locks for this.
    IF table_rows IS NOT NULL OR outcomes IS NULL THEN
        PERFORM store_table_rows(jsonb_path_query_array(coalesce(table_rows, '{}'), '$.*'));
    END IF;
    IF current_setting('synchronous_standby_names') <> '' THEN
        -- If the wait for the standby is cancelled, the commit succeeds, and only a warning says so.
        PERFORM set_config('client_min_messages', 'warning', true);
        SELECT to_jsonb(reach) INTO extent FROM log_extent() AS reach;
    END IF;
    RETURN jsonb_build_object(
        'outcomes', coalesce(outcomes, '{}'), 'time', database_time(), 'lock_wait', lock_wait,
        'pause', pause_news, 'uptime', uptime, 'extent', extent);
END $$;

-- Calls append() under READ COMMITTED, whatever the default is. It is a procedure so that it can begin its own
-- transaction: session settings do not survive PgBouncer.
CREATE PROCEDURE append_durably(batch jsonb, records text, OUT answer jsonb) LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    answer := append(batch, records);
END $$;
