"""Strict reading of queries, and errors that name the field. Litestar's own reader would ignore a mistyped name."""

import re
import uuid
from functools import cache
from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec
from msgspec import Struct, inspect

from polish_bank import values
from polish_bank_api.errors import ProblemError
from polish_bank_api.log import idempotency
from polish_bank_api.log.entries import NO_TABLE

T = TypeVar("T", bound=Struct)

TABLE_ID = re.compile(r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\Z")
LABEL_FILTER = rf"^[a-z0-9_.-]{{1,40}}:{values.TEXT[1:].replace('*', '{1,128}')}"
CANCELLABLE_PATH = r"^/v1/(seats|tables/([A-Za-z0-9_~-]{1,128})/(join|buy-chips|cash-out|leave))/?\Z"
IDEMPOTENCY_KEY = rf"^{idempotency.KEY.pattern}\Z"

_PATTERNS_IN_WORDS = {
    CANCELLABLE_PATH: "that is /v1/seats, or /v1/tables/ID/ and then join, buy-chips, cash-out or leave",
    IDEMPOTENCY_KEY: "of 1 to 128 visible ASCII characters",
    TABLE_ID.pattern: "that is a UUID",
    LABEL_FILTER: "as KEY:VALUE",
    values.TEXT: "without control characters or lone surrogates",
    values.TOKEN: "of the characters [A-Za-z0-9_-]",
    values.UNIT: "of the characters [A-Za-z0-9_.-]",
    values.LABEL_KEY: "of the characters [a-z0-9_.-]",
}


class NoParams(Struct, frozen=True, forbid_unknown_fields=True):
    pass


def read_query(query_string: bytes, shape: type[T]) -> T:
    try:
        pairs = parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict")
    except ValueError:
        raise ProblemError("invalid_request", "The query is not UTF-8.") from None
    kinds = _kinds(shape)
    fields: dict[str, object] = {}
    for name, text in pairs:
        kind = kinds.get(name)
        if kind is inspect.ListType:
            fields[name] = [each for other, each in pairs if other == name]
        elif name in fields:
            raise ProblemError("invalid_request", f"The query gives `{name}` more than once.")
        elif kind is inspect.IntType and re.fullmatch("-?[0-9]{1,30}", text):
            fields[name] = int(text)
        elif kind is inspect.BoolType and text in ("true", "false"):
            fields[name] = text == "true"
        elif kind is inspect.DateTimeType and re.search(r":\d\d(\.\d+)? \d\d:\d\d$", text):
            raise ProblemError("invalid_request", f"In `{name}`, a + has become a space. Write it as %2B.")
        else:
            fields[name] = text
    return shaped(fields, shape, "query")


def shaped(value: object, shape: type[T], where: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except UnicodeError:
        raise ProblemError("invalid_request", f"The {where} has a lone surrogate in a name or a choice.") from None
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        if wrong_choice := re.fullmatch(r"Invalid enum value .* - at `([\w.]+)(\[\d+\])?`", cause, re.DOTALL):
            cause += f"; choose from {_choices(shape, wrong_choice[1])}"
        for pattern, words in _PATTERNS_IN_WORDS.items():
            cause = cause.replace(f"matching regex {pattern!r}", words)
        raise ProblemError("invalid_request", f"The {where} is invalid: {cause}.") from None


@cache
def _kinds(shape: type[Struct]) -> dict[str, type]:
    """What each query parameter is to be read as, by its name on the wire."""
    packs = inspect.LiteralType((32, 52))
    return {name: inspect.IntType if info == packs else type(info) for name, info in _fields(shape).items()}


def _choices(shape: type[Struct], path: str) -> str:
    name, _, rest = path.partition(".")
    info = _fields(shape)[name]
    if isinstance(info, inspect.StructType):
        return _choices(info.cls, rest)
    if isinstance(info, inspect.ListType):
        info = info.item_type
    return ", ".join(map(repr, getattr(info, "values", ())))


def _fields(shape: type[Struct]) -> dict[str, inspect.Type]:
    """Each field's type, bare of its limits and of null."""
    fields = {}
    for field in msgspec.structs.fields(shape):
        info = inspect.type_info(field.type)
        while isinstance(info, inspect.UnionType | inspect.Metadata):
            info = info.types[0] if isinstance(info, inspect.UnionType) else info.type
        fields[field.encode_name] = info
    return fields


def commands_table(in_path: str) -> str:
    """The table that a command's path names. Other text gets an unused id, at which keys can still be cancelled."""
    if TABLE_ID.match(in_path) and in_path != NO_TABLE:
        return in_path.lower()
    return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(in_path)))
