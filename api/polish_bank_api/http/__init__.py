"""The REST API. Each route is declared once, as an `Operation`, for routing, input checks and the spec alike."""
