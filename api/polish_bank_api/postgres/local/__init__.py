"""The private Postgres that runs when no database is given."""
