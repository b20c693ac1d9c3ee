import socket
from types import SimpleNamespace

import pytest


@pytest.fixture
def hub_down():
    """A hub's address on loopback at which nothing listens."""
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        yield SimpleNamespace(url=f"http://127.0.0.1:{unanswered.getsockname()[1]}", token="a-token-for-no-hub")
