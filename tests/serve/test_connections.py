"""The socket, clients that misbehave, and stopping."""

import resource
import signal
import socket
import stat
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from nbcli.serve import server as connections
from servers import wait_until
from serving import HAM, SPAM, reply_to, request, serving
from support import mail, run


def refused(model, *options, expect=1):
    return run("serve", "-m", model, *options, expect=expect, timeout=60).stderr.decode()


def test_only_owner_and_group_can_connect_whatever_the_umask(model, path):
    with serving(model, "--socket", path, umask=0):
        assert stat.S_IMODE(path.stat().st_mode) == 0o660


def test_a_dead_servers_socket_is_taken_over_but_not_a_live_ones(model, path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))
    with serving(model, "--socket", path) as first:
        assert "another server is listening" in refused(model, "--socket", path)
        assert first.is_spam(SPAM)


def test_a_path_that_will_not_do(model, path):
    before = model.read_bytes()
    assert "is not a socket" in refused(model, "--socket", model)
    assert model.read_bytes() == before
    assert "No such file" in refused(model, "--socket", path / "inside")
    assert "too long" in refused(model, "--socket", path.with_name("s" * 200))


@pytest.mark.parametrize(
    "options", [[], ["--listen", "783"], ["--listen", ":783"], ["--listen", "127.0.0.1:65536"]]
)
def test_no_address_is_assumed(model, options):
    assert "HOST:PORT" in refused(model, *options, expect=2)


def test_it_listens_on_its_port_alone(model):
    with serving(model, "--listen", "127.0.0.1:0") as server:
        (only,) = psutil.Process(server.process.pid).net_connections("all")
        assert server.address == f"127.0.0.1:{only.laddr.port}" and server.is_spam(SPAM)
        assert "already in use" in refused(model, "--listen", server.address)
        assert server.send(b"hello\r\n" + bytes(50_000)).startswith(b"SPAMD/1.0 76 ")


def test_clients_at_once_get_what_each_gets_alone(server):
    page = "<style>.a{{color:white}}</style><p class=a>lunch</p><p>{}</p>"
    mails = [mail(page.format("prize " * n), headers="Content-Type: text/html\n") for n in range(9)]
    requests = [request(command, m) for m in mails for command in ("PROCESS", "REPORT")]
    alone = [*map(server.send, requests)]
    with ThreadPoolExecutor(16) as clients:
        assert [*clients.map(server.send, requests * 5)] == alone * 5


def test_more_stuck_clients_than_it_has_files_for_hold_up_nobody(model):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    never_read = request("PROCESS", HAM + b" " * 400_000)
    with serving(model, preexec_fn=few_files) as server, ExitStack() as stuck:
        for said in [b"", b"CHECK SPA", request("CHECK", SPAM)[:-5]] * 30 + [never_read] * 5:
            client = stuck.enter_context(server.connect())
            client.sendall(said)
        client = server.connect()
        client.settimeout(connections.SILENT_SECONDS / 2)
        client.sendall(request("CHECK", SPAM))
        assert b"Spam: True" in reply_to(client) and "cannot be taken" not in server.log()


def test_an_oversized_mail_is_refused_before_it_is_sent(server):
    client = server.connect()
    client.sendall(b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n")
    assert reply_to(client).startswith(b"SPAMD/1.0 65 ")


def test_a_silent_client_is_sent_away(monkeypatch, path):
    monkeypatch.setattr(connections, "SILENT_SECONDS", 0.05)
    client, ours = socket.socketpair()
    connections.Server(None, print)._serve(ours)
    assert reply_to(client).startswith(b"SPAMD/1.0 75 ")


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_stop_finishes_the_mail_in_hand_and_frees_the_path(model, path, stop, code):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with serving(model, "--socket", path, preexec_fn=as_in_a_terminal) as server:
        client, whole = server.connect(), request("PROCESS", SPAM)
        client.sendall(whole[:-5])
        assert server.is_spam(SPAM)
        server.process.send_signal(stop)
        wait_until(lambda: not path.exists(), "the socket to go")
        client.sendall(whole[-5:])
        assert reply_to(client).endswith(SPAM)
        assert server.process.wait(30) == code


def test_a_stop_leaves_a_successors_socket(model, path):
    with serving(model, "--socket", path) as old:
        path.unlink()
        with serving(model, "--socket", path) as new:
            old.process.terminate()
            old.process.wait(30)
            assert new.is_spam(SPAM)


def test_large_mails_share_one_limit_on_disk(monkeypatch):
    monkeypatch.setattr(connections, "DISK_BYTES", 1_500_000)
    large, small = (request("CHECK", zlib.compress(bytes(n)), "Compress: zlib") for n in (10**6, 9))
    replies = []

    def ask(data):
        client, ours = socket.socketpair()
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        server._serve(ours)
        return reply_to(client)

    def answer(asked):
        if asked.size > 9 and not replies:  # others come while this one is in hand
            replies.extend([ask(large), ask(small)])
        return [b"fine"]

    server = connections.Server(answer, print)
    assert ask(large) == ask(large) == replies[1] == b"fine"
    assert replies[0].startswith(b"SPAMD/1.0 75 ") and b"1,500,000 bytes" in replies[0]
