"""The files in `static/`, and the verifier that is put together from them."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path


@cache
def static_text(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")


def verifier_page(**files: bytes | list[bytes]) -> str:
    """The verifier as one file, with any `evidence`, `keys` and `receipts` inside it.

    They go in as base64, so the page reads the very bytes that were given and none of them can be taken for markup.
    """
    script = "\n".join(static_text(f"verify/{name}.js") for name in ("files", "rules", "house", "audit", "page"))
    parts = {
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "style": static_text("verify/page.css"),
        "files": json.dumps(files, default=lambda data: base64.b64encode(data).decode()),
        "script": script,
    }
    return static_text("verify/page.html").format_map(parts)
