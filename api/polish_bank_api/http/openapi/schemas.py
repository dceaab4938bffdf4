"""JSON Schemas, from msgspec's types."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from polish_bank import Event
from polish_bank.values import SURROGATES

Json = dict[str, Any]

STRING = {"type": "string"}
_REF = "#/components/schemas/{name}"


def components(shapes: Sequence[object], inputs: Collection[str]) -> tuple[dict[object, Json], Json]:
    """A reference to each shape, and the schemas by name. `inputs` names those that a client sends."""
    refs, schemas = msgspec.json.schema_components([Event, *shapes], ref_template=_REF)
    union, *refs_of_shapes = refs
    for name, schema in schemas.items():
        if name not in inputs:  # a response has every field, but for those whose default is UNSET
            fields = schema["properties"].items()
            schema["required"] = [field for field, each in fields if field in schema["required"] or "default" in each]
    schemas["Event"] = {
        "description": "Something that happened at a table. Pass over a `type` that you do not know.",
        "oneOf": union["anyOf"],
        "discriminator": union["discriminator"],
    }
    schemas["Record"]["properties"]["event"] = {"$ref": _REF.format(name="Event")}
    _suit_go_clients(schemas)
    return dict(zip(shapes, refs_of_shapes, strict=True)), schemas


def _suit_go_clients(schemas: Json) -> None:
    """OpenAPI Generator's Go client tells events apart by patterns alone, and not by the discriminator or enums."""
    for tag, ref in schemas["Event"]["discriminator"]["mapping"].items():
        schemas[ref.rpartition("/")[2]]["properties"]["type"]["pattern"] = f"^{tag}$"


def parameter(name: str, place: str, schema: Json, *, required: bool = False) -> Json:
    schema = portable(schema)
    description = schema.pop("description", f"The {name}.")
    return {"name": name, "in": place, "required": required, "description": description, "schema": schema}


def portable(schema: Json) -> Json:
    """Say in JSON Schema's dialect, and as generators like it, what msgspec says in Python's."""
    schema = copy.copy(schema)
    if "pattern" in schema:
        schema["pattern"] = schema["pattern"].replace(SURROGATES, "").replace(r"\Z", "$")
    if "enum" in schema:
        schema["type"] = "string" if isinstance(schema["enum"][0], str) else "integer"
    elif schema.get("type") == "integer":
        schema["format"] = "int64"
    if schema.get("default", True) in (None, []):
        del schema["default"]
    for key in "items", "additionalProperties", "propertyNames":
        if isinstance(schema.get(key), dict):
            schema[key] = portable(schema[key])
    if "anyOf" in schema:
        schema["anyOf"] = [portable(choice) for choice in schema["anyOf"]]
    if "properties" in schema:
        schema["properties"] = {name: portable(each) for name, each in schema["properties"].items()}
    return schema
