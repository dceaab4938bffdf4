"""Tables as the log gives them: loading one, showing one, and finding one in the lobby."""
