-- A look-up that follows the feed. See store/followers/seatings.py.

INSERT INTO followers (name) VALUES ('seatings');

CREATE TABLE seatings (
    occurred_at timestamptz NOT NULL,
    position    bigint NOT NULL,  -- of the record
    rake        bigint NOT NULL,
    table_id    uuid NOT NULL,
    player      text NOT NULL,
    folded      text COLLATE "C" NOT NULL,  -- the player, without capitals or accents
    unit        text NOT NULL,
    type        text NOT NULL
);
CREATE INDEX seatings_by_player ON seatings (player, occurred_at);
CREATE INDEX seatings_by_folded_player ON seatings (folded, player) WHERE type = 'player_joined';
