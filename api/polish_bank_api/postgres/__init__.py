"""Connecting to Postgres, migrating it, and its roles, locks and standby."""
