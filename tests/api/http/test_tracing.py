import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from polish_bank_api.settings import asks_for_traces
from tests.parts.banks import LOCK_THE_FEED
from tests.parts.waiting import eventually

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture
def collector():
    """OTLP over HTTP. Its `spans` are each with their service's name."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            for batch in ExportTraceServiceRequest.FromString(
                self.rfile.read(int(self.headers["Content-Length"]))
            ).resource_spans:
                [name] = (each.value.string_value for each in batch.resource.attributes if each.key == "service.name")
                server.spans += [(name, span) for scope in batch.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def join(table, player, traceparent):
    headers = {"Idempotency-Key": player, "traceparent": traceparent, "X-Request-Id": player}
    table.server.http.post(
        f"{table.path}/join", json={"player": player, "chips": 5}, headers=headers
    ).raise_for_status()


def line_of(server, request_id):
    return eventually(lambda: [line for line in server.log_lines() if line["request_id"] == request_id])[0]


def test_a_command_joins_its_callers_trace_with_its_queue_and_its_commit(bank, collector):
    address = f"http://127.0.0.1:{collector.server_port}"
    server = bank.serve(variables={"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_SERVICE_NAME": "red"})
    table = server.table()
    join(table, "ada", f"00-{TRACE}-{CALLER}-01")
    join(table, "bo", f"00-{'1' * 32}-{CALLER}-00")  # its caller does not sample it
    assert server.stop() == 0
    assert {name for name, _ in collector.spans} == {"red"}
    assert "1" * 32 not in {span.trace_id.hex() for _, span in collector.spans}
    queue, commit, request = (span for _, span in collector.spans if span.trace_id.hex() == TRACE)
    assert (request.name, request.parent_span_id.hex()) == ("POST /v1/tables/{table_id}/join", CALLER)
    assert [(each.name, each.parent_span_id) for each in (queue, commit)] == [
        ("queue", request.span_id),
        ("commit", request.span_id),
    ]
    assert (
        request.start_time_unix_nano
        < queue.start_time_unix_nano
        < commit.start_time_unix_nano
        < request.end_time_unix_nano
    )


def test_the_log_says_whether_a_command_waited_in_its_queue_or_in_its_commit(bank):
    server = bank.serve()
    table = server.table()
    with psycopg.connect(bank.url) as blocker, ThreadPoolExecutor() as threads:
        blocker.execute(LOCK_THE_FEED)
        held_up = threads.submit(join, table, "ada", f"00-{TRACE}-{CALLER}-01")
        waiting = "SELECT application_name FROM pg_stat_activity WHERE (datname, wait_event_type) = (%s, 'Lock')"
        assert eventually(lambda: bank.sql(waiting, bank.name)) == [("polish-bank commits",)]
        blocker.rollback()
        held_up.result()
    join(table, "bo", 'not one", "level": "error')
    first, second = line_of(server, "ada"), line_of(server, "bo")
    assert (first["traceparent"], second["traceparent"]) == (f"00-{TRACE}-{CALLER}-01", None)
    assert 0 < first["commit_ms"] <= first["queue_ms"] + first["commit_ms"] <= first["ms"]
    server.http.get(table.path, headers={"X-Request-Id": "read"})
    assert line_of(server, "read")["commit_ms"] is None


@pytest.mark.parametrize(
    ("variables", "asks"),
    [
        ({}, False),
        ({"EXPORTER_OTLP_TRACES_ENDPOINT": "http://x/v1/traces"}, True),
        ({"TRACES_EXPORTER": "otlp"}, True),
        ({"EXPORTER_OTLP_ENDPOINT": "http://x", "TRACES_EXPORTER": "none"}, False),
        ({"EXPORTER_OTLP_ENDPOINT": "http://x", "SDK_DISABLED": "TRUE"}, False),
    ],
)
def test_the_standard_variables_turn_tracing_on_and_off(monkeypatch, variables, asks):
    monkeypatch.setattr("os.environ", {f"OTEL_{name}": value for name, value in variables.items()})
    assert asks_for_traces() is asks
