-- How far the log reaches on this server, or no row if no commit here waits for a standby. See store/standby.py.
-- `history` changes with a restart, a failover or a restore, after which a position may name another record.
CREATE FUNCTION log_extent(OUT history text, OUT last_position bigint) RETURNS SETOF record LANGUAGE plpgsql STABLE
SET enable_seqscan = off AS $$
BEGIN
    IF current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery() THEN
        history := extract(epoch FROM pg_postmaster_start_time()) || '/' || 'events'::regclass::oid;
        last_position := (SELECT coalesce(max(position), 0) FROM events);
        RETURN NEXT;
    END IF;
END $$;

-- An idempotency key has two spellings, with and without quotes, and the log holds whichever came first. This gives each
-- entry the spelling that the log has, so that append() sees a repeat. It takes append()'s lock early, for the same reason.
CREATE FUNCTION respell_keys(batch jsonb) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    repeat record;
BEGIN
    PERFORM pg_advisory_xact_lock(7001, 0);
    FOR repeat IN
        SELECT ordinality - 1 AS place, other_spelling
        FROM ROWS FROM (jsonb_to_recordset(batch) AS (key_scope uuid, actor text, other_spelling text)) WITH ORDINALITY AS e
        WHERE (
            SELECT true FROM commands c
            WHERE c.key_scope = e.key_scope AND c.actor = e.actor AND c.idempotency_key = e.other_spelling)
    LOOP
        batch := jsonb_set(batch, ARRAY[repeat.place::text, 'idempotency_key'], to_jsonb(repeat.other_spelling));
    END LOOP;
    RETURN batch;
END $$;

-- Calls append() in a transaction whose commit waits for the disk and for any synchronous standby, and gives the
-- outcomes and the log's extent. The batch may be empty, which tests that a write would succeed.
-- It is a procedure so that it can begin its own transaction: session settings do not survive PgBouncer.
CREATE PROCEDURE append_durably(batch jsonb, OUT outcomes text[], OUT history text, OUT last_position bigint)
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

    outcomes := coalesce(append(respell_keys(batch)), '{}');
    IF batch = '[]' THEN
        -- This changes no row, but needs the same rights and locks as a command that changes every look-up.
        PERFORM derive('[{"version": null, "player": null, "open": null, "retimed": null}]');
    END IF;

    SELECT * INTO history, last_position FROM log_extent();
    IF history IS NOT NULL AND NOT 'stored' = ANY (outcomes) THEN
        -- A commit that wrote nothing would not wait. This one vouches for every commit before it, so it must.
        PERFORM pg_logical_emit_message(true, 'polish_bank', '');
    END IF;
END $$;
