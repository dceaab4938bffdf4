"""The values that commands and events are made of, each with its limits."""

from typing import Annotated

from msgspec import Meta

MAX_AMOUNT = 10**12
CHIP_LIMIT = 10**15  # on a whole table; below 2**53, so every number is exact in JavaScript
MAX_EXACT = 2**53 - 1
MAX_SEATS = 12
MAX_LABELS = 16

# Patterns end in \Z because Python's $ lets a trailing newline through.
SURROGATES = r"\ud800-\udfff"
TEXT = rf"^[^\u0000-\u001f\u007f-\u009f{SURROGATES}]*\Z"
TOKEN = r"^[A-Za-z0-9_-]*\Z"  # noqa: S105 (a pattern, not a password)
UNIT = r"^[A-Za-z0-9_.-]*\Z"
LABEL_KEY = r"^[a-z0-9_.-]*\Z"


def _text(max_length: int, description: str, example: str, pattern: str = TEXT) -> Meta:
    return Meta(min_length=1, max_length=max_length, pattern=pattern, description=description, examples=[example])


Player = Annotated[str, _text(128, "A player's id, compared exactly. The log is for ever: use a pseudonym.", "ada")]
Reference = Annotated[str, _text(128, "Your own id for this movement of chips, such as a wallet transaction.", "tx-1")]
Note = Annotated[str, _text(1000, "Why the round was voided. Players can read it.", "The gateway went down.")]
Unit = Annotated[str, _text(32, "What one chip is.", "EUR-cent", UNIT)]
Entropy = Annotated[
    str,
    Meta(
        min_length=16,
        max_length=64,
        pattern=TOKEN,
        description="The player's own randomness for the shuffle, such as a random UUID. Make a new one each time.",
    ),
]
Labels = Annotated[
    dict[Annotated[str, _text(40, "A label's key.", "club", LABEL_KEY)], Annotated[str, _text(128, "Its value.", "a")]],
    Meta(max_length=MAX_LABELS, description="The creator's own tags.", examples=[{"club": "Kraków"}]),
]

Amount = Annotated[int, Meta(ge=1, le=MAX_AMOUNT, description="A number of chips.", examples=[20])]
Chips = Annotated[int, Meta(ge=0, le=CHIP_LIMIT, description="A number of chips.", examples=[500])]
RoundNumber = Annotated[int, Meta(ge=1, le=MAX_EXACT, description="The round, counted from 1.", examples=[1])]
SeatNumber = Annotated[int, Meta(ge=0, le=MAX_SEATS - 1, description="A seat, counted from 0.", examples=[0])]

# The log is read far more often than written, so its strings are checked once, as commands.
PlayerId = Annotated[str, Meta(description="A player's id.", examples=["ada"])]
Hex = Annotated[str, Meta(description="32 bytes, as lower-case hex.")]
