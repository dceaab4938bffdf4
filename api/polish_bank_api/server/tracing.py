"""Traces for OpenTelemetry, which its own variables configure. Only a worker that traces imports this.

A request's spans are made afterwards, with its log line, from the times that were noted anyway.
"""

import time
from importlib.metadata import version

from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from polish_bank_api.http.observe import RequestLine, Visit

_UNTRACED = "/health/live", "/health/ready", "/metrics"


class Tracing:
    def __init__(self) -> None:
        ours = Resource.create({"service.name": "polish-bank", "service.version": version("polish-bank")})
        self._provider = TracerProvider(resource=ours.merge(OTELResourceDetector().detect()))  # the variables win
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("polish_bank_api")

    def trace(self, line: RequestLine, visit: Visit) -> None:
        if line.route in _UNTRACED:
            return
        lead = time.time() - visit.mount.clock.monotonic()

        def nanoseconds(monotonic: float) -> int:
            return round((monotonic + lead) * 1e9)

        attributes = {
            "http.request.method": line.method,
            "http.route": line.route,
            "http.response.status_code": line.status,
            "polish_bank.request_id": line.request_id,
            "polish_bank.table_id": line.table_id,
            "polish_bank.code": line.code,
        }
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in visit.headers.items()}
        request = self._tracer.start_span(
            f"{line.method} {line.route or ''}".strip(),
            context=propagate.extract(headers),
            kind=SpanKind.SERVER,
            attributes={name: value for name, value in attributes.items() if value is not None},
            start_time=nanoseconds(visit.began),
        )
        if line.status >= 500:
            request.set_status(StatusCode.ERROR)
        timing = visit.caller and visit.caller.timing
        for stage, began, ended in timing.spans if timing else ():
            span = self._tracer.start_span(stage, set_span_in_context(request), start_time=nanoseconds(began))
            span.end(nanoseconds(ended))
        request.end(nanoseconds(visit.began + line.ms / 1000))

    def close(self) -> None:
        """It sends what is still waiting."""
        self._provider.shutdown()
