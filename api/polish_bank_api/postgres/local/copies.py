"""Telling a local database's folder from a copy of it, so that a restart keeps its rounds open and a restore does not.

The folder holds its own name, and the time at which that file's inode last changed. No backup tool can set that time,
so a copy is given a new name. An inode's number would not do: it is kept when files are copied over the old ones, and
often used again when a folder is deleted and copied back.
"""

import uuid
from pathlib import Path


def renew_name(data: Path) -> str:
    """The name of this copy. Both files are written again, so that rsync finds them changed since any backup."""
    name_file, time_file = data / "polish_bank.name", data / "polish_bank.ctime"
    try:
        is_original = time_file.read_text() == str(name_file.stat().st_ctime_ns)
    except FileNotFoundError:
        is_original = False
    name = name_file.read_text() if is_original else uuid.uuid4().hex
    name_file.write_text(name)
    time_file.write_text(str(name_file.stat().st_ctime_ns))
    return name
