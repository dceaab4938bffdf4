import pytest
from msgspec.structs import replace

from polish_bank_api.log import commands
from polish_bank_api.play import cancellations, orders, plan, steps
from tests.parts.banks import Bank
from tests.simulation.world import FAULTS, simulate


def test_nothing_is_lost_or_doubled_and_no_move_is_timed_out_unfairly(bank):
    counts = simulate(bank, seed=1, faults=100).counts
    assert set(counts) >= {
        "time_out",
        "restart_turn",
        "deal",
        "pause",
        "drain",
        "removal",
        "revoke",
        *(each.__name__ for each in FAULTS),
    }
    assert all(counts[f"buy-ins {outcome} at a cancellation"] for outcome in ("accepted", "refused", "cancelled"))
    bank.run("audit")


def test_a_seed_repeats_its_run_exactly(bank, tmp_path):
    (tmp_path / "other").mkdir()
    first, second = (simulate(each, seed=2, faults=10) for each in (bank, Bank.ready(bank.cluster, tmp_path / "other")))
    assert first.digest() == second.digest()


def ignore_the_other_process(bank, monkeypatch):
    end_of_turn = plan._end_of_turn

    def without_waiting(request, state, known):
        return end_of_turn(request, state, known) or plan.TimeOut()

    monkeypatch.setattr(plan, "_end_of_turn", without_waiting)


def forget_the_idempotency_key(bank, monkeypatch):
    step = steps.step

    def without_key(*given, caller, **options):
        return step(*given, caller=replace(caller, idempotency_key=None) if options.get("place") else caller, **options)

    monkeypatch.setattr(steps, "step", without_key)


def acknowledge_a_lost_race(bank, monkeypatch):
    answer = plan._answer
    monkeypatch.setattr(
        plan, "_answer", lambda step, outcome, lacks: answer(step, outcome, lacks) or (step.entry.place and step.answer)
    )


def overlook_a_restore(bank, monkeypatch):
    bank.sql("""
        CREATE OR REPLACE FUNCTION note_restore() RETURNS void LANGUAGE sql
        AS 'DELETE FROM recovery; INSERT INTO recovery VALUES (database_identity())'""")


def cancel_without_using_up_the_key(bank, monkeypatch):
    async def only_look(self, table_id, name, path, caller):
        asked = commands.Asked(name=name, request="{}", key_scope=table_id)
        if first := await commands.by_key(self._pool, asked, caller.name, caller.idempotency_key):
            return cancellations._outcome_of(first)
        return cancellations.Cancellation(
            outcome="cancelled", table_id=None, request={}, receipt=None, code=None, refusal=None
        )

    monkeypatch.setattr(cancellations.Cancellations, "cancel", only_look)


def take_bets_against_a_removed_banker(bank, monkeypatch):
    monkeypatch.setattr(orders, "bets_are_barred", lambda state: False)


@pytest.mark.parametrize(
    ("plant", "seed", "finding"),
    [
        (ignore_the_other_process, 4, "a move that was in time was timed out"),
        (forget_the_idempotency_key, 8, "a buy-in took effect twice"),
        (acknowledge_a_lost_race, 1, "an acknowledged command is lost"),
        (overlook_a_restore, 1, "dealt from a seed that a lost history had published"),
        (cancel_without_using_up_the_key, 1, "a buy-in was both refunded and taken"),
        (take_bets_against_a_removed_banker, 1, "a bet involves a player who was removed"),
    ],
)
def test_a_planted_bug_is_caught_with_a_seed_that_repeats_it(bank, monkeypatch, plant, seed, finding):
    plant(bank, monkeypatch)
    with pytest.raises(AssertionError, match=f"{finding}.*tests.simulation 400 --seed {seed}"):
        simulate(bank, seed, faults=400)
