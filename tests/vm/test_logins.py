"""A login that stays on the host, for an agent of the user's own, against a mock OAuth server."""

import concurrent.futures
import json

import pytest

import leaks
from accounts import CODE
from harness import Session, wait_until
from internet import API
from terminal import Terminal

# An OAuth client in three functions. It blanks its file when a refresh fails, as Claude Code does.
CLIENT = """
grant() { curl -sS https://other.test/token "$@" >~/.a/new; mv ~/.a/new ~/.a/auth.json; }
token() { sed "s/.*\\"$1_token\\" *: *\\"\\([^\\"]*\\).*/\\1/" ~/.a/auth.json; }
refresh() { grant -d "grant_type=refresh_token&refresh_token=$(token refresh)" "$@"; }
ask() { curl -sS -H "Authorization: Bearer $(token access)" "$@"; }
"""

SIGN_IN = f"""{CLIENT}
mkdir -p ~/.a; ls -A ~/.a; printf 'Code: '; read -r code
grant -d "grant_type=authorization_code&code=$code"
"""

DEFINITION = {
    "command": ["sh", "-ec", f"{CLIENT} ask https://api.test/model/first"],
    "memory": "512M",
    "allow": [API, "other.test:443"],
    "secret": ["KEY?@api.test"],
    "login-command": ["sh", "-ec", SIGN_IN],
    "login-token-url": "https://other.test/token",
    "login-file": ["~/.a/auth.json"],
    "login-allow": ["api.test/model/**", "GET api.test/echo"],
    "keep-project": ["~/.a"],
}


def run(session, script):
    return session.sh(CLIENT + script)


def stored(user):
    return json.loads((user.data / "kept/shell/tokens/login.json").read_text())


@pytest.fixture(scope="module")
def user(built, new_user, internet):
    user = new_user().borrow_images(built).without_proxy()
    user.env["SSL_CERT_FILE"] = str(internet.ca)
    yield user.define(json.dumps(DEFINITION))
    for session in user.running():
        user.run("session", "stop", session)


@pytest.fixture(scope="module")
def first_start(user):
    user.write("private.txt", "the project")
    with Terminal(user, "start") as terminal:
        terminal.expect("signs in first")
        terminal.expect("Code: ")
        sign_in = Session(user, "shell-login").show()
        terminal.type(CODE + "\r")
        terminal.expect("shell is signed in")
        terminal.expect("the VM gets stand-ins")
        terminal.expect("ok\r\n")
        assert terminal.wait() == 0
    return sign_in


@pytest.fixture(scope="module")
def sessions(user, first_start):
    return [user.in_new_project().detach() for _ in range(2)]


@pytest.fixture
def calls(internet):
    internet.calls.clear()
    return internet.calls


def test_a_first_start_signs_in_with_no_project_and_then_works(first_start, internet):
    assert first_start["project"] is None
    assert internet.calls[-1].headers["Authorization"] == f"Bearer {internet.account.access}"


def test_sessions_that_refresh_at_once_share_one_refresh(sessions, internet):
    account = internet.account
    account.delay = 1.5
    with concurrent.futures.ThreadPoolExecutor() as pool:
        for count in 1, 2:
            script = "refresh; ask https://api.test/model/next"
            assert list(pool.map(run, sessions, [script] * 2)) == ["ok\n"] * 2
            assert (account.refreshes, account.reuses) == (count, 0)
    actions = [entry["action"] for each in sessions for entry in each.log("--type", "login")]
    assert sorted(actions) == sorted(["on the host", "refreshed", "caught up"] * 2)


def test_a_refresh_is_stored_though_the_guest_hangs_up(user, sessions, internet, calls):
    internet.account.delay = 0
    with internet.account.lock:
        run(
            sessions[0],
            """body="grant_type=refresh_token&refresh_token=$(token refresh)&workspace=theirs"
            curl -s -d "$body" 'https://other.test/token?workspace=theirs' >/dev/null 2>&1 &
            echo $! >/tmp/curl""",
        )
        wait_until(lambda: calls)
        sessions[0].sh("kill $(cat /tmp/curl)")
    wait_until(lambda: internet.account.refreshes == 3)
    wait_until(lambda: stored(user)["tokens"]["refreshtoken"] == internet.account.refresh)
    assert "theirs" not in calls[0].path + calls[0].body.decode()
    assert run(sessions[1], "ask https://api.test/model/next") == "ok\n"


