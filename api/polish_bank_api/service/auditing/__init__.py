"""Auditing whole histories: each table's as `verify` would, and whatever is stored beside it against that."""
