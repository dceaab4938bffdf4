"""Finding the tables that need the dealer although no request has come: for a time-out, a deal or a void."""
