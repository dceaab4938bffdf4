from tests.parts.callers import problem
from tests.parts.waiting import eventually


def test_each_request_is_logged_once_with_its_id_and_without_its_text(listening):
    table = listening.table()
    headers = {"X-Request-Id": "trace-1", "Idempotency-Key": "k"}
    response = listening.http.post(f"{table.path}/leave", json={"player": "private"}, headers=headers)
    assert response.headers["x-request-id"] == "trace-1"
    [line] = eventually(lambda: [line for line in listening.log_lines() if line["request_id"] == "trace-1"])
    expected = {"route": "/v1/tables/{table_id}/leave", "status": 409, "code": "not_seated", "table_id": table.id}
    assert line.items() >= expected.items()
    assert "private" not in listening.log.read_text()
    made = {listening.http.get("/nope", headers={"X-Request-Id": "<b> x"}).headers["x-request-id"] for _ in range(2)}
    assert len(made - {"<b> x"}) == 2


def test_metrics_are_labelled_by_route_template_and_summed_over_workers(bank):
    server = bank.serve("--workers", "2")
    table = server.table()
    for _ in range(20):
        server.http.get(table.path, headers={"Connection": "close"})
        server.http.get(f"/nope/{table.id}")
    counted = 'polish_bank_request_seconds_count{method="GET",route="/v1/tables/{table_id}",status="200"} 20.0'
    eventually(lambda: counted in server.http.get("/metrics").text)
    assert table.id not in server.http.get("/metrics").text
    assert server.stop() == 0


def test_readiness_follows_the_database_and_liveness_does_not(bank):
    server = bank.serve()
    table = server.table("ada")
    others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
    url, bank.url = bank.url, bank.cluster.url("postgres")
    bank.sql(f"ALTER DATABASE {bank.name} ALLOW_CONNECTIONS false")
    bank.sql(others, bank.name)
    for response in server.http.get("/health/ready"), table.send("open_bank", player="ada"):
        assert problem(response) == (503, "unavailable")
        assert response.headers["retry-after"] == "1"
    assert server.get("/health/live") == {"status": "ok"}

    bank.sql(f"ALTER DATABASE {bank.name} ALLOW_CONNECTIONS true")
    bank.url = url
    eventually(lambda: server.http.get("/health/ready").is_success)
    eventually(lambda: table.send("open_bank", "k", player="ada").is_success)


def test_head_is_answered_as_get_is_without_the_body(listening):
    for path in "/health/ready", "/docs", listening.table().path:
        head, get = listening.http.head(path), listening.http.get(path)
        assert (head.status_code, head.content, int(head.headers["content-length"])) == (200, b"", len(get.content))


def test_an_unexpected_fault_is_a_problem_and_is_logged_with_its_request(bank):
    server = bank.serve()
    bank.sql("DROP TABLE rounds")
    response = server.http.get("/v1/rounds")
    assert problem(response) == (500, "internal_error")
    [line] = eventually(lambda: [line for line in server.log_lines() if "traceback" in line])
    assert line["request_id"] == response.headers["x-request-id"]
