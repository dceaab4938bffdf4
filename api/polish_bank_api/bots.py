"""Players for the simulator and the demo."""

from collections.abc import Mapping
from random import Random
from typing import Literal

import polish_bank as pb
from polish_bank.games import rulebook_of
from polish_bank.values import MAX_AMOUNT

Style = Literal["timid", "bold", "random"]

BET_ENTROPY = 0.25  # the share of bets that come with entropy
CUT_ENTROPY = 0.5
PASSES: dict[Style, float] = {"timid": 0.25, "bold": 0, "random": 0.1}  # in game 2


class Bots:
    """One table's players. A timid one bets a tenth of what it may and surrenders a tripled bank; a bold one bets
    all that it may and plays the last round; a random one does anything between. Whoever runs short buys chips.

    In game 2 some pass, though never all. Whoever is sat out sits in again, and whoever is far ahead cashes out.
    """

    def __init__(self, styles: Mapping[str, Style], random: Random) -> None:
        self.styles, self.random = styles, random

    def choose(self, table: pb.Table) -> pb.Command | None:
        """None if the table waits for a person, or for the beacon."""
        rules, banker = table.rules, table.banker or ""
        seats = [seat for seat in table.seats if seat.player in self.styles]
        if table.phase == "betting":
            return self._bet_or_pass(table, [seat for seat in seats if seat.player != banker])
        if table.phase == "cutting" and table.cutter in self.styles:
            position = self.random.randrange(1, rules.pack)
            return pb.Cut(table.cutter or "", table.round, position, self._entropy(CUT_ENTROPY))
        if table.round_is_open:
            return None

        for seat in seats:
            if seat.chips < rules.deposit and not (seat.player == banker and table.bank):
                return pb.BuyChips(seat.player, top_up(rules))
            if seat.status == "sitting_out":
                return pb.SitIn(seat.player)
            if seat.status == "playing" and seat.chips >= 2 * top_up(rules):
                return pb.CashOut(seat.player, top_up(rules))
        if banker not in self.styles:
            return None
        if table.phase == "awaiting_deposit":
            return pb.OpenBank(banker)
        style = self.styles[banker]
        gives_up = table.bank_has_tripled and (style == "timid" or (style == "random" and self.random.random() < 0.5))
        return pb.SurrenderBank(banker) if gives_up else pb.StartRound(banker)

    def _bet_or_pass(self, table: pb.Table, punters: list[pb.Seat]) -> pb.Command | None:
        rulebook = rulebook_of(table.rules)
        waiting = [seat for seat in punters if not table.has_bet(seat.player)]
        if can_pass := pb.PassRound in rulebook.guards:
            waiting = [seat for seat in waiting if seat.player in table.undecided]
        if not waiting:
            return None
        seat = self.random.choice(waiting)
        may_pass = can_pass and (table.bets or len(waiting) > 1)
        if may_pass and self.random.random() < PASSES[self.styles[seat.player]]:
            return pb.PassRound(seat.player, table.round)
        amount = self._stake(seat.player, table.rules.min_bet, min(rulebook.largest_bet(table), seat.chips, MAX_AMOUNT))
        return pb.PlaceBet(seat.player, table.round, amount, self._entropy(BET_ENTROPY))

    def _stake(self, player: str, least: int, most: int) -> int:
        style = self.styles[player]
        if style == "random":
            return self.random.randint(least, most)
        return most if style == "bold" else max(least, most // 10)

    def _entropy(self, share: float) -> str | None:
        return self.random.randbytes(8).hex() if self.random.random() < share else None


def top_up(rules: pb.Rules) -> int:
    """The chips that a bot brings, buys or cashes out at once."""
    return min(max(10 * rules.deposit, rules.min_buy_in or 0), MAX_AMOUNT)
