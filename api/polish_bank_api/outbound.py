"""How this server reaches others."""

import ssl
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
