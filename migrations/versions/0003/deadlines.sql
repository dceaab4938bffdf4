-- Release 2 stored no row for a new table with `idle_seconds`, so the clock never looked at it. A row may be early: the
-- clock then postpones it to the table's real time-out.
INSERT INTO deadlines (table_id, deadline)
SELECT table_id, (record ->> 'occurred_at')::timestamptz
FROM lobby, LATERAL (SELECT record FROM events e WHERE e.table_id = lobby.table_id AND version = 1 OFFSET 0) created
WHERE open AND record #>> '{event,rules,idle_seconds}' IS NOT NULL
ON CONFLICT (table_id) DO NOTHING;
