import sys

import pytest

from tests.soak.harness import FAULTS, kill_postgres_in_a_commit, soak


def test_nothing_is_lost_to_one_fault_of_each_kind(tmp_path):
    counts, _ = soak(tmp_path, 1, FAULTS, len(FAULTS))
    assert all(counts[fault.__name__] == 1 for fault in FAULTS)


def test_the_harness_catches_a_server_that_answers_before_the_commit(tmp_path):
    with pytest.raises(AssertionError, match="an acknowledged command is lost"):
        soak(tmp_path, 1, [kill_postgres_in_a_commit], 1, command=[sys.executable, "-m", "tests.soak.answers_early"])
