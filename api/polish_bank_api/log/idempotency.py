"""Idempotency keys. The IETF draft puts one in quotes, as an RFC 9651 string, and most clients do not."""

import json
import re

KEY = re.compile(r"[!-~]{1,128}")
_QUOTED = re.compile(r'"(?:[!#-\[\]-~]|\\["\\]){1,128}"')  # in visible ASCII, JSON has the same two escapes


def read_key(header: str) -> str | None:
    """The key without any quotes, or None if it is malformed."""
    if header.startswith('"') and _QUOTED.fullmatch(header):
        return str(json.loads(header))
    return header if KEY.fullmatch(header) else None
