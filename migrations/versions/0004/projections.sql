-- These start empty, and the servers fill them. To convert the old rows would take as long as the log is.
DROP TABLE movements, movement_days, units, seatings, rounds, round_players;
DELETE FROM projections WHERE name IN ('movements', 'units', 'seatings', 'rounds');

INSERT INTO projections VALUES ('movements', '{movements,movement_days,transfer_sums}', '0004');
-- What each record did to each player's money: a `Change` of the kernel's bookkeeping.py. A zero is stored as NULL.
CREATE TABLE movements (
    occurred_at timestamptz NOT NULL,
    position    bigint NOT NULL,  -- of the record
    held        bigint,
    bought_in   bigint,
    cashed_out  bigint,
    rake        bigint,
    table_id    uuid NOT NULL,
    accounts    smallint NOT NULL,  -- one bit for each of the player's accounts that the record touched
    player      text NOT NULL,
    unit        text NOT NULL
);
CREATE INDEX movements_by_player ON movements (player, occurred_at);
-- The transfers. The lowest bit of `accounts` is the wallet's.
CREATE INDEX movements_that_cross ON movements (occurred_at) WHERE accounts & 1 <> 0 OR rake IS NOT NULL;

-- The same, summed for each day of UTC, so that a statement need not read a player's whole past.
CREATE TABLE movement_days (
    day        timestamptz NOT NULL,
    player     text NOT NULL,
    unit       text NOT NULL,
    held       numeric NOT NULL,
    bought_in  numeric NOT NULL,
    cashed_out numeric NOT NULL,
    rake       numeric NOT NULL,
    PRIMARY KEY (player, day, unit)
);

-- The whole room's transfers, summed for each day of UTC, and again for each quarter of an hour.
CREATE TABLE transfer_sums (
    length     interval NOT NULL,
    start      timestamptz NOT NULL,
    unit       text NOT NULL,
    transfers  bigint NOT NULL,  -- how many
    bought_in  numeric NOT NULL,
    cashed_out numeric NOT NULL,
    rake       numeric NOT NULL,
    PRIMARY KEY (length, start, unit)
);

INSERT INTO projections VALUES ('seatings', '{seatings}', '0004');
CREATE TABLE seatings (
    occurred_at timestamptz NOT NULL,
    position    bigint NOT NULL,  -- of the record
    table_id    uuid NOT NULL,
    player      text NOT NULL,
    folded      text COLLATE "C" NOT NULL,  -- the player, without capitals or accents
    unit        text NOT NULL,
    type        text NOT NULL
);
CREATE INDEX seatings_by_player ON seatings (player, occurred_at);
CREATE INDEX seatings_by_folded_player ON seatings (folded, player) WHERE type = 'player_joined';

INSERT INTO projections VALUES ('rounds', '{rounds,round_players}', '0004');
CREATE TABLE rounds (
    started_at timestamptz NOT NULL,
    ended_at   timestamptz,
    round      bigint NOT NULL,
    version    bigint NOT NULL,  -- of round_started
    table_id   uuid NOT NULL,
    status     text NOT NULL,
    PRIMARY KEY (table_id, round)
);
-- Lists are in the order (started_at, table_id, round). Few rounds share a time, so the indexes leave ties to a sort.
CREATE INDEX rounds_by_time ON rounds (started_at);
CREATE INDEX rounds_by_table ON rounds (table_id, started_at);
CREATE INDEX rounds_by_span ON rounds USING gist (tstzrange(started_at, ended_at, '[]'));
CREATE INDEX rounds_by_status ON rounds (status, started_at) WHERE status <> 'settled';

-- Who banked or bet in each round.
CREATE TABLE round_players (
    started_at timestamptz NOT NULL,
    round      bigint NOT NULL,
    table_id   uuid NOT NULL,
    player     text NOT NULL
);
CREATE INDEX round_players_by_player ON round_players (player, started_at);
