import pytest

from polish_bank_api.postgres.connect import connect
from tests.logged_games import Operator


@pytest.fixture
def operator(bank):
    with connect(bank.url) as connection:
        yield Operator(bank, connection)
