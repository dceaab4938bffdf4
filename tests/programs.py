"""Programs that the tests need: installed ones if there are any, and otherwise conda-forge's."""

import os
import shutil
import sys
from pathlib import Path

from polish_bank_api.local_postgres.binaries import MAJORS, fetch


def program(name, package, version):
    return Path(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or fetch(package, version) / name)


if __name__ == "__main__":  # for `make test-newest-postgres` and `make test-newest-python`
    print(fetch(sys.argv[1], {"postgresql": MAJORS[-1], "python": 3}[sys.argv[1]]))
