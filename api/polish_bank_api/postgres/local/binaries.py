"""Postgres programs for a local database: installed ones if there are any, and otherwise conda-forge's."""

import asyncio
import fcntl
import os
import pwd
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from polish_bank_api.errors import UnusableError

MAJORS = range(15, 19)
_OFF_THE_PATH = ["usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql@*/bin"]
_COMPLETE = "installed"


def as_server_user() -> dict[str, Any]:
    """Arguments for `subprocess.run`. Postgres refuses to run as root, so root runs it as someone else."""
    if os.geteuid() != 0:
        return {}
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def find(major: int | None = None, chosen: Path | None = None) -> Path:
    """A folder with Postgres of that major version, or of any that is supported."""
    wanted = MAJORS if major is None else [major]
    for folder in [chosen] if chosen else _candidates():
        if _major_in(folder) in wanted:
            return folder
    if chosen:
        versions = major or f"{MAJORS[0]} to {MAJORS[-1]}"
        raise UnusableError(f"POLISH_BANK_POSTGRES_BIN is {chosen}, which has no runnable Postgres {versions}.")
    return fetch("postgresql", wanted[-1])


def fetch(package: str, major: int) -> Path:
    """The programs of a conda-forge package, which is fetched once and kept."""
    prefix = _cache() / f"{package}-{major}"
    umask = os.umask(0o022)  # the server's user must be able to read them
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "fetch.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / _COMPLETE).exists():
                print(f"Fetching {package} {major} from conda-forge into {prefix} ...", file=sys.stderr, flush=True)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(f"{package} {major}.*", prefix))
                (prefix / _COMPLETE).touch()
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(wanted: str, prefix: Path) -> None:
    import rattler

    try:
        gateway = rattler.Gateway(cache_dir=prefix.parent / "index", show_progress=True)
        platform = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [wanted], gateway, virtual_packages=platform)
        print(f"Installing {len(packages)} packages ...", file=sys.stderr, flush=True)
        await rattler.install(packages, prefix, cache_dir=prefix.parent / "packages")
    except Exception as error:  # rattler's errors share no base class
        advice = "Install it yourself, or for Postgres, set POLISH_BANK_DATABASE_URL."
        raise UnusableError(f"Could not fetch {wanted} ({' '.join(str(error).split())}). {advice}") from None


def _cache() -> Path:
    return Path("/var/cache/polish-bank") if os.geteuid() == 0 else platformdirs.user_cache_path("polish-bank")


def _candidates() -> Iterator[Path]:
    if on_path := shutil.which("initdb"):
        yield Path(on_path).resolve().parent
    for pattern in _OFF_THE_PATH:
        yield from sorted(Path("/").glob(pattern), reverse=True)
    yield from (marker.with_name("bin") for marker in sorted(_cache().glob(f"postgresql-*/{_COMPLETE}"), reverse=True))


def _major_in(folder: Path) -> int | None:
    try:
        said = subprocess.run([folder / "postgres", "--version"], capture_output=True, cwd="/", **as_server_user())
    except OSError:
        return None
    found = re.search(rb"\) (\d+)", said.stdout)
    return int(found[1]) if found else None
