"""Who may do what: API keys and their scopes, players' tokens, and the secrets that sign and deal."""
