"""Keys that never enter the VM, against servers in a network namespace with no route out."""

import base64
import hashlib
import select

import pytest

import leaks
from harness import CHECKOUT, Session
from internet import API, IMPOSTOR

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
SHORT = "hunter2-hunter2"
TOKEN = "npm_made_up_0123456789abcdef"
CURL = 'curl -sS --max-time 100 -H "X-Key: $KEY"'


@pytest.fixture(scope="module")
def user(built, new_user, internet):
    user = new_user().borrow_images(built).without_proxy()
    user.env["SSL_CERT_FILE"] = str(internet.ca)
    return user


@pytest.fixture(scope="module")
def keyed(user):
    user.run("secret", "set", "SHORT", data=SHORT.encode() + b"\r\n")
    user.write("../home/.npmrc", f"registry=https://other.test/\n//other.test/:_authToken={TOKEN}")
    user.write(
        "../home/.gitconfig",
        '[user]\nname = Zoë \\"Z\\"\nemail = z@example.com\nsigningkey = 1\n[alias]\nx = !true\n',
    )
    flags = f"""--secret KEY@api.test,{IMPOSTOR},host.internal:11434 --secret SHORT@api.test
        --secret MISSING?@api.test --allow {API} --allow api.example.com --allow @npm
        --allow other.test --pcap {user.project}/frames.pcap --memory 1G
        --detach -- sleep infinity"""
    start = user.run("start", *flags.split(), env={"KEY": KEY + "\n"})
    session = Session(user, start.stdout.strip())
    session.notices = start.stderr
    session.stand_in = session.sh("printf %s $KEY")
    yield session
    user.run("session", "stop", session.id)


@pytest.fixture
def calls(internet):
    internet.calls.clear()
    return internet.calls


def test_the_start_names_each_source_and_the_guest_gets_a_stand_in(keyed):
    assert "KEY comes from your $KEY, and goes only to api.test," in keyed.notices
    assert f"SHORT comes from {keyed.user.data}/secrets/SHORT.json" in keyed.notices
    assert f"npm mirror's login comes from {keyed.user.home}/.npmrc" in keyed.notices
    assert len(keyed.stand_in) == len(KEY) and keyed.stand_in != KEY
    assert keyed.sh("echo ${MISSING-unset}") == "unset\n"
    assert {"KEY", "SHORT"} < {entry["name"] for entry in keyed.log("--type", "secret")}


def test_git_knows_the_users_name_and_no_key_or_command(keyed):
    listed = keyed.sh("git config --global --list | grep -v 'lfs\\.'")
    assert listed == 'user.name=Zoë "Z"\nuser.email=z@example.com\n'


def test_every_kind_of_client_trusts_the_session_and_sends_the_real_key(keyed, calls):
    keyed.sh(
        f"""
        {CURL} https://api.test/curl
        {CURL} http://host.internal:11434/local
        node -e 'fetch("https://api.test/node", {{headers: {{"x-key": process.env.KEY}}}})'
        python3 -c 'import os, urllib.request as r
r.urlopen(r.Request("https://api.test/python", headers={{"X-Key": os.environ["KEY"]}}))'
        """
    )
    assert {call.path: call.headers["X-Key"] for call in calls} == dict.fromkeys(
        ["/curl", "/local", "/node", "/python"], KEY
    )


def test_sudo_logins_and_services_know_where_the_certificates_are(keyed):
    check = 'grep -qaF "vmctl session CA" "${JAVA_TOOL_OPTIONS#*=}" && test -s $NODE_EXTRA_CA_CERTS'
    for way in "sh", "sudo sh", "sudo su - agent", "sudo systemd-run --quiet --wait --pipe sh":
        keyed.sh(f"echo '{check}' | {way}")


def test_the_users_own_variables_are_added_to(keyed):
    own = "/usr/share/ca-certificates/mozilla/ISRG_Root_X1.crt"
    flags = f"""--env JAVA_TOOL_OPTIONS=-Xmx1g --env CURL_CA_BUNDLE={own}
        --env DENO_CERT=/etc/sudoers.d/vmctl -- sh -ec""".split()
    script = f"""{CURL} https://api.test/; head -c $(wc -c <{own}) $CURL_CA_BUNDLE | cmp - {own}
        echo ${{JAVA_TOOL_OPTIONS##*/}} $DENO_CERT"""
    said = keyed.user.run("session", "exec", keyed.id, *flags, script).stdout
    # What only root can read is not copied.
    assert said == "ok\ncacerts -Xmx1g /etc/sudoers.d/vmctl\n"


