import pytest

from servers import dovecot


@pytest.fixture(scope="session")
def server():
    with dovecot() as started:
        yield started


@pytest.fixture
def owner(server):
    with server.new_owner() as new:
        yield new
