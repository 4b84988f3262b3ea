import json
import os
import pty
import shlex
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from nbcli.errors import InputError
from nbcli.sources.imap.login import logged_in
from nbcli.sources.imap.url import Login
from servers import HOST, PASSWORD, dovecot, free_ports
from support import NBCLI, mail, run


def tokens(url, env, *options, expect=0):
    """All that the command prints. It has no terminal to ask at, as under cron."""
    done = run("tokens", url, *options, env=env, expect=expect, start_new_session=True)
    return (done.stdout + done.stderr).decode()


def without(env, name):
    return {key: value for key, value in env.items() if key != name}


@pytest.fixture(autouse=True)
def one_mail(owner):
    owner.receive(mail("marmalade"))


def test_imap_upgrades_with_starttls(owner, server):
    assert "marmalade" in tokens(f"imap://{owner.user}@{HOST}:{server.plain_port}", owner.env)
    logins = [line for line in (server.folder / "log").open() if f"user=<{owner.user}>, m" in line]
    assert len(logins) == 2 and all(", TLS," in line for line in logins)


def test_without_starttls_no_password_is_sent(owner):
    with dovecot("ssl = no") as bare:
        said = tokens(f"imap://me@{HOST}:{bare.plain_port}", owner.env, expect=1)
        assert "offers no STARTTLS" in said and "user=<me>" not in (bare.folder / "log").read_text()


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_a_certificate_must_be_trusted_and_name_the_host(owner, server, scheme):
    port = server.tls_port if scheme == "imaps" else server.plain_port
    # 127.1 is the same address, by a name that the certificate lacks.
    for host, env in ((HOST, without(owner.env, "SSL_CERT_FILE")), ("127.1", owner.env)):
        said = tokens(f"{scheme}://stranger@{host}:{port}", env, expect=1)
        assert "certificate is not trusted" in said
    assert "stranger" not in (server.folder / "log").read_text()


def test_a_wrong_port_says_so(owner, server):
    assert "TLS failed" in tokens(f"imaps://me@{HOST}:{server.plain_port}", owner.env, expect=1)


def test_a_secret_is_never_shown(owner):
    for url, env, options, cause in (
        (owner.url, {"NBCLI_PASSWORD": "hunter2"}, (), "refused the password"),
        (owner.url, {"NBCLI_PASSWORD": "hunter2\r\nA1 NOOP"}, (), "cannot be sent"),
        (owner.url, {"NBCLI_PASSWORD": ""}, (), "needs a password"),
        (owner.url, {}, ("--password-command", "echo hunter2; exit 3"), "exit code 3"),
        (owner.url, {"NBCLI_AUTH": "oauth2"}, (), "takes no OAuth2 token"),
        (owner.url.replace(f"@{HOST}", f":hunter2@{HOST}"), {}, (), "takes no password"),
    ):
        said = tokens(url, owner.env | env, *options, expect=1)
        assert cause in said and "hunter2" not in said


def test_the_command_is_run_once_for_an_account_and_its_first_line_counts(owner, tmp_path):
    command = f"echo $NBCLI_USER $NBCLI_HOST >>{tmp_path}/asked; "
    command += f"printf '%s\\r\\nnotes\\n' {shlex.quote(PASSWORD)}"
    env = owner.env | {"NBCLI_PASSWORD": "outranked"}
    assert "marmalade" in tokens(
        owner.url, env, f"{owner.url}/INBOX", "--password-command", command
    )
    assert (tmp_path / "asked").read_text() == f"{owner.user} {HOST}\n"


def test_a_terminal_is_asked_without_echo(owner):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [NBCLI, "tokens", owner.url],
        env=without(owner.env, "NBCLI_PASSWORD"),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: os.login_tty(os.dup(terminal)),
    ):
        shown = os.read(keyboard, 1000)
        os.write(keyboard, f"{PASSWORD}\n".encode())
        while b"marmalade" not in shown and b"nbcli:" not in shown:
            shown += os.read(keyboard, 1000)
    os.close(keyboard)
    os.close(terminal)
    assert b"Password for" in shown and b"marmalade" in shown and PASSWORD.encode() not in shown


def test_a_server_with_only_the_login_command(monkeypatch):
    monkeypatch.setattr(IMAPClient, "has_capability", lambda client, name: False)
    with dovecot(files={"passwords": 'anyone:{PLAIN}a "b" \\c\n'}) as old:
        monkeypatch.setenv("SSL_CERT_FILE", str(old.certificate))
        login = Login("imaps", "me", HOST, old.tls_port)
        with logged_in(login, """printf %s 'a "b" \\c'""") as client:
            assert client.folder_exists("INBOX")
        with pytest.raises(InputError, match="cannot be sent"), logged_in(login, "echo ä"):
            pass


def test_login_follows_a_plain_that_is_offered_and_refused(monkeypatch):
    def refuse(*_):
        raise LoginError("not that way")

    monkeypatch.setattr(IMAPClient, "plain_login", refuse)
    with dovecot(files={"passwords": "anyone:{PLAIN}plain\n"}) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        with logged_in(Login("imaps", "me", HOST, server.tls_port), "echo plain") as client:
            assert client.folder_exists("INBOX")


class Issuer(BaseHTTPRequestHandler):
    """Tells Dovecot whose a token is."""

    def do_GET(self):
        valid = self.path.endswith("=fresh-token")
        body = json.dumps({"email": "me@example.org"} if valid else {"error": "expired"}).encode()
        self.send_response(200 if valid else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize("mechanism", ["xoauth2", "oauthbearer"])
def test_an_oauth2_token_logs_in(owner, mechanism):
    (port,) = free_ports(1)
    passdb = "passdb {\ndriver = oauth2\nargs = {folder}/oauth2.conf\n}"
    files = {"oauth2.conf": f"tokeninfo_url = http://{HOST}:{port}/?token=\n"}
    with (
        HTTPServer((HOST, port), Issuer) as issuer,
        dovecot(f"auth_mechanisms = plain {mechanism}\n{passdb}", files) as server,
    ):
        threading.Thread(target=issuer.serve_forever, daemon=True).start()
        url = f"imaps://me@example.org@{HOST}:{server.tls_port}"
        env = owner.env | {"SSL_CERT_FILE": str(server.certificate)}
        env |= {"NBCLI_PASSWORD": "fresh-token", "NBCLI_AUTH": "oauth2"}
        tokens(url, env)
        assert f"method={mechanism.upper()}" in (server.folder / "log").read_text()
        said = tokens(url, env | {"NBCLI_PASSWORD": "stale-token"}, expect=1)
        assert "refused the token" in said and "stale-token" not in said
        wrong = without(env, "NBCLI_AUTH") | {"NBCLI_PASSWORD": "other-token"}
        assert "NBCLI_AUTH=oauth2" in tokens(url, wrong, expect=1)
        issuer.shutdown()
