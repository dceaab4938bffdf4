"""Where game 3's cards come from: following a drand beacon through its relays, or standing in for one."""
