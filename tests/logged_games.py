"""Games that an operator writes straight into its log, with its own keys and whatever dates it likes."""

import uuid

import polish_bank as pb
from polish_bank.checkpoints import Checkpoint, sign_checkpoint
from polish_bank.commands import ClockCommand
from polish_bank_api.access.callers import CLOCK, Caller
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit.journal import line_of
from polish_bank_api.log.append import append_in_bulk
from polish_bank_api.play import steps
from polish_bank_api.projections.tree import roots_of
from tests.game import Game


class Operator:
    def __init__(self, bank, connection):
        self.bank, self.connection, self.signer = bank, connection, Secrets(bank.secrets_file).signer

    def game(self, **options):
        return LoggedGame(self, **options)

    def checkpoint(self):
        hashes = [each for [each] in self.bank.sql("SELECT record ->> 'hash' FROM events ORDER BY position")]
        root = roots_of(map(bytes.fromhex, hashes), {len(hashes)})[len(hashes)]
        return sign_checkpoint(Checkpoint(origin="bank", size=len(hashes), root=root), self.signer)

    def be_witnessed(self, journal, at):
        with journal.open("ab") as file:
            file.write(line_of(self.checkpoint(), at))


class LoggedGame(Game):
    def __init__(self, operator, **options):
        super().__init__(table_id=str(uuid.uuid4()), **options)
        self._operator, terms = operator, pb.TableCreated(self.table.rules, {})
        self._state = steps.before_creation(self.table.id, terms, self.now)
        self._log(terms, [terms], steps.asked_at_no_table("create_table", {"rules": terms.rules}))

    def attempt(self, command):
        decided = super().attempt(command)
        self.answer = self._log(command, decided, steps.asked_for(self.table.id, command))
        return decided

    def refuse(self, command, code, stay=None):
        """Whatever the rules say. It gives the signed refusal."""
        return self._log(command, pb.Refusal(code, "No."), steps.asked_for(self.table.id, command, stay)).refusal

    def _log(self, command, decided, asked):
        caller = CLOCK if isinstance(command, ClockCommand) else Caller("lobby")
        step = steps.step(
            self._state, command, decided, caller=caller, at=self.now, signer=self._operator.signer, asked=asked
        )
        assert append_in_bulk(self._operator.connection, [step.entry]) == ["stored"]
        self._state = step.after
        return step.answer
