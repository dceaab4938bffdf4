"""How long the service waits for things, and how often it does them. Every value is in seconds."""

from msgspec import Struct


class Limits(Struct, frozen=True, kw_only=True):
    # Commands
    command_wait: float = 4  # in its table's queue, after which it gets a 503
    seat_wait: float = 10  # for `/v1/seats` to find or open a table
    decision_life: float = 5  # from planning an entry to storing it
    free_lock_wait: float = 0.002  # a batch that reaches the feed's lock within this has hardly queued for it
    longest_batch_pause: float = 0.01  # before the next batch, after one that has queued
    claim_wait: float = 3  # for another process to give up its claim on a table
    claim_life: float = 2  # then Postgres ends the claim of a process that stands still
    clock_tolerance: float = 5  # between the system clock and Postgres's
    unready_after_failure: float = 5  # unless a later commit succeeds

    # Outages
    beat_interval: float = 0.25
    longest_stall: float = 1  # between a process's heartbeats, or of a command. Anything longer is an outage.
    retry_window: float = 2  # a move that was lost with a process needs this long before its deadline to be retried
    silent_process_life: float = 30  # then it counts as gone, even if it still has a connection to Postgres

    # Upkeep
    time_out_interval: float = 0.2
    time_out_retry: float = 0.5  # less than the shortest turn
    pause_retry: float = 5  # between looks at an overdue table in a pause, in case it has become idle
    drain_interval: float = 0.5
    deal_interval: float = 0.02
    deal_wait: float = 60  # then the table is loaded again, since it may have been voided meanwhile
    refresh_interval: float = 1  # of keys, secrets, metrics, projections, webhooks' leases, and the check for a restore
    damage_retry: float = 30  # for a table or a projection whose records cannot be read
    job_retry: float = 0.5  # after a background job has failed
    start_wait: float = 2  # for the database, before serving without it
    stop_wait: float = 1  # for each of the steps of stopping

    # Postgres
    connection_wait: float = 2
    query: float = 4  # then its connection is cut
    query_lead: float = 0.5  # Postgres cancels a query this long before that
    shared_read_wait: float = 10  # for a stream's or a checkpoint's turn at a connection
    scrape: float = 4  # well inside the 10 s that Prometheus waits by default
    key_check_in_outage: float = 1

    # Requests
    request_body: float = 10
    request_log_delay: float = 0.1  # the longest that an answered request waits to be counted and logged
    stream_poll_interval: float = 0.025
    stream_pause: float = 0.01  # between reads of the feed, so that a busy process makes one for many commits
    stream_keep_alive: float = 10
    player_keep_alive: float = 2  # so that a device soon notices a lost network
    stream_retry: float = 1

    # Players' tokens
    rate_limit_wait: float = 1  # the longest that a 429 is held back, to slow a flood down
    costly_read_burst: float = 0.4  # of reading, for which a player who has been quiet never waits
    costly_read_charge: float = 1  # at most, since a read that took longer was probably held up by an outage
    costly_read_wait: float = 5

    # The beacon
    beacon_freshness: float = 30  # a process is in touch if it has a round that was due this recently
    beacon_earliness: float = 1  # a round that arrives earlier than this shows that our clock is slow
    beacon_lead: float = 1.25  # each round is asked for this long before it is due
    beacon_usual_delay: float = 0.9  # drand's relays have a round about 0.85 s after it is due
    beacon_longest_pause: float = 2  # between requests for a round that is late
    beacon_wait: float = 3  # of a command, for the relays
    beacon_follow: float = 120  # after the latest use
    beacon_wanted: float = 5  # a past round is fetched for this long after it was last looked for
    beacon_look_interval: float = 0.05
    beacon_contact_interval: float = 0.25  # at which a loss of contact is told to the other processes
    relay_answer: float = 10
    relay_retry: float = 1
    relay_longest_quiet: float = 600  # that a relay's `Retry-After` is obeyed for

    # Webhooks
    webhook_lease: float = 5
    webhook_idle: float = 0.2  # between looks at the feed, once all of it is delivered
    webhook_answer: float = 15
    webhook_answer_body: float = 1  # the status decides, so the rest of an answer is not waited for
    webhook_first_retry: float = 1
    webhook_longest_retry: float = 300


DEFAULT_LIMITS = Limits()
