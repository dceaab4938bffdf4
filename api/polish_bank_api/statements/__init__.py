"""The books: a player's totals and movements, and the whole room's totals."""
