"""The pages for people, and the spec. They load nothing from anywhere but this server."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from litestar import MediaType, Request, Router
from litestar.response import Redirect

from polish_bank_api.http import openapi
from polish_bank_api.http.access import allow_any_origin
from polish_bank_api.http.routes.common import get_or_head
from polish_bank_api.http.static_files import static_text, verifier_page


@get_or_head("/", status_code=302)
async def home(request: Request[Any, Any, Any]) -> Redirect:
    """The address is relative, so that it holds under a prefix or behind a proxy."""
    return Redirect("docs" if request.scope["raw_path"].endswith(b"/") else f"{request.url.path.split('/')[-1]}/docs")


@get_or_head("/docs", media_type=MediaType.HTML)
async def docs() -> str:
    return static_text("docs.html")


@get_or_head("/docs/swagger-ui.js", media_type="text/javascript")
async def swagger_script() -> bytes:
    return _swagger_file("swagger-ui-bundle.js")


@get_or_head("/docs/swagger-ui.css", media_type=MediaType.CSS)
async def swagger_style() -> bytes:
    return _swagger_file("swagger-ui.css")


@get_or_head("/verify", media_type=MediaType.HTML)
async def verifier() -> str:
    return verifier_page()


@get_or_head("/openapi.json", media_type=MediaType.JSON, sync_to_thread=True)
def spec(request: Request[Any, Any, Any]) -> bytes:
    return openapi.render(server=request.scope["path_template"].removesuffix("/openapi.json") or "/")


@cache
def _swagger_file(name: str) -> bytes:
    return Path(str(distribution("swagger-ui-py").locate_file(f"swagger_ui/static/{name}"))).read_bytes()


router = Router(
    "/", route_handlers=[home, docs, swagger_script, swagger_style, verifier, spec], middleware=[allow_any_origin]
)
