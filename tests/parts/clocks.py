"""Times that move only when a test moves them."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from polish_bank_api.timing.clock import Clock


class ManualTime:
    """For the plugin's option `now`, under which there are no outages."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)


class DrivenTime:
    """All the time that a bank's services see: their monotonic clocks, their system clocks, and Postgres's."""

    def __init__(self, bank):
        self._bank, self.seconds, self._apps = bank, float(int(time.time())), []
        bank.sql(f"""
            CREATE SEQUENCE driven_milliseconds START {self.seconds * 1000:.0f};
            CREATE OR REPLACE FUNCTION database_time() RETURNS timestamptz LANGUAGE sql
            RETURN (SELECT to_timestamp(last_value / 1000.0) FROM driven_milliseconds)""")

    def __call__(self):
        return datetime.fromtimestamp(self.seconds, UTC)

    def app(self, limits=None, system_lead=0, **options):
        """Change its `system_lead` to set its system clock wrong."""
        lead = SimpleNamespace(seconds=system_lead)
        clock = Clock(monotonic=lambda: self.seconds, system=lambda: self.seconds + lead.seconds)
        self._apps.append(app := self._bank.app(limits, _clock=clock, **options))
        app.system_lead = lead
        return app

    def wait(self, seconds, standing_still=()):
        """Time passes, and the services beat. Those that are `standing_still` must be so already."""
        running = [app for app in self._apps if app.is_running and app not in standing_still]
        end = self.seconds + seconds
        while self.seconds < end:
            self._set(min(self.seconds + 0.5, end), running)
            for app in running * min(len(running), 2):  # each hears of the others' beats at its next
                app.call(app.service.heartbeat.beat)

    def jump(self, seconds):
        """Time passes with every service standing still."""
        self._set(self.seconds + seconds, [app for app in self._apps if app.is_running])

    def _set(self, seconds, running):
        with ExitStack() as stack:
            for app in running:
                stack.enter_context(app.standing_still())
            self._bank.sql("SELECT setval('driven_milliseconds', %s)", round(seconds * 1000))
            self.seconds = seconds
