"""From a complaint to the record: finding rounds and commands, their evidence, and their story."""
