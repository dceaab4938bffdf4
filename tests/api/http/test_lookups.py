def test_the_lobby_filters_and_pages_oldest_first(bank):
    server = bank.app()
    empty = server.table(labels={"room": "a:1", "vip": "yes"})
    full = server.table("ada", "bo", seats=2, labels={"room": "a:1"})
    closed = server.table("ada")
    closed.do("close_table")
    left = server.table("ada", "cy", seats=2)
    left.do("leave", player="ada")
    for filters, expected in [
        ({}, [empty, full, closed, left]),
        ({"open": True}, [empty, full, left]),
        ({"open": False}, [closed]),
        ({"free_seats": 1}, [empty, left]),
        ({"free_seats": 2}, [empty]),
        ({"player": "ada"}, [full]),
        ({"player": "Ada"}, []),
        ({"label": "room:a:1"}, [empty, full]),
        ({"label": ["room:a:1", "vip:yes"]}, [empty]),
    ]:
        assert server.pages("/v1/tables", limit=1, **filters)[0] == [table.get() for table in expected], filters


def test_rounds_are_found_by_table_player_and_start(bank):
    server = bank.app()
    one, other = server.table("ada", "bo", "cy"), server.table("bo", "cy")
    one.round(bo=1)
    other.round(cy=1)
    one.round(cy=1)
    other.start()
    rounds = [server.get(f"{table.path}/rounds/{n}") for n in (1, 2) for table in (one, other)]
    for filters, expected in [
        ({}, [0, 1, 2, 3]),
        ({"table_id": one.id}, [0, 2]),
        ({"player": "bo"}, [0, 1, 3]),
        ({"player": "cy", "table_id": other.id}, [1]),
        ({"from": rounds[1]["started_at"], "to": rounds[3]["started_at"]}, [1, 2]),
        ({"player": "cy", "from": rounds[2]["started_at"]}, [2]),
        ({"from": "0001-01-01T00:00:00+23:59", "to": "9999-12-31T23:59:59-23:59"}, [0, 1, 2, 3]),
    ]:
        assert server.pages("/v1/rounds", limit=1, **filters)[0] == [rounds[n] for n in expected], filters


def test_the_command_log_has_what_was_asked_with_its_receipt_or_refusal(server):
    table = server.table()
    joined = table.do("join", "k", player="logged", chips=5, seat=None, reference="tx-logged")
    refused = table.send("place_bet", player="logged", round=1, amount=50).json()
    created, join, bet = server.pages("/v1/commands", table_id=table.id, limit=2)[0]
    assert (created["command"], created["request"]) == ("create_table", {"rules": {"deposit": 100}})
    assert join == {
        "table_id": table.id,
        "version": 3,
        "occurred_at": joined["events"][0]["occurred_at"],
        "actor": "lobby",
        "command": "join",
        "request": {"player": "logged", "chips": 5, "reference": "tx-logged"},
        "idempotency_key": "k",
        "receipt": joined["receipt"],
        "code": None,
        "detail": None,
        "refusal": None,
    }
    assert (bet["version"], bet["receipt"], bet["code"], bet["detail"]) == (3, None, "wrong_round", refused["detail"])
    assert server.get("/v1/commands", player="logged")["items"] == [join, bet]
    assert server.get("/v1/commands", reference="tx-logged")["items"] == [join]
    assert server.get("/v1/commands", player="logged", to=join["occurred_at"])["items"] == []


def test_a_table_is_found_by_the_start_of_its_id(server):
    table, _ = server.table(), server.table()
    for prefix in table.id[:8], table.id[:13], table.id:
        assert [each["id"] for each in server.get("/v1/tables", id_prefix=prefix)["items"]] == [table.id]
    assert server.http.get("/v1/tables", params={"id_prefix": "not an id"}).status_code == 400
