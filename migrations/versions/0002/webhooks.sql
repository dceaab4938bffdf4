-- Where the feed is pushed to, and how far each receiver has got. It holds no secret, but a URL may be one, so the
-- reader role has no rights here. See store/webhooks.py.
CREATE TABLE webhooks (
    id           text PRIMARY KEY,
    url          text NOT NULL,
    types        text[] NOT NULL,  -- empty for every type
    generation   text NOT NULL,    -- of the secrets from which its own is derived
    created_at   timestamptz NOT NULL DEFAULT now(),

    position     bigint NOT NULL,  -- everything up to this record has been delivered or passed over
    hash         text,             -- of that record
    last_cursor  text,             -- the next delivery's previous_cursor
    batch_end    bigint,           -- the last record of a batch that may have been sent, and must not change
    failures     integer NOT NULL DEFAULT 0,
    last_error   text,
    paused       boolean NOT NULL DEFAULT false,

    lease        uuid,             -- one process at a time delivers, and only it may save progress
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
);
