"""How often the report accuses honest play, and how slight a cheat it finds. About 12 minutes on two cores."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.cheats import BetterOfTwoSeeds, Honest, KnowsTheCards, VoidsWinners, datasets, findings

ROUNDS, HONEST_ROUNDS = 100_000, 20_000
TRIALS = [
    *((BetterOfTwoSeeds, strength, 3) for strength in (1, 0.5, 0.25)),
    *((VoidsWinners, strength, 3) for strength in (0.1, 0.05, 0.025)),
    *((KnowsTheCards, strength, 3) for strength in (1, 0.03, 0.015)),
    (Honest, 0, 100),
]


def tests_that_find(kind: type[Honest], strength: float, seed: int) -> set[str]:
    rounds = HONEST_ROUNDS if kind is Honest else ROUNDS
    return {test.test for test in findings(datasets(kind, strength, rounds, f"{kind.__name__}/{strength}/{seed}"))}


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        running = [
            [pool.submit(tests_that_find, kind, strength, n) for n in range(times)] for kind, strength, times in TRIALS
        ]
        for (kind, strength, times), futures in zip(TRIALS, running, strict=True):
            found = [future.result() for future in futures]
            by_test = dict(Counter(test for tests in found for test in tests))
            print(f"{kind.__name__} at {strength}: flagged {sum(map(bool, found))} of {times} {by_test}", flush=True)
