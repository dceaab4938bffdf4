"""The pages for people, and the spec. They load nothing but from this server and the public beacon."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from litestar import MediaType, Request, Response, Router
from litestar.response import Redirect

from polish_bank_api.errors import ProblemError
from polish_bank_api.http import openapi
from polish_bank_api.http.access import open_to_all
from polish_bank_api.http.routes.common import address_of, get_or_head, has_trailing_slash
from polish_bank_api.web.files import RELAY_HOSTS, browser_files, static_text, verifier_page

_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self' {RELAY_HOSTS}; img-src data:; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_PLAY_HEADERS = {
    "Content-Security-Policy": _POLICY,  # which lets a card room frame it
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # or an upgrade would mix old scripts with new
}
_CONSOLE_HEADERS = _PLAY_HEADERS | {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'"}


@get_or_head("/", status_code=302)
async def home(request: Request[Any, Any, Any]) -> Redirect:
    """The address is relative, so that it holds under a prefix or behind a proxy."""
    return Redirect("console" if has_trailing_slash(request) else f"{request.url.path.split('/')[-1]}/console")


@get_or_head("/console", media_type=MediaType.HTML, response_headers=_CONSOLE_HEADERS)
async def console(request: Request[Any, Any, Any]) -> Response[Any]:
    return _page(request, "/console", static_text("console/page.html"))


@get_or_head("/console/{name:path}", response_headers=_CONSOLE_HEADERS)
async def console_file(request: Request[Any, Any, Any]) -> Response[str]:
    """The files keep their folders, so that a module's relative imports hold here as they do on disk."""
    name = request.path_params["name"].removeprefix("/")
    if name not in browser_files():
        raise ProblemError("not_found", "The console has no such file.")
    return Response(browser_files()[name], media_type=MediaType.CSS if name.endswith(".css") else "text/javascript")


@get_or_head("/play", media_type=MediaType.HTML, response_headers=_PLAY_HEADERS)
async def play(request: Request[Any, Any, Any]) -> Response[Any]:
    return _page(request, "/play", static_text("play/page.html"))


@get_or_head("/play.js", media_type="text/javascript", response_headers=_PLAY_HEADERS)
async def play_script() -> str:
    return static_text("bundles/play.js")


@get_or_head("/client.js", media_type="text/javascript", response_headers={"X-TypeScript-Types": "./client.d.ts"})
async def client() -> str:
    return static_text("bundles/client.js")


@get_or_head("/client.d.ts", media_type=MediaType.TEXT)
async def client_types() -> str:
    return static_text("client.d.ts")


@get_or_head("/docs", media_type=MediaType.HTML)
async def docs(request: Request[Any, Any, Any]) -> Response[Any]:
    return _page(request, "/docs", static_text("docs/page.html"))


@get_or_head("/docs/page.js", media_type="text/javascript")
async def docs_script() -> str:
    return static_text("docs/page.js")


@get_or_head("/docs/swagger-ui.js", media_type="text/javascript")
async def swagger_script() -> bytes:
    return _swagger_file("swagger-ui-bundle.js")


@get_or_head("/docs/swagger-ui.css", media_type=MediaType.CSS)
async def swagger_style() -> bytes:
    return _swagger_file("swagger-ui.css")


@get_or_head("/verify", media_type=MediaType.HTML)
async def verifier(request: Request[Any, Any, Any]) -> Response[Any]:
    return _page(request, "/verify", verifier_page())


@get_or_head("/openapi.json", media_type=MediaType.JSON, sync_to_thread=True)
def spec() -> bytes:
    return openapi.render()


def _page(request: Request[Any, Any, Any], path: str, html: str) -> Response[Any]:
    """A page's links are relative, so it has one address."""
    if has_trailing_slash(request):
        return Redirect(address_of(path, seen_from=path, request=request), status_code=302)
    return Response(html, media_type=MediaType.HTML)


@cache
def _swagger_file(name: str) -> bytes:
    return Path(str(distribution("swagger-ui-py").locate_file(f"swagger_ui/static/{name}"))).read_bytes()


router = Router(
    "/",
    route_handlers=[
        home,
        console,
        console_file,
        play,
        play_script,
        client,
        client_types,
        docs,
        docs_script,
        swagger_script,
        swagger_style,
        verifier,
        spec,
    ],
    middleware=[open_to_all],
)
