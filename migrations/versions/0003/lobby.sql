-- A table's deadline joins its row in the lobby. See log/table_rows.py.
ALTER TABLE lobby ADD COLUMN deadline timestamptz;
UPDATE lobby SET deadline = d.deadline FROM deadlines d WHERE d.table_id = lobby.table_id AND d.deadline IS NOT NULL;
DROP TABLE deadlines;

-- Release 2 stored no deadline for a new table with `idle_seconds`, so the clock never looked at it. A deadline may be
-- early: the clock then postpones it to the table's real time-out.
UPDATE lobby SET deadline = (record ->> 'occurred_at')::timestamptz FROM events e
WHERE open AND deadline IS NULL AND e.position = lobby.position AND record #>> '{event,rules,idle_seconds}' IS NOT NULL;

CREATE INDEX lobby_due ON lobby (deadline) WHERE deadline IS NOT NULL;

-- Tables have the same terms if their rules and labels are equal. See play/seating.py.
CREATE FUNCTION terms_of(table_created json) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(convert_to(table_created::jsonb::text, 'UTF8'));
ALTER TABLE lobby ADD COLUMN terms bytea;
UPDATE lobby SET terms = terms_of(record -> 'event') FROM events e WHERE open AND e.position = lobby.position;
CREATE INDEX lobby_with_room ON lobby (terms, free_seats, position) WHERE free_seats > 0;

CREATE FUNCTION store_table_rows(table_rows jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO lobby (position, terms, table_id, open, free_seats, players, labels, deadline)
    SELECT created.*, r.*
    FROM jsonb_to_recordset(table_rows)
        AS r (table_id uuid, open boolean, free_seats int, players text[], labels text[], deadline timestamptz)
    LEFT JOIN LATERAL (
        SELECT position, terms_of(record -> 'event') FROM events e WHERE e.table_id = r.table_id AND e.version = 1
        OFFSET 0) created ON true
    ON CONFLICT (table_id) DO UPDATE
    SET open = excluded.open, free_seats = excluded.free_seats, players = excluded.players, deadline = excluded.deadline;
END $$;
