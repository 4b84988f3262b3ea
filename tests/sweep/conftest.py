from contextlib import ExitStack
from functools import cache

import pytest

from servers import dovecot
from sweeping import SERVERS, MaildirOwner, Sweeper


@pytest.fixture(scope="session")
def server_for():
    """Starts each kind once, when it is first asked for."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(dovecot(SERVERS[kind])))


@pytest.fixture(params=["modern", "no MOVE or UIDPLUS", "Maildir"])
def owner(request, server_for, tmp_path):
    if request.param == "Maildir":
        yield MaildirOwner(tmp_path / "Maildir")
    else:
        with server_for(request.param).new_owner() as new:
            yield new


@pytest.fixture
def sweep(owner, tmp_path):
    return Sweeper(owner, tmp_path)
