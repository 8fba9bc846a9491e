"""An authorisation server on loopback, and the Dovecot settings that check tokens with it."""

import base64
import hashlib
import json
import re
import secrets
from urllib.parse import urlencode

import tomli_w

CLIENT_ID = "11111111-2222-3333-4444-555555555555"
CLIENT_SECRET = "the-client-secret"

_DOVECOT = """\
auth_mechanisms = plain xoauth2
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {file}
}}
"""
_INTROSPECTION = """\
introspection_mode = post
introspection_url = http://127.0.0.1:{port}/introspect
username_attribute = email
active_attribute = active
active_value = true
"""


def dovecot_config(directory, introspection_port):
    file = directory / "oauth2.conf"
    file.write_text(_INTROSPECTION.format(port=introspection_port))
    return _DOVECOT.format(file=file)


class Authority:
    """The code flow with PKCE. `user` is whoever sits at the browser, and always consents.

    As Microsoft it replaces the refresh token at each use, and as Google it wants the client
    secret and gives one refresh token, only when asked for offline access.
    """

    def __init__(self, web, introspection, user):
        self.port, self.user = web.port, user
        self.lifetime, self.single_use, self.refusal = 3600, False, None
        self.on_refresh = lambda: None
        """Called when new tokens are made and not yet sent."""
        self.codes, self.access, self.refresh = {}, {}, {}
        self.refreshes, self.secrets = 0, []
        for tenant in ("common", "example.test", "google"):
            web.pages[f"localhost/{tenant}/authorize"] = self._authorize
            web.pages[f"localhost/{tenant}/token"] = self._token
        introspection.pages["127.0.0.1/introspect"] = self._introspect

    def preset(self, file, provider="microsoft", **keys):
        """Point both providers here, and make `provider` the one for Dovecot."""
        tables = {
            name: {
                "authorize_url": f"https://localhost:{self.port}/{tenant}/authorize",
                "token_url": f"https://localhost:{self.port}/{tenant}/token",
                "hosts": [],
            }
            for name, tenant in (("microsoft", "{tenant}"), ("google", "google"))
        }
        tables[provider] |= {"hosts": ["localhost"], **keys}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(tomli_w.dumps(tables))

    def revoke(self):
        self.access.clear()
        self.refresh.clear()

    def _authorize(self, asked):
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        assert re.fullmatch(r"http://(localhost|127\.0\.0\.1):\d+", asked["redirect_uri"])
        answer = {"error": "access_denied", "error_description": self.refusal}
        if asked["client_id"] == CLIENT_ID and not self.refusal:
            answer = {"code": self._issue(self.codes, (self.user, asked))}
        return 302, f"{asked['redirect_uri']}/?{urlencode(answer | {'state': asked['state']})}"

    def _token(self, form):
        google = "mail.google.com" in form["scope"]
        expected = (CLIENT_ID, CLIENT_SECRET if google else None)
        if (form.get("client_id"), form.get("client_secret")) != expected:
            return 401, json.dumps({"error": "invalid_client"})
        user, renewable = self._redeem(form) if "code" in form else self._renew(form, google)
        if user is None:
            reason = f"AADSTS50173: The grant has expired.\r\nTrace ID: {secrets.token_hex()}"
            return 400, json.dumps({"error": "invalid_grant", "error_description": reason})
        reply = {"token_type": "Bearer", "expires_in": self.lifetime, "scope": "as it pleases"}
        reply["access_token"] = self._issue(self.access, user)
        if renewable:
            reply["refresh_token"] = self._issue(self.refresh, user)
        if "refresh_token" in form:
            self.on_refresh()
        return 200, json.dumps(reply)

    def _redeem(self, form):
        user, asked = self.codes.pop(form["code"], (None, {}))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).rstrip(b"=").decode(), form["redirect_uri"]
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return None, False
        return user, "offline_access" in asked["scope"] or asked.get("access_type") == "offline"

    def _renew(self, form, google):
        self.refreshes += 1
        take = self.refresh.pop if self.single_use else self.refresh.get
        return take(form["refresh_token"], None), not google

    def _introspect(self, form):
        user = self.access.get(form.get("token"))
        return 200, json.dumps({"active": user is not None, "email": user or "nobody"})

    def _issue(self, table, value):
        self.secrets.append(secret := secrets.token_urlsafe(600))
        table[secret] = value
        return secret
