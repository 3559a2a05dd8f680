"""One account at a mock of each maker's OAuth server. Its refresh tokens work once, and a second
use of one ends the login, as it does at a real server."""

import base64
import json
import secrets
import threading
import time
import urllib.parse

HOSTS = [
    "platform.claude.com",
    "auth.openai.com",
    "chatgpt.com",
    "oauth2.googleapis.com",
    "cloudcode-pa.googleapis.com",
]

CODE = "made-up-code"
EMAIL = "tester@example.com"
ID = "00000000-0000-4000-8000-000000000001"


def jwt(**claims):
    parts = json.dumps({"alg": "RS256"}).encode(), json.dumps(claims).encode()
    parts += (secrets.token_bytes(48),)
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


class Account:
    def __init__(self):
        self.lifetime, self.delay = 3600, 0
        self.access = self.refresh = None
        self.expiry = self.refreshes = self.reuses = 0
        self.issued = []
        self.lock = threading.Lock()

    def issue(self, host):
        self.expiry = time.time() + self.lifetime
        self.access, self.refresh = (
            f"sk-ant-{kind}01-{secrets.token_urlsafe(48)}" for kind in ("oat", "ort")
        )
        reply = {"token_type": "Bearer", "expires_in": self.lifetime}
        reply["scope"] = "user:inference user:profile user:mcp_servers org:create_api_key"
        if host == "auth.openai.com":
            plan = {"chatgpt_account_id": ID, "chatgpt_plan_type": "plus", "chatgpt_user_id": "u"}
            claims = {"email": EMAIL, "exp": int(self.expiry), "https://api.openai.com/auth": plan}
            self.access, reply["id_token"] = jwt(**claims), jwt(**claims)
        reply.update(access_token=self.access, refresh_token=self.refresh)
        self.issued += [value for name, value in reply.items() if name.endswith("_token")]
        return reply

    def grant(self, host, fields):
        time.sleep(self.delay)
        with self.lock:
            if fields["grant_type"] == "authorization_code" and fields["code"] == CODE:
                return self.issue(host)
            if self.refresh and fields.get("refresh_token") == self.refresh:
                self.refreshes += 1
                return self.issue(host)
            if fields.get("refresh_token") in self.issued:
                self.reuses += 1
                self.access = self.refresh = None
            return None

    def accepts(self, token):
        return token == self.access and time.time() < self.expiry

    def secret_parts(self):
        """Of a JWT, only the signature is secret."""
        return [token.split(".")[-1].removeprefix("sk-ant-") for token in self.issued]


class Accounts:
    """For a class that is also a models.Model."""

    def is_turned_away(self):
        """Answers a request that has one of the account's tokens, but not its current one."""
        account, token = self.server.internet.account, self.key.removeprefix("Bearer ")
        if token not in account.issued or account.accepts(token):
            return False
        self.reply({"error": {"type": "authentication_error", "message": "expired"}}, 401)
        return True

    def serve_token(self):
        text = self.body.decode()
        is_json = "json" in self.headers["Content-Type"]
        fields = json.loads(text) if is_json else dict(urllib.parse.parse_qsl(text))
        reply = self.server.internet.account.grant(self.headers["Host"], fields)
        self.reply(reply or {"error": "invalid_grant", "got": fields}, 200 if reply else 400)

    serve_oauth = serve_token

    def serve_tokeninfo(self):
        self.reply({"expires_in": 3600, "scope": "email"})

    def serve_api(self):
        organization = {"uuid": ID, "name": "Tests", "organization_type": "claude_max"}
        self.reply({"account": {"uuid": ID, "email": EMAIL}, "organization": organization})
