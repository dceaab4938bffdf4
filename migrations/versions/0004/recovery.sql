-- Tells this database from any copy of it. See play/exposure.py.
--   copy   A dump that is restored on a running server differs only in its OIDs.
--   start  A restored disk snapshot looks like a restart, so every start of Postgres counts as a possible restore. The
--          local database starts with each `serve`, so its launcher names the copy instead. See postgres/local/copies.py.
CREATE OR REPLACE FUNCTION database_identity() RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN jsonb_build_object(
        'copy', ARRAY[(SELECT oid FROM pg_database WHERE datname = current_database()), 'events'::regclass::oid],
        'start', coalesce(
            nullif(current_setting('polish_bank.local_copy', true), ''),
            extract(epoch FROM pg_postmaster_start_time())::text));
END $$;

-- Open rounds survive the upgrade only if this is the database that the last server used. Otherwise `recovery` is left
-- with no row for it, and append() exposes them.
UPDATE recovery SET identity = database_identity()
WHERE identity -> 'copy' = database_identity() -> 'copy' AND (SELECT count(*) FROM recovery) = 1
  AND (current_setting('polish_bank.local_copy', true) <> ''
       OR (SELECT beat_at FROM heartbeat) > pg_postmaster_start_time());
