"""A private Postgres, for people who have none: finding or fetching it, and running it."""
