"""Checks that Schemathesis runs beside its own."""

import schemathesis

# JSON Schema cannot relate two fields, know which cursors were given out, or know which keys were used.
BEYOND_THE_SCHEMA = {"invalid_rules", "invalid_cursor", "idempotency_key_reused"}


@schemathesis.check
def valid_input_is_never_called_malformed(ctx, response, case):
    if case.meta and case.meta.generation.mode.is_positive and response.status_code in (400, 413, 415, 422):
        assert response.json()["code"] in BEYOND_THE_SCHEMA, response.text


@schemathesis.check
def each_problem_code_is_documented_for_its_operation(ctx, response, case):
    documented = case.operation.definition.raw["responses"].get(str(response.status_code), {})
    if response.status_code >= 400 and response.status_code != 405:
        assert response.json()["code"] in documented.get("x-problem-codes", ()), response.text
