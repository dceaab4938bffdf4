"""The names of our SQL tables."""

TABLES_BY_REVISION = {  # of the migration that made them
    "0001": [
        "alembic_version",
        "events",
        "commands",
        "api_keys",
        "secret_generations",
        "lobby",
        "deadlines",
        "rounds",
        "round_players",
    ],
    "0002": [
        "followers",
        "log_origin",
        "tree_nodes",
        "movements",
        "movement_days",
        "round_spans",
        "enabled_games",
        "webhooks",
    ],
    "0003": ["locks", "claims", "heartbeat", "recovery", "cleared_of_defaults", "seatings"],
}
TABLES = [table for tables in TABLES_BY_REVISION.values() for table in tables]
