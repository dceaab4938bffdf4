"""The pages' files, and the verifier that is put together from them."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path

_STATIC = Path(__file__).parent
_CHECKS = ["verify/files.js", "verify/rules.js", "verify/house.js", "verify/audit.js"]
_DRAWING = ["common/dom.js", "common/story.js", "common/round.js", "common/verdict.js"]


@cache
def static_text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


@cache
def console_files() -> dict[str, str]:
    """By name. The console checks and draws a round with the verifier's own code."""
    own = {
        path.name: static_text(f"console/{path.name}")
        for path in (_STATIC / "console").iterdir()
        if path.suffix in (".js", ".css")
    }
    return own | {"common.js": _joined(*_CHECKS, *_DRAWING), "common.css": static_text("common/style.css")}


def verifier_page(**files: bytes | list[bytes]) -> str:
    """The verifier as one file, with any `evidence`, `keys` and `receipts` inside it.

    They go in as base64, so the page reads the very bytes that were given and none of them can be taken for markup.
    """
    script = _joined(*_CHECKS, *_DRAWING, "verify/held.js", "verify/page.js")
    parts = {
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "style": _joined("common/style.css", "verify/page.css"),
        "files": json.dumps(files, default=lambda data: base64.b64encode(data).decode()),
        "script": script,
    }
    return static_text("verify/page.html").format_map(parts)


def _joined(*names: str) -> str:
    return "\n".join(map(static_text, names))
