"""A player's money: its totals for a period, and each movement."""
