"""A private registry that a project's .npmrc names, in a network namespace with no route out."""

import base64

import api
from internet import API

TOKEN = "made-up-4f1c9a7e0b2d"
LOGIN = base64.b64encode(b"me:made-up-password").decode()
NPMRC = f"""@acme:registry=https://api.test/registry/
//api.test/registry/:_authToken={TOKEN}
@basic:registry=https://other.test/registry/
//other.test/registry/:_auth={LOGIN}
update-notifier=false
"""
INSTALL = "npm install --no-audit --fetch-retries 0"


def test_it_installs_once_it_is_allowed_and_only_it_gets_the_token(built, new_user, internet):
    user = new_user().borrow_images(built).without_proxy()
    user.env["SSL_CERT_FILE"] = str(internet.ca)
    user.write(".npmrc", NPMRC)
    user.write("package.json", "{}")
    internet.registry_logins = {"api.test": f"Bearer {TOKEN}", "other.test": f"Basic {LOGIN}"}
    internet.calls.clear()
    session = user.detach("--allow", "other.test", "--allow", API, "--memory", "1G")
    try:
        session.sh("! curl -sS https://api.test/registry/")
        assert not internet.calls
        user.run("session", "allow", session.id, "api.test")
        seen = session.sh(
            f"""{INSTALL} @acme/a @basic/b >&2; cat node_modules/@*/*/index.js
            npm config set --location project save-exact true; cat .npmrc /etc/npmrc
            key="Authorization: Bearer $(sed -n 's/.*_authToken=//p' .npmrc)"
            curl -sS -H "$key" https://other.test/elsewhere
            curl -sS -H "$key" -X PUT https://api.test/publish"""
        )
        denied = [each for each in session.log() if each.get("verdict") == "deny"]
    finally:
        user.run("session", "stop", session.id)
    assert seen.count(api.PACKAGE_CODE) == 2 and TOKEN not in seen and LOGIN not in seen
    assert "api.test" in str(denied)
    sent = {call.path: call.headers["Authorization"] for call in internet.calls}
    assert sent["/elsewhere"] == sent["/publish"] and sent["/publish"].startswith("Bearer vmctl-")
    kept = (user.project / ".npmrc").read_text()
    assert f"_authToken={TOKEN}\n" in kept and LOGIN in kept and "save-exact=true" in kept
