import http.client
import json
import socket

from memex import clock
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def keep(vault, type, content, *, days_ago=0):
    via = {"clipboard": "copied", "note": "edited", "screenshot": "captured"}[type]
    record = Record(type, content, [Sighting(clock.now() - days_ago * clock.DAY, via)])
    return vault.gate.admit([Offer(record)], Arrival.ASKED)[0].id


def connect(api):
    return socket.create_connection(("127.0.0.1", api.base_url.port), timeout=60)


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, json.load(reply)


def raw(api, data):
    """The status and the JSON that these very bytes get."""
    with connect(api) as connection:
        connection.sendall(data)
        return read_reply(connection)
