"""Play one bank through to its handover with a generated client, and check the last receipt.

pip install openapi-python-client 'pyjwt[crypto]'
openapi-python-client generate --path ../../openapi/openapi.json --meta none --output-path generated
python play.py http://127.0.0.1:8000 KEY
"""

import sys
from uuid import uuid4

import jwt
from generated import AuthenticatedClient, models
from generated.api.audit import get_jwks
from generated.api.play import buy_chips, create_table, cut, join, open_bank, place_bet, start_round


def accepted(answer: models.Answer | models.Problem | None) -> models.Answer:
    if not isinstance(answer, models.Answer):
        raise SystemExit(f"Not accepted: {answer}")
    return answer


def main(address: str, key: str) -> None:
    client = AuthenticatedClient(address, key)
    rules = models.RequestedRules(deposit=100, unit="example")
    table = accepted(create_table.sync(client=client, body=models.CreateTable(rules))).table

    def send(operation: object, body: object) -> models.Answer:
        return accepted(operation.sync(table.id, client=client, body=body, idempotency_key=str(uuid4())))

    send(join, models.Join(player="ada", chips=100))
    send(join, models.Join(player="bo", chips=500))
    send(buy_chips, models.BuyChips(player="bo", chips=10_000))
    answer = send(open_bank, models.OpenBank(player="ada"))

    while not isinstance(last := answer.events[-1].event, models.BankHandedOver):
        table = send(start_round, models.StartRound(player="ada")).table
        largest = next(action.max_ for action in table.actions if action.command == "place_bet")
        send(place_bet, models.PlaceBet(player="bo", round_=table.round_, amount=largest))
        answer = send(cut, models.Cut(player="bo", round_=table.round_, position=17, entropy=str(uuid4())))
        print(f"Round {table.round_}: bo bet {largest}, and the {answer.events[2].event.winner} won.")
    print(f"Handover ({last.reason}): {last.old_banker} takes {last.paid_out}.")

    keys = jwt.PyJWKSet.from_dict(get_jwks.sync(client=client).to_dict())
    signed = jwt.decode(answer.receipt, keys[jwt.get_unverified_header(answer.receipt)["kid"]], ["EdDSA"])
    if signed != {"table_id": str(table.id), "version": answer.table.version, "hash": answer.events[-1].hash_}:
        raise SystemExit("The receipt is for another record.")
    print(f"The receipt for version {signed['version']} is good.")


if __name__ == "__main__":
    main(*sys.argv[1:])
