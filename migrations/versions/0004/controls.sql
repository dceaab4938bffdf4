-- What the operator has ordered. None of it is history: it only decides which ordinary commands are sent, or taken.
-- It changes under the feed's lock, and append() stores no entry that was planned without knowing of a change.

CREATE TABLE pause (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    changes    bigint NOT NULL DEFAULT 0,  -- how often this row has changed
    since      timestamptz,                -- NULL unless the room is paused
    message    text,
    resumed_at timestamptz
);
INSERT INTO pause DEFAULT VALUES;

CREATE TABLE table_controls (
    table_id      uuid PRIMARY KEY,
    drained_by    text,    -- the API key's name
    drained_after bigint,  -- the table's version when the drain was ordered
    barred_round  bigint   -- a round of game 3 that takes no more bets, because its banker has been removed
);

-- A token has the stamp that its player had when it was made. A stamp is a time, so a restore cannot bring one back.
CREATE TABLE token_revocations (
    player text PRIMARY KEY,
    stamp  bigint NOT NULL
);

-- Takes one of the `Control`s of log/controls.py. The caller holds the feed's lock.
CREATE FUNCTION set_control(control jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    moment constant timestamptz := control ->> 'at';
    of_table constant uuid := control ->> 'table_id';
BEGIN
    CASE control ->> 'type'
    WHEN 'pause' THEN
        UPDATE pause SET changes = changes + 1, since = coalesce(since, moment), message = control ->> 'message';
    WHEN 'resume' THEN
        UPDATE pause SET changes = changes + 1, since = NULL, message = NULL, resumed_at = moment WHERE since IS NOT NULL;
    WHEN 'drain' THEN
        INSERT INTO table_controls AS kept (table_id, drained_by, drained_after)
        SELECT table_id, control ->> 'by', version FROM events WHERE table_id = of_table ORDER BY version DESC LIMIT 1
        ON CONFLICT (table_id) DO UPDATE SET drained_by = excluded.drained_by, drained_after = excluded.drained_after
        WHERE kept.drained_after IS NULL;
    WHEN 'bar_bets' THEN
        INSERT INTO table_controls AS kept (table_id, barred_round) VALUES (of_table, (control ->> 'round')::bigint)
        ON CONFLICT (table_id) DO UPDATE SET barred_round = greatest(kept.barred_round, excluded.barred_round);
    WHEN 'revoke_tokens' THEN
        INSERT INTO token_revocations AS kept VALUES (control ->> 'player', date_part('epoch', database_time()) * 1000)
        ON CONFLICT (player) DO UPDATE SET stamp = greatest(kept.stamp + 1, excluded.stamp);
    END CASE;
END $$;

CREATE FUNCTION is_token_revoked(of_player text, its_stamp bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM token_revocations WHERE player = of_player AND stamp > coalesce(its_stamp, 0);
    RETURN FOUND;
END $$;
