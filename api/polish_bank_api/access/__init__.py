"""Who may do what: API keys and their scopes, and the secrets that sign and deal."""
