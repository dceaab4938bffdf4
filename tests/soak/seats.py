"""The check that no table was opened for a player while another had room for them."""

from tests.soak.clients import SEAT_TERMS


def check_openings(log, requests):
    """`requests` has each table's logged `create_table`, which names the player whom it was opened for."""
    seated = {}
    for record in log:
        table_id, event = record["table_id"], record["event"]
        if event["type"] == "table_created" and event["labels"] == SEAT_TERMS["labels"]:
            player, seats = requests[table_id]["for_player"], event["rules"]["seats"]
            with_room = [id for id, players in seated.items() if len(players) < seats and player not in players]
            assert not with_room, f"{table_id} was opened for {player}, although {with_room} had room"
            seated[table_id] = set()
        elif table_id in seated and event["type"] in ("player_joined", "player_left"):
            seated[table_id] ^= {event["player"]}