def test_javas_store_is_sound_and_has_as_many_certificates_as_the_bundle(keyed):
    count, encoded = keyed.sh(
        "grep -c BEGIN $SSL_CERT_FILE; base64 -w0 /run/vmctl/trust/cacerts"
    ).split()
    store = base64.b64decode(encoded)
    salt = "changeit".encode("utf-16-be") + b"Mighty Aphrodite"
    assert hashlib.sha1(salt + store[:-20]).digest() == store[-20:]
    assert int.from_bytes(store[8:12], "big") == store.count(b"\0\5X.509") == int(count)


def test_an_echo_of_the_key_comes_back_as_the_stand_in(keyed):
    text = keyed.sh(f"{CURL} -i --compressed https://api.test/echo https://api.test/drip")
    assert KEY[:8] not in text and text.count(keyed.stand_in) == 3


def test_events_arrive_one_by_one(keyed, internet):
    command = ["sh", "-c", f"{CURL} -N https://api.test/events"]
    curl = keyed.user.spawn("session", "exec", keyed.id, "--", *command, bufsize=0)
    for number in range(3):
        internet.next_event.release()
        assert select.select([curl.stdout], [], [], 100)[0]
        assert curl.stdout.readline() + curl.stdout.readline() == b"data: %d\n\n" % number
    assert keyed.user.finish(curl).returncode == 0


def test_a_mirrors_login_serves_for_reading_only(keyed, calls):
    keyed.sh(
        """npm ping --no-update-notifier --fetch-retries 0 || true
        token=$(sed -n 's/.*_authToken=//p' /etc/npmrc)
        curl -sS -X PUT -H "Authorization: Bearer $token" https://other.test/package"""
    )
    sent = {call.method: call.headers["Authorization"] for call in calls}
    assert sent["GET"] == f"Bearer {TOKEN}" and sent["PUT"].startswith("Bearer vmctl")


def test_requests_are_logged_and_another_credential_is_refused(keyed, calls):
    keyed.sh(f"{CURL} https://api.test/echo/own?query")
    reply = keyed.sh(f"{CURL} -d x -H 'Authorization: Bearer theirs' https://api.test/foreign")
    assert "the header Authorization holds a credential that is not" in reply
    assert [call.path for call in calls] == ["/echo/own?query"]
    own, foreign = keyed.log("--type", "http")[-2:]
    assert [own[key] for key in ("host", "method", "path", "status", "secrets", "flag")] == [
        "api.test",
        "GET",
        "/echo/own",
        401,
        ["KEY"],
        None,
    ]
    assert (foreign["method"], foreign["status"]) == ("POST", 403)
    assert "Authorization" in foreign["flag"] and "theirs" not in str(foreign)


def test_a_stand_in_in_a_query_is_explained_at_once(keyed):
    keyed.sh('curl -sS "https://api.test/x?token=$KEY"')
    reasons = [each["reason"] for each in keyed.show()["failures"]]
    assert any("KEY was in the request's query" in reason for reason in reasons)


def test_after_all_that_the_key_is_nowhere(keyed):
    user = keyed.user
    keyed.sh(f"{CURL} https://api.test/echo >~/echo; cat /proc/*/environ >~/all || true; sync")
    assert leaks.guest_memory_holds(user, keyed.stand_in)
    for key in (KEY, SHORT, TOKEN):
        assert not leaks.guest_memory_holds(user, key)
        assert leaks.processes_showing(user, key) == set()
    assert "Authorization" in user.json("session", "stop", keyed.id)["warnings"][0]
    places = user.data / "sessions", user.project
    assert {"disk.qcow2", "frames.pcap"} <= leaks.files_holding(keyed.stand_in, *places)
    for key in (KEY, SHORT, TOKEN):
        assert leaks.files_holding(key, *places) == set()


def test_the_local_model_example_works(user, calls):
    user.define((CHECKOUT / "examples/local-model.yaml").read_text())
    result = user.run("start", "--env", f"LOCAL_API_KEY={KEY}", data=b"hello")
    assert result.stdout == "You said: hello\n"
    assert calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "LOCAL_API_KEY comes from the session's variables" in result.stderr
    assert user.run("start", data=b"no key").stdout == "You said: no key\n"


def test_another_credential_can_be_allowed_and_is_still_flagged(user, calls):
    flags = "--secret", "MISSING?@api.test", "--allow", API, "--foreign-keys", "allow"
    curl = "curl", "-sS", "-b", "a=b", "https://api.test/x?key=theirs"
    result = user.run("start", *flags, "--", *curl)
    assert calls[0].headers["Cookie"] == "a=b" and "carried another credential" in result.stderr
