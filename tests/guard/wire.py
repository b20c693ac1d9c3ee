"""The guard's commands, spoken by a test in place of a bridge."""

import uuid
from contextlib import contextmanager

ANSWER, CALL, INFO, SUBSCRIBE = (f"ambient_bridge/{name}" for name in ("answer", "call", "info", "subscribe"))


def call_fields(service, data, bridge="nobody", **rest):
    """The fields of `CALL`. Without `denied` or `openings`, nothing is refused when no bridge answers."""
    domain, name = service.split(".")
    marking = {"bridge": bridge, "sender": "first", "tag": "tag", "denied": [], "openings": [], "guarded": []}
    return marking | {"domain": domain, "service": name, "service_data": data} | rest


class FakeBridge:
    def __init__(self, socket, name, sender):
        self.socket, self.name = socket, name
        socket.command(SUBSCRIBE, bridge=name, sender=sender)

    def start(self, script, **lists):
        """Start a script in a marked context, without waiting for its steps."""
        self.socket.command(CALL, **call_fields("script.turn_on", {"entity_id": script}, self.name, **lists))

    def question(self):
        return self.socket.event(10)

    def answer(self, question, answer):
        """Answer, and tell whether that counted."""
        return self.socket.command(ANSWER, question=question["question"], answer=answer)

    def unread(self):
        self.socket.command("ping")
        return self.socket.events


@contextmanager
def fake_bridge(hub, name=None, sender="first"):
    """A new name each time, since the guard keeps refusals for a bridge that has gone."""
    with hub.socket() as socket:
        yield FakeBridge(socket, name or uuid.uuid4().hex, sender)


@contextmanager
def new_in_log(hub):
    """Give a function that returns what the hub has logged since the block began."""
    with (hub.folder / "hub.log").open(encoding="utf-8") as log:
        log.read()
        yield log.read
