"""The OpenAPI 3.1 document, generated from the handlers. `python -m` this package to print it."""

from polish_bank_api.http.openapi.document import render

__all__ = ["render"]
