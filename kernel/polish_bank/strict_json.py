"""JSON from strangers, read so that no two readers can take one text for two values."""

import json
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn


class NotJsonError(ValueError):
    """The text breaks JSON's grammar, as it does if it has been cut short."""


def parse(text: str) -> Any:  # noqa: ANN401 (any JSON value)
    """Parse `text`, or raise `ValueError` with the cause. Duplicate keys are refused, and `10.0` is the integer 10."""
    try:
        return _decoder.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise NotJsonError(f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}") from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {json.dumps(key)} is a duplicate")
            seen.add(key)
    return fields


def _number(text: str) -> int | float:
    """Whatever is not a whole number of a sane size stays a float, which no field accepts."""
    try:
        exact = Decimal(text)
    except InvalidOperation:
        return float(text)
    whole = exact.is_zero() or (exact.adjusted() < 30 and exact == exact.to_integral_value())
    return int(exact) if whole else float(text)


def _integer(text: str) -> int | float:
    return int(text) if len(text) < 30 else float(text)


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_decoder = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_int=_integer, parse_constant=_constant
)
