"""python -m tests.simulation FAULTS [--seed N]. Without a seed, the faults are shared among runs with seeds from 1."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.parts.banks import Bank
from tests.parts.clusters import add_template, running_cluster
from tests.simulation.world import simulate

FAULTS_IN_A_RUN = 200

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", type=int)
    parser.add_argument("--seed", type=int)
    asked, counts = parser.parse_args(), Counter()
    shares = [min(FAULTS_IN_A_RUN, left) for left in range(asked.faults, 0, -FAULTS_IN_A_RUN)]
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder)) as cluster:
        add_template(cluster)
        for seed, faults in enumerate(shares, 1) if asked.seed is None else [(asked.seed, asked.faults)]:
            bank = Bank.ready(cluster, Path(tempfile.mkdtemp(dir=folder)))
            counts += simulate(bank, seed, faults).counts
            bank.run("audit")
            bank.discard()
    print(f"Nothing was lost or doubled in {asked.faults:,} faults: {dict(counts)}")