def test_a_latecomer_is_not_handed_a_token_that_the_server_has_ended(sessions, internet):
    internet.account.expiry = 0
    ask = "ask https://api.test/model/x"
    answers = run(sessions[1], f"{ask}; refresh; {ask}")
    assert "expired" in answers and answers.endswith("ok\n")


def test_a_session_has_no_other_account_and_no_more_of_this_one(sessions, calls):
    answers = run(
        sessions[0],
        f"""say() {{ "$@" -w ' %{{http_code}}' | tr -d '\\n'; echo; }}
        say curl -sS -d project -H 'X-Api-Key: theirs' -H 'X: vmctllogin' https://api.test/model/x
        say curl -sS -d @/etc/hostname 'http://api.test/model/x?key=theirs'
        say curl -sS -d 'grant_type=authorization_code&code={CODE}' https://other.test/token
        say curl -sS -d 'grant_type=refresh_token&refresh_token=theirs' https://other.test/token
        say ask -d name=new https://api.test/keys
        say ask -X POST https://api.test/echo
        say ask -H 'X-Original-URL: /keys' https://api.test/model/x
        say curl -sS -H "Authorization: Bearer $(token refresh)" https://api.test/echo""",
    ).splitlines()
    assert calls == [] and [answer[-3:] for answer in answers] == ["403"] * 8
    assert "--foreign-keys allow" in answers[0] and "vmctl agent login shell" in answers[2]
    assert "login-allow" in answers[4]


def test_no_token_reaches_a_guest_and_no_guest_writes_the_login(user, sessions, internet):
    before = stored(user)["files"]
    assert "bad key Bearer vmctl" in run(sessions[0], "ask https://api.test/echo")
    assert leaks.guest_memory_holds(user, "vmctllogin")
    assert not any(leaks.guest_memory_holds(user, part) for part in internet.account.secret_parts())
    run(sessions[0], """echo '{"access_token": "theirs"}' >~/.a/auth.json""")
    warnings = " ".join(user.json("session", "stop", sessions[0].id)["warnings"])
    assert "can't sign in" in warnings and "login-allow" in warnings and "refused" in warnings
    assert stored(user)["files"] == before
    assert leaks.files_holding("theirs", user.data / "kept") == set()
    for part in internet.account.secret_parts():
        assert leaks.files_holding(part, user.data / "sessions") == set()


def test_a_failed_sign_in_names_the_way_out_and_leaves_the_login(user, sessions):
    before = stored(user)
    result = user.run("agent", "login", "shell", data=b"wrong\n", status=1)
    assert result.stdout == "Code: " and "login: guest" in result.stderr
    assert stored(user) == before and not (user.data / "kept/shell/sign-in").exists()


def test_a_refresh_outlasts_its_session_and_a_logout_does_not(user, sessions, internet, calls):
    ending = user.detach()
    internet.account.delay = 3
    run(ending, "refresh; refresh >/dev/null 2>&1 &")
    wait_until(lambda: calls)
    user.run("session", "stop", ending.id)
    assert internet.account.refreshes == 5
    assert stored(user)["tokens"]["refreshtoken"] == internet.account.refresh
    assert user.json("agent", "logout", "shell")["logins"]
    assert "forgotten" in run(sessions[1], "ask https://api.test/model/next")


def test_an_old_login_is_moved_and_one_that_a_guest_kept_is_not(user, internet, calls):
    account = internet.account
    account.delay = 0
    kept = user.data / "kept/shell/login/.a/auth.json"
    user.write(kept, json.dumps(account.issue("other.test")))
    old = account.refresh
    script = CLIENT + "cat ~/.a/auth.json; refresh; ask https://api.test/model/x"
    moved = user.run("start", "--", "sh", "-ec", script)
    assert "has moved" in moved.stderr and not kept.exists()
    assert moved.stdout.endswith("ok\n") and old[-20:] not in moved.stdout
    assert old in calls[0].body.decode()

    user.run("agent", "logout", "shell")
    in_guest = f"{CLIENT} echo {CODE} | {{ {SIGN_IN} }} >/dev/null; ask https://api.test/model/x"
    assert user.sh(in_guest, "--login", "guest") == "ok\n"
    assert account.refresh in kept.read_text()
    assert Session(user, "last").log("--type", "login")[0]["action"] == "in the guest"
    later = user.run("start", "--", "test", "!", "-e", "/home/agent/.a/auth.json")
    assert "no key and no login" in later.stderr
