import json
import shutil
import uuid
from contextlib import ExitStack
from functools import partial

import pytest

from polish_bank_api.timing.limits import Limits
from polish_bank_api.webhooks import retry_loop
from tests.parts.waiting import eventually
from tests.receiver import Receiver

HURRIED = {"refresh_interval": 0.2, "webhook_first_retry": 0.05, "webhook_idle": 0.05}


@pytest.fixture(autouse=True)
def hurry(bank):
    bank.app = partial(bank.app, limits=HURRIED, follows_feed=True)


@pytest.fixture
def receivers(bank):
    with ExitStack() as stack:
        yield lambda *options, **behaviour: stack.enter_context(Receiver(**behaviour)).register(bank, *options)


def listed(bank, receiver):
    return next(each for each in json.loads(bank.run("webhooks", "list", "--json").stdout) if each["id"] == receiver.id)


def feed(server, **params):
    return server.pages("/v1/events", limit=1000, **params)[0]


def test_the_whole_feed_arrives_in_order_in_small_bodies_whichever_process_delivers(bank, receivers):
    bank.run("simulate", "--rounds", 150, "--seed", 1, "--database")
    receiver, servers = receivers("--from-start"), [bank.app(), bank.app()]
    servers[1].table("ada", "a\u2028b").play_at_random(20)
    receiver.await_records(feed(servers[0]))
    assert (receiver.cursor, receiver.refused) == (servers[0].pages("/v1/events", limit=1000)[1], 0)
    assert 19_000 < max(len(body) for _, body in receiver.tries) <= 20_000
    assert len(receiver.tries) == len(set(receiver.tries))
    id, delivery = receiver.tries[0][0], json.loads(receiver.tries[0][1])
    last = delivery["data"]["items"][-1]
    assert (delivery["type"], delivery["timestamp"], last["hash"] in id) == ("feed.records", last["occurred_at"], True)


def test_a_webhook_starts_from_now_or_a_cursor_and_takes_only_its_types(bank, receivers):
    server = bank.app()
    table = server.table("ada")
    _, cursor = server.pages("/v1/events")
    table.do("join", player="bo", chips=5)
    from_now, from_cursor = receivers(), receivers("--type", "player_joined", "--type", "player_left")
    bank.run("webhooks", "resume", from_cursor.id, "--cursor", cursor)
    from_cursor.cursor = cursor
    added = table.do("leave", player="bo")["events"] + table.do("open_bank", player="ada")["events"]
    from_now.await_records(added)
    from_cursor.await_records(feed(server, cursor=cursor, type=["player_joined", "player_left"]))
    eventually(lambda: listed(bank, from_cursor)["lag_records"] == 0)


@pytest.mark.parametrize("status", [500, 404, 302, None])
def test_a_retry_is_the_same_delivery_even_from_another_process_with_more_to_send(bank, receivers, status):
    receiver, first = receivers(respond=lambda book: book() and status), bank.app()
    table = first.table("ada")
    eventually(lambda: len(receiver.tries) > 1)
    table.do("open_bank", player="ada")
    first.kill()
    before, second = len(receiver.tries), bank.app()
    eventually(lambda: len(receiver.tries) > before)
    assert len(set(receiver.tries)) == 1
    state = listed(bank, receiver)
    assert (state["state"], str(status or "disconnected") in state["last_error"]) == ("retrying", True)

    receiver.respond = lambda book: book()
    bank.run("webhooks", "resume", receiver.id)
    receiver.await_records(feed(second))


def test_resuming_from_where_it_is_keeps_the_batch_that_may_be_under_way(bank, receivers):
    receiver, server = receivers(), bank.app()
    table = server.table("ada")
    receiver.await_records(table.records())
    accepted, receiver.respond = len(receiver.tries), lambda book: 500
    table.do("open_bank", player="ada")
    eventually(lambda: len(receiver.tries) > accepted)
    table.do("leave", player="ada")
    bank.run("webhooks", "resume", receiver.id, "--cursor", receiver.cursor)
    before = len(receiver.tries)
    eventually(lambda: len(receiver.tries) > before + 1)
    assert len(set(receiver.tries[accepted:])) == 1


def test_retries_begin_within_seconds_and_back_off_to_five_minutes_with_jitter(monkeypatch):
    monkeypatch.undo()
    for failures, longest in (1, 1), (2, 2), (3, 4), (9, 256), (10, 300), (10**4, 300):
        waits = {retry_loop.retry_seconds(Limits(), failures) for _ in range(20)}
        assert (len(waits), 0.8 * longest <= min(waits), max(waits) <= longest) == (20, True, True)
    assert all(60 <= retry_loop.retry_seconds(Limits(), 1, retry_after=60) <= 72 for _ in range(20))
    assert retry_loop.retry_seconds(Limits(), 1, retry_after=float("9" * 400)) == 300


def test_hung_receivers_hold_up_nothing_else_and_their_lag_is_in_the_metrics(bank, receivers):
    hung = [receivers(respond=lambda book: hung[0].closing.wait() and None) for _ in range(3)]
    sound, server = receivers(), bank.app()
    server.table("ada", "bo").play_at_random(10)
    sound.await_records(feed(server))
    eventually(lambda: all(each.tries for each in hung))
    metrics = server.http.get("/metrics").text
    assert f'polish_bank_webhook_lag_records{{webhook="{hung[0].id}"}} {len(sound.records)}.0' in metrics
    assert float(metrics.split(f'lag_seconds{{webhook="{hung[0].id}"}}')[1].split()[0]) > 0
    assert "127.0.0.1" not in metrics


