"""How this server reaches others."""

import re
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx


def transport_options(url: httpx.URL) -> dict[str, Any]:
    """With the system's certificates or SSL_CERT_FILE, and through the proxy that HTTPS_PROXY and NO_PROXY give."""
    is_direct = url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.host)
    proxy = None if is_direct else getproxies().get(url.scheme)
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    return {"verify": ssl.create_default_context(), "proxy": proxy}


def seconds_to_wait(response: httpx.Response) -> float:
    """`Retry-After` has a number of seconds, or a date. Anything else asks for no wait."""
    retry_after = response.headers.get("retry-after", "")
    if re.fullmatch("[0-9]+", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0
