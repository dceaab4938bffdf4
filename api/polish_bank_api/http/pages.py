"""The pages for people. They load nothing from anywhere but this server."""

import base64
import hashlib
import json
from importlib.metadata import distribution
from pathlib import Path

from polish_bank_api.http.responses import Response

_STATIC = Path(__file__).with_name("static")
_HTML = "text/html; charset=utf-8"


def static_text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def pages() -> dict[str, Response]:
    swagger_ui = Path(str(distribution("swagger-ui-py").locate_file("swagger_ui/static")))
    script, style = (swagger_ui / "swagger-ui-bundle.js").read_bytes(), (swagger_ui / "swagger-ui.css").read_bytes()
    return {
        "/": Response(b"", 302, _HTML, [(b"location", b"docs")]),
        "/docs": Response(static_text("docs.html").encode(), media_type=_HTML),
        "/docs/swagger-ui.js": Response(script, media_type="text/javascript; charset=utf-8"),
        "/docs/swagger-ui.css": Response(style, media_type="text/css; charset=utf-8"),
        "/verify": Response(verifier_page().encode(), media_type=_HTML),
    }


def verifier_page(**files: bytes | list[bytes]) -> str:
    """The verifier as one file, with any `evidence`, `keys` and `receipts` inside it.

    They go in as base64, so the page reads the very bytes that were given and none of them can be taken for markup.
    """
    script = "\n".join(static_text(f"verify/{name}.js") for name in ("files", "rules", "audit", "page"))
    parts = {
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "style": static_text("verify/page.css"),
        "files": json.dumps(files, default=lambda data: base64.b64encode(data).decode()),
        "script": script,
    }
    return static_text("verify/page.html").format_map(parts)
