-- The log: append-only, and the only source of truth.

CREATE TABLE events (
    position  bigint PRIMARY KEY,  -- the feed's order: dense, and in commit order
    version   bigint NOT NULL,
    fold_from bigint NOT NULL,     -- the latest round_started up to here, or 1
    table_id  uuid NOT NULL,
    type      text NOT NULL,
    record    json NOT NULL,       -- not jsonb, which would rewrite the bytes
    receipt   text,                -- on a command's last record
    UNIQUE (table_id, version)
);

CREATE TABLE commands (
    occurred_at     timestamptz NOT NULL,
    id              bigint GENERATED ALWAYS AS IDENTITY,
    version         bigint NOT NULL,   -- the table's, after the command
    table_id        uuid NOT NULL,
    key_scope       uuid,              -- where the idempotency key counts: the table, or the nil UUID for a creation
    events          integer NOT NULL,  -- how many it gave: 0 if refused
    name            text NOT NULL,
    actor           text,
    request         json NOT NULL,
    player          text,
    reference       text,
    idempotency_key text,
    code            text,
    detail          text,
    PRIMARY KEY (occurred_at, id)
);
CREATE UNIQUE INDEX commands_by_key ON commands (key_scope, actor, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX commands_by_table ON commands (table_id, occurred_at, id);
CREATE INDEX commands_by_player ON commands (player, occurred_at, id) WHERE player IS NOT NULL;
CREATE INDEX commands_by_reference ON commands (reference) WHERE reference IS NOT NULL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only: % is not allowed', TG_TABLE_NAME, TG_OP;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON commands EXECUTE FUNCTION refuse_change();
-- ALWAYS, so that session_replication_role does not switch them off.
ALTER TABLE events ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE commands ENABLE ALWAYS TRIGGER append_only;


-- Who may call, and which secrets belong to this database. Neither table holds a secret.

CREATE TABLE api_keys (
    id         text PRIMARY KEY,
    name       text NOT NULL,
    scopes     text[] NOT NULL,
    sha256     bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE secret_generations (
    id          text PRIMARY KEY,
    active_from timestamptz NOT NULL
);


-- Look-ups, derived from the log. `polish-bank audit` checks them and can rebuild them.

CREATE TABLE lobby (
    table_id   uuid PRIMARY KEY,
    position   bigint NOT NULL,  -- of table_created
    open       boolean NOT NULL,
    free_seats integer NOT NULL,
    players    text[] NOT NULL,
    labels     text[] NOT NULL   -- each KEY:VALUE
);
CREATE INDEX lobby_by_age ON lobby (position);
CREATE INDEX lobby_open ON lobby (position) WHERE open;
CREATE INDEX lobby_by_player ON lobby USING gin (players) WITH (fastupdate = off);
CREATE INDEX lobby_by_label ON lobby USING gin (labels) WITH (fastupdate = off);

CREATE TABLE deadlines (
    table_id uuid PRIMARY KEY,
    deadline timestamptz
);
CREATE INDEX deadlines_due ON deadlines (deadline) WHERE deadline IS NOT NULL;

CREATE TABLE rounds (
    started_at timestamptz NOT NULL,
    round      bigint NOT NULL,
    version    bigint NOT NULL,  -- of round_started
    table_id   uuid NOT NULL,
    PRIMARY KEY (table_id, round)
);
CREATE INDEX rounds_by_time ON rounds (started_at, table_id, round);
CREATE INDEX rounds_by_table ON rounds (table_id, started_at, round);

CREATE TABLE round_players (
    started_at timestamptz NOT NULL,
    round      bigint NOT NULL,
    table_id   uuid NOT NULL,
    player     text NOT NULL,
    PRIMARY KEY (player, started_at, table_id, round)
);


-- Applies changes to the look-ups, at most one lobby row and one deadline for each table. See store/derived.py.
CREATE FUNCTION derive(changes jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- An INSERT opens its indexes even if it has no rows, so each is skipped unless it has some.
    IF changes @? '$[*].version' THEN
        INSERT INTO rounds (table_id, round, started_at, version)
        SELECT * FROM jsonb_to_recordset(changes) AS (table_id uuid, round bigint, started_at timestamptz, version bigint)
        WHERE version IS NOT NULL ON CONFLICT DO NOTHING;
    END IF;
    IF changes @? '$[*].player' THEN
        INSERT INTO round_players (table_id, round, started_at, player)
        SELECT * FROM jsonb_to_recordset(changes) AS (table_id uuid, round bigint, started_at timestamptz, player text)
        WHERE player IS NOT NULL ON CONFLICT DO NOTHING;
    END IF;
    IF changes @? '$[*].open' THEN
        INSERT INTO lobby (position, table_id, open, free_seats, players, labels)
        SELECT (SELECT position FROM events e WHERE e.table_id = c.table_id AND e.version = 1), c.*
        FROM jsonb_to_recordset(changes) AS c (table_id uuid, open boolean, free_seats int, players text[], labels text[])
        WHERE open IS NOT NULL ON CONFLICT (table_id) DO UPDATE
        SET open = excluded.open, free_seats = excluded.free_seats, players = excluded.players;
    END IF;
    IF changes @? '$[*].retimed' THEN
        INSERT INTO deadlines (table_id, deadline)
        SELECT table_id, deadline FROM jsonb_to_recordset(changes) AS (table_id uuid, retimed boolean, deadline timestamptz)
        WHERE retimed ON CONFLICT (table_id) DO UPDATE SET deadline = excluded.deadline;
    END IF;
END $$;

-- Stores a batch of decided commands, at most one for each table, and gives an outcome for each:
--   stored     its records, receipt and idempotency key are in the log
--   revoked    its API key is no longer good
--   repeated   its idempotency key is in the log already
--   stale      it was decided on a head that is not the table's, or another process has claimed the table
-- Its plans last as long as the connection. With sequential scans off, one that was made while the
-- tables were empty is still good when they are huge.
CREATE FUNCTION append(batch jsonb) RETURNS text[] LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan SET lock_timeout = '3s' AS $$
DECLARE
    outcomes text[];
    changes jsonb;
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'append() needs READ COMMITTED, to see what was committed while it waited for its lock';
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    -- Held until the commit, so positions become visible in order. The next statement takes a new snapshot.
    PERFORM pg_advisory_xact_lock(7001, 0);

    WITH entry AS MATERIALIZED (
        SELECT e.*, CASE
            WHEN e.key_id IS NOT NULL
                AND (SELECT true FROM api_keys k WHERE k.id = e.key_id AND k.revoked_at IS NULL) IS NULL
                THEN 'revoked'
            WHEN e.idempotency_key IS NOT NULL AND (
                SELECT true FROM commands c
                WHERE c.key_scope = e.key_scope AND c.actor = e.actor AND c.idempotency_key = e.idempotency_key)
                THEN 'repeated'
            WHEN e.expected_hash IS DISTINCT FROM (
                SELECT record ->> 'hash' FROM events h WHERE h.table_id = e.table_id ORDER BY h.version DESC LIMIT 1)
                THEN 'stale'
            WHEN e.claimed OR pg_try_advisory_xact_lock_shared(7002, hashtext(e.table_id::text))
                THEN 'stored'
            ELSE 'stale'
        END AS outcome
        FROM ROWS FROM (jsonb_to_recordset(batch) AS (
            table_id uuid, expected_hash text, claimed boolean, key_id text,
            occurred_at timestamptz, version bigint, name text, actor text, request text, player text, reference text,
            key_scope uuid, idempotency_key text, code text, detail text,
            fold_from bigint, types text[], records text[], receipt text, derived jsonb)) WITH ORDINALITY AS e
    ), asked AS (
        INSERT INTO commands (occurred_at, version, table_id, key_scope, events, name, actor, request,
                              player, reference, idempotency_key, code, detail)
        SELECT occurred_at, version, table_id, key_scope, cardinality(records), name, actor, request::json,
               player, reference, idempotency_key, code, detail
        FROM entry WHERE outcome = 'stored'
    ), recorded AS (
        INSERT INTO events (position, version, fold_from, table_id, type, record, receipt)
        SELECT (SELECT coalesce(max(position), 0) FROM events) + row_number() OVER (ORDER BY e.ordinality, n),
               e.version - cardinality(e.records) + n, e.fold_from, e.table_id, e.types[n], e.records[n]::json,
               CASE WHEN n = cardinality(e.records) THEN e.receipt END
        FROM entry e, generate_subscripts(e.records, 1) AS n WHERE e.outcome = 'stored'
    )
    SELECT array_agg(outcome ORDER BY ordinality),
           jsonb_agg(derived) FILTER (WHERE outcome = 'stored' AND derived IS NOT NULL)
    INTO outcomes, changes FROM entry;

    IF changes IS NOT NULL THEN
        PERFORM derive(changes);
    END IF;
    RETURN outcomes;
END $$;
