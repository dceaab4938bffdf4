"""Audits in the test's own process, which is quicker than the command."""

import uuid
from datetime import UTC, datetime

from msgspec.structs import replace

from polish_bank_api import notebook
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit import database, export_audit
from polish_bank_api.audit.given import Given, Trust
from polish_bank_api.postgres.connect import connect


def given(keys, now=None, **kept):
    return Given(trust=Trust(keys=keys, now=now or datetime.now(UTC)), **kept)


def keys_of(bank):
    return Secrets(bank.secrets_file).public_keys


def audit_database(bank, progress=lambda done, total: None, processes=None, **kept):
    with connect(bank.url) as connection:
        trusted = given(keys_of(bank), **kept)
        result = database.audit(connection, bank.url, trusted, progress, only_table=None, processes=processes)
    return _concluded(result)


def audit_export(place, keys, processes=None, **kept):
    export = export_audit.find_signed(place)
    result = export_audit.audit(export, given(keys, **kept), lambda done, total: None, processes=processes)
    return _concluded(result)


def _concluded(result):
    result.open_rounds.sort()
    result.give_verdict()
    return result


def codes(result):
    return {table_id: [finding.code for finding in found] for table_id, found in result.findings.items()}


def audit_both(bank, **kept):
    """The database's audit, which that of a fresh export must agree with."""
    notebook.export(place := bank.home / f"export-{uuid.uuid4()}", database_url=bank.url)
    in_database, in_export = audit_database(bank, **kept), audit_export(place, keys_of(bank), **kept)
    assert replace(in_export, underived_datasets=[]) == in_database
    return in_database
