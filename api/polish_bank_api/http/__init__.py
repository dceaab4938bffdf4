"""The REST API, as a Litestar application."""
