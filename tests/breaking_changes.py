"""What a change to the OpenAPI document would break for a client written against the old one."""

LOWER_BOUNDS = ("minimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "maxLength", "maxItems", "maxProperties")


def breaking_changes(old, new):
    found = []

    def choices(spec, schema):
        """A schema's alternatives, by JSON type or by event type."""
        if "$ref" in schema:
            return choices(spec, spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        if alternatives := schema.get("anyOf") or schema.get("oneOf"):
            return {name: choice for each in alternatives for name, choice in choices(spec, each).items()}
        return {schema.get("properties", {}).get("type", {}).get("enum", [schema.get("type")])[0]: schema}

    def compare(where, before, after, is_input):
        befores, afters = choices(old, before), choices(new, after)
        found.extend(f"{where}: can no longer be {kind}" for kind in befores.keys() - afters.keys())
        if not is_input and "bet_placed" not in befores:  # clients are told to expect new events
            found.extend(f"{where}: can now be {kind}" for kind in afters.keys() - befores.keys())
        for kind in befores.keys() & afters.keys():
            found.extend(f"{where}: {change}" for change in narrowed(befores[kind], afters[kind], is_input))
            fields = afters[kind].get("properties", {})
            for name, field in befores[kind].get("properties", {}).items():
                if name in fields:
                    compare(f"{where}.{name}", field, fields[name], is_input)
                else:
                    found.append(f"{where}.{name}: removed")
            for part in "items", "additionalProperties", "propertyNames":
                if isinstance(befores[kind].get(part), dict):
                    compare(f"{where}[]", befores[kind][part], afters[kind].get(part) or {}, is_input)

    def compare_content(where, before, after, is_input):
        for media_type, content in before.get("content", {}).items():
            if media_type not in after.get("content", {}):
                found.append(f"{where}: {media_type} removed")
            else:
                compare(where, content["schema"], after["content"][media_type]["schema"], is_input)

    for path, methods in old["paths"].items():
        for method, before in methods.items():
            where, after = before["operationId"], new["paths"].get(path, {}).get(method)
            if after is None or after["operationId"] != where:
                found.append(f"{where}: removed")
                continue
            if rights(after) and not (rights(before) and rights(before).items() <= rights(after).items()):
                found.append(f"{where}: needs other rights")
            olds, news = ({(each["in"], each["name"]): each for each in inputs(op)} for op in (before, after))
            found.extend(f"{where} {name}: removed" for _, name in olds.keys() - news.keys())
            for key, parameter in news.items():
                if parameter.get("required") and not olds.get(key, {}).get("required"):
                    found.append(f"{where} {key[1]}: now required")
                if key in olds and "schema" in parameter:
                    compare(f"{where} {key[1]}", olds[key]["schema"], parameter["schema"], is_input=True)
            compare_content(f"{where} body", before.get("requestBody", {}), after.get("requestBody", {}), is_input=True)
            for status, response in before["responses"].items():
                if (now := after["responses"].get(status)) is None:
                    found.append(f"{where} {status}: removed")
                    continue
                compare_content(f"{where} {status}", response, now, is_input=False)
                for part in "x-problem-codes", "headers":
                    found.extend(
                        f"{where} {status} {gone}: removed" for gone in {*response.get(part, ())} - {*now.get(part, ())}
                    )
    found.extend(
        f"{name}: removed" for name in old["components"]["schemas"].keys() - new["components"]["schemas"].keys()
    )
    return found


def rights(operation):
    """The scopes that each scheme must have, wherever the spec says so."""
    schemes = [each for requirement in operation["security"] for each in requirement.items()]
    return {scheme: scopes or [operation.get("x-key-scope")] for scheme, scopes in schemes}


def inputs(operation):
    body = operation.get("requestBody")
    return [*operation["parameters"], *([{"in": "body", "name": "body", "required": body["required"]}] if body else [])]


def narrowed(before, after, is_input):
    was_required, is_required = set(before.get("required", ())), set(after.get("required", ()))
    if "enum" in after and not set(before.get("enum", [object()])) <= set(after["enum"]):
        yield "lost a value"
    if not is_input:
        yield from (f"{name} may now be absent" for name in was_required - is_required)
        return
    yield from (f"{name} now required" for name in is_required - was_required)
    yield from (f"{key} raised" for key in LOWER_BOUNDS if key in after and after[key] > before.get(key, -(2**63)))
    yield from (f"{key} lowered" for key in UPPER_BOUNDS if key in after and after[key] < before.get(key, 2**63))
    yield from (f"{key} changed" for key in ("pattern", "format") if after.get(key) not in (None, before.get(key)))
    if "default" in before and after.get("default") != before["default"]:
        yield "default changed"
