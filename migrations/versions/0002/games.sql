-- The games besides polish_bank/1 that tables may be created for. An upgrade enables none, because a process or a feed
-- reader from before it would not know their events. `polish-bank migrate` enables them all in a new database.
CREATE TABLE enabled_games (
    game       text PRIMARY KEY,
    enabled_at timestamptz NOT NULL DEFAULT now()
);
