-- Each serving process beats several times a second, by the same path as a command.
CREATE TABLE heartbeat (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),  -- logical replication needs a key
    beat_at    timestamptz NOT NULL DEFAULT '-infinity',
    steady_at  timestamptz NOT NULL DEFAULT '-infinity',  -- the latest beat that came within a second of the one before
    resumed_at timestamptz NOT NULL DEFAULT '-infinity'   -- when the latest outage ended
);
INSERT INTO heartbeat DEFAULT VALUES;

-- Silence for more than three seconds is an outage. A lone beat does not break it, because a beat is timed before its
-- commit, which may then hang. An outage that is under way has not ended before now.
CREATE FUNCTION end_of_latest_outage() RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := clock_timestamp();
BEGIN
    RETURN (
        SELECT CASE WHEN beat_at < moment - interval '1 second' AND steady_at < moment - interval '3 seconds' THEN moment
                    ELSE least(resumed_at, moment) END
        FROM heartbeat);
END $$;

CREATE FUNCTION beat(is_after_outage boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := clock_timestamp();
BEGIN
    UPDATE heartbeat SET
        beat_at = moment,
        steady_at = CASE WHEN beat_at >= moment - interval '1 second' THEN moment ELSE steady_at END,
        resumed_at = CASE WHEN is_after_outage THEN moment ELSE end_of_latest_outage() END;
END $$;

-- The latest time at which a process was out of touch with each beacon. For that beacon's tables, it is an outage.
CREATE TABLE beacon_contact (
    beacon  text PRIMARY KEY,
    lost_at timestamptz NOT NULL
);
