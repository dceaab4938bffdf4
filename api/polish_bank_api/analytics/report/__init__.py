"""The report on an export: its money, and whether its cards are fair."""
