import pytest

from darter.hil import client


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits on a board that is never going to answer."""
    monkeypatch.setattr(client, "PATIENCE_S", 0.3)
    monkeypatch.setattr(client, "_FIRST_RETRY_S", 0.001)
