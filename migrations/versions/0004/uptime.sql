-- The time for records, deadlines and outages. See timing/clock.py.
CREATE FUNCTION database_time() RETURNS timestamptz LANGUAGE sql RETURN clock_timestamp();

DROP ROUTINE beat, end_of_latest_outage;
DROP TABLE heartbeat;

-- One row for each process that is serving. See play/heartbeat.py.
CREATE TABLE heartbeats (
    process          uuid PRIMARY KEY,
    backend          integer NOT NULL,      -- the Postgres process that took its latest beat
    beat_at          timestamptz NOT NULL,
    answered_through timestamptz NOT NULL   -- every move that reached it before then has been answered
);

CREATE TABLE uptime (
    is_the_one        boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),  -- logical replication needs a key
    outage_ended_at   timestamptz NOT NULL DEFAULT '2000-01-01Z',
    last_departure_at timestamptz NOT NULL DEFAULT '2000-01-01Z'  -- the final beat of the latest process to go
);
INSERT INTO uptime DEFAULT VALUES;

-- Takes a `Beat`, and gives an `Uptime`. The caller holds the feed's lock.
CREATE FUNCTION beat(beat jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    moment constant timestamptz := database_time();
    sender constant uuid := beat ->> 'process';
    is_serving constant boolean := beat ->> 'is_serving';
    longest_stall constant interval := (beat ->> 'longest_stall') || ' seconds';
    silent_process_life constant interval := (beat ->> 'silent_process_life') || ' seconds';
    departed_at timestamptz;
    is_outage boolean;
    answer jsonb;
BEGIN
    -- An outage is under way if any process has stalled, or if for that long there has been no process at all.
    -- That includes one that is about to be found gone, since it may have held a move until just now.
    SELECT (beat ->> 'has_failed')::boolean
        OR moment - longest_stall > coalesce((SELECT min(beat_at) FROM heartbeats), last_departure_at)
    INTO STRICT is_outage FROM uptime;

    -- A process that has missed a beat is dead if its connection has closed. Otherwise it is standing still, perhaps
    -- with moves in its sockets.
    WITH departed AS (
        DELETE FROM heartbeats WHERE CASE
            WHEN process = sender THEN NOT is_serving
            WHEN beat_at < moment - silent_process_life THEN true
            WHEN beat_at < moment - longest_stall / 2 THEN NOT EXISTS (SELECT FROM pg_stat_get_activity(backend))
        END RETURNING beat_at)
    SELECT max(beat_at) INTO departed_at FROM departed;

    IF is_outage OR departed_at IS NOT NULL THEN
        UPDATE uptime SET outage_ended_at = CASE WHEN is_outage THEN moment ELSE outage_ended_at END,
                          last_departure_at = greatest(last_departure_at, departed_at);
    END IF;

    IF is_serving THEN
        INSERT INTO heartbeats
        VALUES (sender, pg_backend_pid(), moment, least(to_timestamp((beat -> 'answered_through')::float8), moment))
        ON CONFLICT (process) DO UPDATE
        SET backend = excluded.backend, beat_at = excluded.beat_at, answered_through = excluded.answered_through;
    END IF;

    -- Postgres's clock may have been set back since these times were stored.
    SELECT jsonb_build_object(
        'since', least(outage_ended_at, moment),
        'through', least(greatest(outage_ended_at, (SELECT min(answered_through) FROM heartbeats)), moment),
        'last_departure_at', least(last_departure_at, moment))
    INTO answer FROM uptime;
    RETURN answer;
END $$;
