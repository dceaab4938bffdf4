"""The pages' files, the client as one module, and the verifier as one file that works offline."""

import base64
import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

from polish_bank.beacon import QUICKNET_HOSTS

_STATIC = Path(__file__).parent
_VERIFIER = "verify/page.js"
RELAY_HOSTS = " ".join(QUICKNET_HOSTS)  # for a page's policy: verify/relays.js asks them
_RELATIVE_IMPORT = re.compile(r'^(?P<start>import\b[^";]*|export\b[^";]*\bfrom )"(?P<path>\.[^"]+)";', re.MULTILINE)
_NAMED_IMPORT = re.compile(r'^import (?P<names>\{[^}]*\}) from "(?P<path>[^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?:async )?(?:const|function|class) (\w+)", re.MULTILINE)
_EXPORT_WORD = re.compile(r"^export ", re.MULTILINE)
_DOC_COMMENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


@cache
def static_text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


@cache
def browser_files() -> dict[str, str]:
    """Every script and style sheet, by its path in this folder. A request is looked up here, and never on disk."""
    names = (path.relative_to(_STATIC).as_posix() for path in _STATIC.rglob("*") if path.suffix in (".js", ".css"))
    return {name: static_text(name) for name in names}


@cache
def single_module(entry: str) -> str:
    """A module and all that it imports as one file, which Node can run as it is downloaded, and a phone fetch at once.

    Each imported module becomes a function that gives its exports. That holds for ours, which import and export only
    by name, and in no circle.
    """
    parts = []
    for name, text in _modules_from(entry).items():
        text = _NAMED_IMPORT.sub(r'const \g<names> = modules["\g<path>"];', _DOC_COMMENT.sub("", text))
        if name != entry:
            exports = ", ".join(_EXPORT.findall(text))
            text = f'modules["{name}"] = (() => {{\n{_EXPORT_WORD.sub("", text)}return {{ {exports} }};\n}})();\n'
        parts.append(text)
    return "\n".join(["const modules = {};", *parts])


def verifier_page(**files: bytes | list[bytes]) -> str:
    """The verifier as one file, with any `evidence`, `keys` and `receipts` inside it.

    They go in as base64, so the page reads the very bytes that were given and none of them can be taken for markup.

    Each module is a `data:` address in an import map. The policy allows those modules by their hashes, and not `data:`
    as a whole. A browser compares such a hash with the `integrity` that the map gives for the address.
    """
    modules = _modules_from(_VERIFIER)
    addresses = {name: f"data:text/javascript;base64,{_base64(text.encode())}" for name, text in modules.items()}
    integrity = {addresses[name]: _hash(text) for name, text in modules.items()}
    import_map = json.dumps({"imports": addresses, "integrity": integrity}, indent=1)
    script = f'import "{_VERIFIER}";'
    style = static_text("common/style.css") + static_text("verify/page.css")
    script_hashes = " ".join(f"'{_hash(text)}'" for text in (import_map, script, *modules.values()))
    policy = (
        f"default-src 'none'; script-src {script_hashes}; style-src '{_hash(style)}'; img-src data:; "
        f"connect-src {RELAY_HOSTS}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return static_text("verify/page.html").format(
        policy=policy, style=style, files=json.dumps(files, default=_base64), import_map=import_map, script=script
    )


def _modules_from(entry: str) -> dict[str, str]:
    """A module and all that it imports, by path. Each comes after those that it imports."""
    text, imported = _with_imports_by_path(entry)
    return {name: each for path in imported for name, each in _modules_from(path).items()} | {entry: text}


@cache
def _with_imports_by_path(name: str) -> tuple[str, list[str]]:
    """A module's text and imports. Nothing is relative to a `data:` address, so imports become keys of the map."""
    imported: list[str] = []

    def by_path(statement: re.Match[str]) -> str:
        imported.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), statement["path"])))
        return f'{statement["start"]}"{imported[-1]}";'

    return _RELATIVE_IMPORT.sub(by_path, static_text(name)), imported


def _hash(text: str) -> str:
    return f"sha256-{_base64(hashlib.sha256(text.encode()).digest())}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
