import pytest


@pytest.fixture
def impatient(monkeypatch):
    """The caller is answered soon, for tests of what happens after that."""
    for module in ("executor", "follow_up"):
        monkeypatch.setattr(f"ambient_bridge.control.execution.{module}.VERIFY_SECONDS", 0.5)
