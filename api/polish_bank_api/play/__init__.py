"""Running commands: load, decide, sign, append."""
