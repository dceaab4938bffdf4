"""Writing a file that holds a secret."""

import os
import shutil
import tempfile
from pathlib import Path

from polish_bank_api.errors import UnusableError


def write_private(path: Path, data: bytes) -> None:
    """Replace a file in one step, durably. A new one is for its owner alone; an old one keeps who may read it."""
    path = path.resolve()  # a symlink stays, and its target is replaced
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if path.exists():
                _copy_access(path, draft)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def _copy_access(old: Path, new: Path) -> None:
    try:
        os.chown(new, old.stat().st_uid, old.stat().st_gid)
    except PermissionError:
        raise UnusableError(
            f"Replacing {old} would change its owner or group, so nothing was changed. Run this as root."
        ) from None
    shutil.copystat(old, new)  # the mode, and any ACL
