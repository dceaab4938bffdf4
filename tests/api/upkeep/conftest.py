from contextlib import closing
from functools import partial

import pytest

from tests.parts.clocks import DrivenTime
from tests.relay import Relay


@pytest.fixture
def time(bank):
    """Driven, for the services, Postgres and the beacon's relay."""
    with closing(Relay(time := DrivenTime(bank))) as relay:
        time.app = partial(time.app, {"beacon_wait": 30}, beacon_url=relay.url)
        yield time
