"""JSON for readers that go line by line."""

_SEPARATORS = {separator.encode(): rb"\u%04x" % ord(separator) for separator in "\u0085\u2028\u2029"}


def escape_separators(json: bytes) -> bytes:
    """The same value, without the line breaks that JSON allows in a string. Python's `splitlines` splits at them."""
    if json.isascii():
        return json
    for separator, escape in _SEPARATORS.items():
        json = json.replace(separator, escape)
    return json
