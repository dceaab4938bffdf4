"""Idempotency keys. The IETF draft puts one in quotes, as an RFC 9651 string, and most clients do not."""

import json
import re

KEY = re.compile(r"[!-~]{1,128}")
_QUOTED = re.compile(r'"(?:[!#-\[\]-~]|\\["\\]){1,128}"')  # in visible ASCII, JSON has the same two escapes


def is_valid(key: str) -> bool:
    return bool(KEY.fullmatch(key) or _QUOTED.fullmatch(key))


def other_spelling(key: str) -> str:
    """`abc` for `"abc"`, and the reverse. The two are one key."""
    return str(json.loads(key)) if _QUOTED.fullmatch(key) else json.dumps(key)
