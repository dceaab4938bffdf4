"""`make soak`: python -m tests.soak [FAULTS [SEED]]"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.soak.harness import FAULTS, soak

FAULTS_PER_WORLD = 25  # then it is checked and a new one begun, so that its copies stay quick to make

count, seed = (int(each) for each in [*sys.argv[1:], *["200", "1"][len(sys.argv) - 1 :]])
totals, slowest = Counter(), 0
for done in range(0, count, FAULTS_PER_WORLD):
    with tempfile.TemporaryDirectory() as folder:
        counts, seconds = soak(
            Path(folder), f"{seed}/{done}", FAULTS, min(FAULTS_PER_WORLD, count - done), pgbouncer=True
        )
    totals.update(counts)
    slowest = max(slowest, seconds)
    print(f"After {min(count, done + FAULTS_PER_WORLD)} faults, nothing is lost: {dict(totals)}", flush=True)
print(f"The slowest 503 took {slowest:.1f} s.")
