"""Load, decide, sign, append: the game as a running service, with no HTTP in it."""
