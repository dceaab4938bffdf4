"""Running commands. `plan.py` says what happens to one, and `dealer.py` has the loop that carries that out."""
