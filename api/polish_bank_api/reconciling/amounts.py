"""Reading a number of chips as a spreadsheet may have written it."""

import re

_MINUS = "-\u2212\u2013"
_SIGNED = re.compile(rf"(?P<minus>[{_MINUS}]|(?P<bracket>\())?\s*\+?(?P<digits>[0-9].*?)(?(bracket)\s*\))")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER = re.compile(
    r"""(?P<whole> [0-9]+ | [0-9]{1,3} (?P<group>[.,'\u2019\s]) [0-9]{3} (?: (?P=group) [0-9]{3} )* )
        (?: (?!(?P=group)) [.,] (?P<fraction>[0-9]+) )?""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"-?[0-9]{1,18}")
_LONGEST = 40  # characters


def read_amount(text: str) -> int:
    """Raises `ValueError`, with the cause, unless the text can mean only one whole number."""
    if _PLAIN.fullmatch(text):
        return int(text)
    signed = _SIGNED.fullmatch(text) if len(text) <= _LONGEST else None
    if signed and _AMBIGUOUS.fullmatch(signed["digits"]):
        raise ValueError("is ambiguous, since its mark may part thousands or decimals. Write it with digits only")
    if not (signed and (number := _NUMBER.fullmatch(signed["digits"]))):
        raise ValueError("is not a number of chips. Write it with digits only, and a minus for a buy-in")
    if int(number["fraction"] or 0):
        raise ValueError("is not a whole number. Give it in chips of the table's unit, such as cents")
    chips = int(re.sub("[^0-9]", "", number["whole"]))
    return -chips if signed["minus"] else chips
