"""The real msal against a fake of Microsoft's sign-in, whose tokens the test mail servers take."""

import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.endpoint import Endpoint, Reply
from tests.servers.smtp import SmtpServer
from triage.connectors.base import Context
from triage.connectors.mail import Smtp
from triage.connectors.mail.microsoft import Microsoft
from triage.errors import BadInput, ServiceDown
from triage.settings import Settings

FORM = {
    "grant_type": "client_credentials",
    "client_id": "app",
    "client_secret": "s3cret-of-the-app",
    "scope": "https://outlook.office365.com/.default",
}


@pytest.fixture
def entra(monkeypatch):
    def route(request):
        if request.path == "/tenant/v2.0/.well-known/openid-configuration":
            url = f"{server.url}/tenant/oauth2/v2.0"
            return Reply(200, {"authorization_endpoint": url, "token_endpoint": f"{url}/token"})
        if request.path != "/tenant/oauth2/v2.0/token":
            return Reply(400, {"error": "invalid_tenant"})
        form = dict(parse_qsl(request.body.decode()))
        if not FORM.items() <= form.items():
            said = f"AADSTS7000215: {form['client_secret']} is not the secret."
            return Reply(401, {"error": "invalid_client", "error_description": said})
        return Reply(200, {"access_token": PASSWORD, "expires_in": server.lifetime})

    for name in ("TRIAGE_IMAP_PASSWORD", "TRIAGE_SMTP_PASSWORD"):
        monkeypatch.setenv(name, FORM["client_secret"])
    with Endpoint(route, tls=True) as server:
        server.lifetime = 3600
        server.settings = {
            "authority": f"{server.url}/tenant", "client_id": "app", "ca_file": str(server.ca_file)
        }  # fmt: skip
        yield server


def token(entra, home, **changes):
    with closing(Microsoft(Smtp("", **entra.settings | changes), home)) as session:
        return session.token()


def test_both_mail_servers_are_given_the_token(entra, tmp_path):
    with Dovecot() as imap, SmtpServer("starttls", PASSWORD) as smtp:
        trusted = tmp_path / "trusted.pem"
        trusted.write_text("".join(Path(one.ca_file).read_text() for one in (entra, imap, smtp)))
        for server in (imap, smtp):
            section = server.settings(**entra.settings | {"ca_file": str(trusted)})
            section.connect(Context(tmp_path, Settings(), print)).check()
    assert [request.method for request in entra.requests].count("POST") == 2


@pytest.mark.parametrize(("lifetime", "sign_ins"), [(3600, 1), (30, 2)])
def test_a_token_is_kept_between_commands_until_near_its_end(entra, tmp_path, lifetime, sign_ins):
    entra.lifetime = lifetime
    assert token(entra, tmp_path) == token(entra, tmp_path) == PASSWORD
    assert [request.method for request in entra.requests].count("POST") == sign_ins


def test_failures_name_their_cause(entra, tmp_path, monkeypatch):
    with pytest.raises(ServiceDown, match="Check the tenant"):
        token(entra, tmp_path, authority=f"{entra.url}/other")
    monkeypatch.setenv("TRIAGE_SMTP_PASSWORD", "wrong-s3cret")
    with pytest.raises(ServiceDown, match=r"AADSTS7000215: \*\*\* is not"):
        token(entra, tmp_path)
    with pytest.raises(BadInput, match="needs user, client_id and an https:// authority"):
        Smtp("", user="support", client_id="app").check_against(Settings())
    monkeypatch.setitem(sys.modules, "msal", None)
    with pytest.raises(BadInput, match=r"support-triage\[microsoft\]"):
        token(entra, tmp_path)
