-- What /v1/seats chooses a table by. See log/table_rows.py.
ALTER TABLE lobby ADD COLUMN in_play integer NOT NULL DEFAULT 0, ADD COLUMN has_room boolean NOT NULL DEFAULT false;

-- A player's status is that of their latest event since the last round started, or else the one which that round states.
UPDATE lobby SET in_play = cardinality(players) - (
    SELECT count(*) FROM (
        SELECT DISTINCT ON (player) player, is_sitting_out
        FROM (SELECT fold_from FROM events WHERE table_id = lobby.table_id ORDER BY version DESC LIMIT 1) head, LATERAL (
            SELECT version, record #>> '{event,player}', type = 'player_sat_out' FROM events
            WHERE table_id = lobby.table_id AND version > head.fold_from
              AND type IN ('player_joined', 'player_sat_in', 'player_sat_out', 'leave_requested')
            UNION ALL
            SELECT version, seat ->> 'player', seat ->> 'status' = 'sitting_out'
            FROM events, json_array_elements(record #> '{event,seats}') AS seat
            WHERE table_id = lobby.table_id AND version = head.fold_from
        ) statuses (version, player, is_sitting_out)
        ORDER BY player, version DESC
    ) latest WHERE is_sitting_out AND player = ANY (players))
WHERE open;
UPDATE lobby SET has_room = true WHERE open AND free_seats > 0 AND (in_play > 0 OR players = '{}');

DROP INDEX lobby_with_room;
CREATE INDEX lobby_with_room ON lobby (terms, in_play DESC, position) WHERE has_room;

CREATE OR REPLACE FUNCTION store_table_rows(table_rows jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO lobby (position, terms, table_id, open, free_seats, in_play, has_room, players, labels, deadline)
    SELECT created.*, r.*
    FROM jsonb_to_recordset(table_rows) AS r (
        table_id uuid, open boolean, free_seats int, in_play int, has_room boolean, players text[], labels text[],
        deadline timestamptz)
    LEFT JOIN LATERAL (
        SELECT position, terms_of(record -> 'event') FROM events e WHERE e.table_id = r.table_id AND e.version = 1
        OFFSET 0) created ON true
    ON CONFLICT (table_id) DO UPDATE
    SET open = excluded.open, free_seats = excluded.free_seats, in_play = excluded.in_play, has_room = excluded.has_room,
        players = excluded.players, deadline = excluded.deadline;
END $$;
