"""Whether the cards behave as the mathematics says. Punters share their cards, so each test counts rounds, not bets."""
