"""Reading a number of chips as a spreadsheet may have written it."""

import re
import unicodedata

_LONGEST = 40  # characters
_PLAIN = re.compile(r"-?[0-9]{1,18}")
_NEGATIVE = re.compile(r"[-\u2212\u2013](.*)|(.*)-|\((.*)\)")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER = re.compile(
    r"""(?P<whole> [0-9]+ | [0-9]{1,3} (?P<group>[.,'\u2019 ]) [0-9]{3} (?: (?P=group) [0-9]{3} )* )
        (?: (?!(?P=group)) [.,] (?P<fraction>[0-9]+) )?
        (?: [eE] \+? (?P<exponent>[0-9]{1,2}) )?""",
    re.VERBOSE,
)


def read_amount(text: str) -> int:
    """Raises `ValueError`, with the cause, unless the text can mean only one whole number."""
    if _PLAIN.fullmatch(text):
        return int(text)
    text = unicodedata.normalize("NFKC", text[: _LONGEST + 1])  # for wide digits, and spaces that do not break
    negative = _NEGATIVE.fullmatch(text)
    digits = ("".join(negative.groups("")) if negative else text.removeprefix("+")).strip()
    if _AMBIGUOUS.fullmatch(digits):
        raise ValueError("is ambiguous, since its mark may part thousands or decimals. Write it with digits only")
    if len(text) > _LONGEST or not (number := _NUMBER.fullmatch(digits)):
        raise ValueError("is not a number of chips. Write it with digits only, and a minus for a buy-in")
    fraction, exponent = number["fraction"] or "", int(number["exponent"] or 0)
    if exponent > len(fraction):
        raise ValueError("may have lost its last digits. Write it with all of them")
    if int(fraction[exponent:] or 0):
        raise ValueError("is not a whole number. Give it in chips of the table's unit, such as cents")
    chips = int(re.sub("[^0-9]", "", number["whole"]) + fraction[:exponent])
    return -chips if negative else chips