def test_a_receiver_that_does_not_answer_in_time_is_tried_again(bank, receivers):
    receiver = receivers(respond=lambda book: book() if len(receiver.tries) > 1 else receiver.closing.wait() and None)
    receiver.await_records(bank.app(limits=HURRIED | {"webhook_answer": 0.3}).table("ada").records())


def test_a_410_pauses_until_the_operator_resumes_and_a_removed_webhook_gets_no_more(bank, receivers):
    receiver, witness, server = receivers(respond=lambda book: 410), receivers(), bank.app()
    table = server.table("ada")
    eventually(lambda: listed(bank, receiver)["state"] == "paused")
    assert f'polish_bank_webhook_paused{{webhook="{receiver.id}"}} 1.0' in server.http.get("/metrics").text
    assert len(receiver.tries) == 1
    receiver.respond = lambda book: book()
    bank.run("webhooks", "resume", receiver.id)
    receiver.await_records(before := table.records())

    bank.run("webhooks", "remove", receiver.id)
    table.play_at_random(5)
    witness.await_records(table.records())
    assert receiver.records == before


def test_after_a_restore_nothing_is_sent_until_the_operator_says_from_where(bank, receivers):
    receiver, server = receivers(), bank.app()
    table = server.table("ada")
    receiver.await_records(kept := table.records())
    dump = bank.dump()
    table.do("leave", player="ada")
    receiver.await_records(table.records())
    server.kill()
    bank.restore(dump)
    restored_end = bank.run("recover").stdout.partition("from this one: ")[2].split()[0]
    assert listed(bank, receiver)["state"] == "paused"
    assert "restored" in bank.run("webhooks", "resume", receiver.id, "--cursor", receiver.cursor, status=2).stderr

    table = table.via(bank.app())
    table.do("leave", player="ada")
    bank.run("webhooks", "resume", receiver.id)
    eventually(lambda: receiver.refused)
    receiver.records, receiver.cursor = kept, restored_end
    bank.run("webhooks", "resume", receiver.id, "--cursor", restored_end)
    receiver.await_records(table.records())
    receiver.assert_retries_were_the_same()


def test_the_secret_outlives_a_rotation_is_not_stored_and_does_not_follow_an_edited_url(bank, receivers):
    receiver = receivers()
    bank.run("secrets", "rotate")
    server = bank.app()
    table = server.table("ada")
    receiver.await_records(table.records())
    assert receiver.secret.removeprefix("whsec_").encode() not in bank.dump()

    server.kill()
    bank.sql("UPDATE webhooks SET url = url || '/edited'")
    table.via(bank.app()).do("open_bank", player="ada")
    eventually(lambda: receiver.forged)


def test_a_process_that_lacks_the_secret_leaves_the_webhook_to_one_that_has_it(bank, receivers, tmp_path):
    old_file = shutil.copy(bank.secrets_file, tmp_path / "old.json")
    lacking = bank.serve(secrets_file=old_file)
    older = receivers()
    bank.run("secrets", "rotate")
    newer, table = receivers(), lacking.table("ada")
    bank.run("webhooks", "resume", older.id)  # so that it has looked at the leases since
    older.await_records(table.records())
    assert bank.sql("SELECT lease FROM webhooks WHERE id = %s", newer.id) == [(None,)]
    bank.app()
    newer.await_records(table.records())


def test_a_webhook_whose_secrets_are_lost_says_so(bank, receivers):
    receiver = receivers()
    bank.secrets_file.unlink()
    bank.run("secrets", "adopt", "--yes")
    assert "secrets that sign it are lost" in listed(bank, receiver)["last_error"]


def test_the_service_role_delivers_but_cannot_redirect_and_the_reader_sees_no_url(bank, receivers):
    service, reader = (f"{name}_{uuid.uuid4().hex[:8]}" for name in ("service", "reader"))
    bank.sql(f"CREATE ROLE {service} LOGIN; CREATE ROLE {reader} LOGIN")
    bank.run("migrate", "--service-role", service, "--reader-role", reader)
    receiver, url_of = receivers(), lambda role: bank.url.replace("//polish_bank@", f"//{role}@")
    receiver.await_records(bank.serve(database_url=url_of(service)).table("ada").records())
    assert bank.sql("SELECT has_column_privilege(%s, 'webhooks', 'url', 'UPDATE')", service) == [(False,)]
    assert "permission denied" in bank.run("webhooks", "list", status=2, database_url=url_of(reader)).stderr
    assert "Paused 1 webhook." in bank.run("recover", database_url=url_of(service)).stdout


def test_bad_input_adds_nothing_and_a_password_is_never_shown(bank):
    url = "http://127.0.0.1:1/hook"
    for arguments, cause in [
        (["add", "127.0.0.1:9000"], "starts with https://"),
        (["add", "http://127.0.0.1:99999/"], "starts with https://"),
        (["add", url, "--type", "player-left"], "player_left"),
        (["add", url, "--cursor", "nonsense"], "cursor"),
        (["add", url, "--cursor", ""], "is empty"),
        (["add", url, "--cursor", "", "--from-start"], "not both"),
        (["resume", "łódź"], "No webhook has that id"),
        (["remove", "none"], "No webhook has that id"),
    ]:
        assert cause in bank.run("webhooks", *arguments, status=2).stderr
    assert "no webhooks" in bank.run("webhooks", "list").stdout
    bank.run("webhooks", "add", url.replace("//", "//me:hunter2@"))
    bank.run("webhooks", "add", url.replace("//", "//me:has%C5%82o@"))
    bank.app().table()
    eventually(lambda: bank.sql("SELECT 1 FROM webhooks HAVING count(last_error) = 2"))
    shown = bank.run("webhooks", "list").stdout
    assert ("Cannot connect" in shown, "hunter2" in shown) == (True, False)
