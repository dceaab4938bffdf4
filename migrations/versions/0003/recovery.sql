-- Changes with a restore or a promotion, but not with a restart or a crash. A dump that is restored on the same server
-- differs only in its OIDs.
CREATE FUNCTION database_identity() RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN jsonb_build_object(
        'cluster', (pg_control_system()).system_identifier,
        'timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8),
        'copy', ARRAY[(SELECT oid FROM pg_database WHERE datname = current_database()), 'events'::regclass::oid]);
END $$;

-- A round is exposed if its seed may have been published in records that are lost. See play/exposure.py.
-- There is one row. A dump that is loaded into a database which was already migrated adds another, and is seen by it.
CREATE TABLE recovery (
    identity        jsonb PRIMARY KEY,
    exposed_through bigint NOT NULL DEFAULT 0,  -- every round that started at or before this position in the feed
    voided_through  bigint NOT NULL DEFAULT 0,  -- none of those is open any more
    why             text                        -- the note for their voids
);

-- The caller holds the feed's lock.
CREATE FUNCTION expose_open_rounds(note text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- A restore builds this index once the records are in. Until then, the feed's end is not known, and this fails.
    PERFORM 'events_pkey'::regclass;
    DELETE FROM recovery;
    INSERT INTO recovery (identity, exposed_through, why)
    SELECT database_identity(), coalesce(max(position), 0), note FROM events;
END $$;
