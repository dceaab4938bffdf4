"""Bots' play in bulk, to see how banks fare."""
