"""`polish_bank/2`: the traditional game with house rules, for players who are not in one room."""
