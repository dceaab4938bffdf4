"""The pages' files, and the verifier as one file that works offline."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path

from polish_bank.beacon import QUICKNET_HOSTS

_STATIC = Path(__file__).parent
RELAY_HOSTS = " ".join(QUICKNET_HOSTS)  # for a page's policy: verify/relays.js asks them


@cache
def static_text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


@cache
def browser_files() -> dict[str, str]:
    """Every script and style sheet, by its path in this folder. A request is looked up here, and never on disk."""
    names = (path.relative_to(_STATIC).as_posix() for path in _STATIC.rglob("*") if path.suffix in (".js", ".css"))
    return {name: static_text(name) for name in names}


def verifier_page(**files: bytes | list[bytes]) -> str:
    """The verifier as one file, with any `evidence`, `keys` and `receipts` inside it.

    They go in as base64, so the page reads the very bytes that were given and none of them can be taken for markup.
    """
    script = static_text("bundles/verify.js")
    style = static_text("common/style.css") + static_text("verify/page.css")
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; img-src data:; "
        f"connect-src {RELAY_HOSTS}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    inside = json.dumps(files, default=_base64)
    return static_text("verify/page.html").format(policy=policy, style=style, files=inside, script=script)


def _hash(text: str) -> str:
    return f"sha256-{_base64(hashlib.sha256(text.encode()).digest())}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
