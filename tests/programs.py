"""Programs that the tests need: installed ones if there are any, and otherwise conda-forge's."""

import os
import shutil
import sys
from pathlib import Path

from polish_bank_api.local_postgres.binaries import MAJORS, fetch


def program(name, package, version):
    return Path(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or fetch(package, version) / name)


FOLDERS = {
    "node": lambda: program("npm", "nodejs", 22).parent,
    "postgresql": lambda: fetch("postgresql", MAJORS[-1]),
    "python": lambda: fetch("python", 3),
}

if __name__ == "__main__":  # for the Makefile
    print(FOLDERS[sys.argv[1]]())
