"""The log: appending records and commands, and reading them back."""
