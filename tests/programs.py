"""Programs that the tests need: installed ones if there are any, and otherwise conda-forge's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from polish_bank_api.postgres.local.binaries import MAJORS, fetch
from tests.parts.commands import clean_environment


def program(name, package, version):
    return Path(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or fetch(package, version) / name)


def run_go(folder, *arguments, input=""):
    """Run the program in GOPATH/src/NAME with Debian's Go libraries, so that nothing is downloaded."""
    env = clean_environment() | {"GO111MODULE": "off", "GOPATH": f"{folder.parents[1]}:/usr/share/gocode"}
    done = subprocess.run(
        ["go", "run", ".", *arguments], cwd=folder, env=env, input=input, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


FOLDERS = {
    "node": lambda: program("npm", "nodejs", 22).parent,
    "postgresql": lambda: fetch("postgresql", MAJORS[-1]),
    "python": lambda: fetch("python", 3),
}

if __name__ == "__main__":  # for the Makefile
    print(FOLDERS[sys.argv[1]]())
