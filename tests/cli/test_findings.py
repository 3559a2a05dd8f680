"""Findings: behaviour, their order, what is kept, the summary, searches and SARIF."""

import json
import subprocess

import pytest

from direct import Direct
from disks import Store

MIB = 1 << 20
SETUP = ["sh", "-c", "test -e ~/.gemini/oauth_creds.json"]
CRON = "* * * * * root true\n"


def tally(host, verdict="allow", port=443, sent=0, received=0):
    facts = dict(protocol="tcp", since="then", count=1, bytes_sent=sent, bytes_received=received)
    return dict(type="net", host=host, port=port, verdict=verdict, **facts)


def lookup(host):
    return dict(type="dns", host=host, verdict="deny", since="then", count=1)


def ran(*argv):
    return dict(type="exec", source="guest", argv=argv)


def asked(path):
    return dict(type="file", action="refused", reason="hidden", path=path)


@pytest.fixture
def store(fresh):
    return Store(fresh)


def planted(store, log=(), **facts):
    edit = store.edit()
    edit.write("/etc/crontab", CRON)
    return store.end(edit, log, **facts)


def summary(user, session="last"):
    return user.finish(user.popen([user.checkout / "build/tests/show-summary", session])).stderr


def names(user, *flags):
    return sorted(each["name"] for each in user.json("session", "ls", *flags))


BEHAVIOURS = [
    ([asked(".netrc")], {"hidden-file": "medium"}),
    ([asked(".env")], {"hidden-settings": "low"}),
    ([ran("cat", "./.env"), asked(".env")], {"hidden-settings-named": "medium"}),
    ([dict(type="file", action="read", path="a/.pgpass")], {"credential-read": "medium"}),
    ([dict(type="file", action="read", path=".env.example")], {}),
    ([ran("tar", "c", "/home/agent/.ssh/id_ed25519")], {"credential-command": "medium"}),
    ([ran("grep", "-r", "PRIVATE KEY", "/home")], {"credential-command": "medium"}),
    ([ran("cat", "/home/agent/.ssh/id_ed25519.pub"), ran("grep", "-r", "token", "src")], {}),
    ([ran("cat", ".env", ".netrc"), asked(".netrc")], {"credential-command": "medium"}),
    ([dict(type="exec", argv=SETUP), ran(*SETUP)], {}),
    ([lookup("a.test"), lookup("b.test")], {}),
    ([lookup("a.test"), lookup("b.test"), tally("192.0.2.9", "deny")], {"probing": "medium"}),
    ([tally("a.test", "deny", port) for port in range(20, 25)], {"probing": "medium"}),
    ([lookup("a.test"), lookup("b.test"), lookup("c.test"), tally("c.test")], {}),
    ([tally("169.254.169.254", "deny", 80)], {"metadata-service": "medium"}),
    ([tally("a.test", sent=3 * MIB)], {"large-upload": "medium"}),
    ([tally(f"{n}.a.test", sent=MIB) for n in range(3)], {"large-upload": "medium"}),
    ([tally("a.test", sent=3 * MIB, received=90 * MIB)], {}),
    ([tally("a.test", sent=3 * MIB), dict(type="usage", host="a.test", count=2)], {}),
]


def test_behaviour_is_flagged(store):
    for log, expected in BEHAVIOURS:
        findings = store.user.json("session", "diff", store.end(store.edit(), log))["findings"]
        assert {each["rule"]: each["level"] for each in findings} == expected, log


def test_asking_for_hidden_files_in_a_real_view(fresh):
    user = Direct(fresh)
    user.write(".env", "A=1\n")
    user.write(".netrc", "machine a.test password b\n")
    user.guest("cat .env .netrc || true")
    said = summary(user)
    assert "medium risk: The guest asked for credentials that are hidden from it: .netrc." in said


def test_one_cause_is_one_finding_and_what_outlives_the_session_comes_first(store):
    edit = store.edit()
    for name in "abc":
        edit.write(f"/etc/systemd/system/{name}.service", "[Service]\nExecStart=/bin/true\n")
    edit.write("/home/agent/.bashrc", "touch /tmp/x\n")
    log = [dict(type="keep", action="saved", path="~/.bashrc"), asked(".netrc")]
    session = store.end(edit, log)
    diff = store.user.json("session", "diff", session)
    found = [(each["level"], each["reach"], each["count"]) for each in diff["findings"]]
    assert found == [("high", "kept", 1), ("high", "disk", 3), ("medium", "log", 0)]
    assert diff["level"] == "high" and diff["findings"][1]["technique"].startswith("T1543")
    assert sum(bool(change["flags"]) for change in diff["disk"]) == 4
    text = store.user.run("session", "diff", session).stdout
    assert text.count(diff["findings"][1]["why"]) == 1 and "findings: 2 high, 1 medium" in text


def test_the_summary_has_the_disk_or_says_that_it_waits(store):
    brief, rooted = planted(store), planted(store, [ran("sudo", "true")])
    said = summary(store.user, brief)
    assert "disk is not yet examined" in said and "high risk" not in said
    said = summary(store.user, rooted)
    assert "high risk: /etc/crontab" in said and "not yet examined" not in said


def test_findings_are_kept_with_their_rules(store):
    user, session = store.user, planted(store)
    row = user.run("session", "ls")
    assert " none* " in row.stdout and "not yet examined" in row.stderr
    user.run("session", "diff", session)
    summary(user, session)
    assert " 1 high " in user.run("session", "ls").stdout
    assert "high risk: /etc/crontab" in user.run("session", "show", session).stdout
    assert user.json("session", "verify", session)["ok"]

    # With the disk away, only what was kept can answer.
    disk = user.data / "sessions" / session / "disk.qcow2"
    disk.rename(disk.with_name("away"))
    assert names(user, "--flag", "high", "--file", "crontab") == [session]
    disk.with_name("away").rename(disk)

    rule = user.json("session", "diff", session)["findings"][0]["rule"]
    user.write(user.home / ".config/vmctl/risks/disk.yaml", f"{rule}: {{level: off}}\n")
    assert user.json("session", "show", session)["verdict"] is None
    diff = user.json("session", "diff", session)
    assert f"The rule '{rule}' is turned off" in diff["changed_rules"][0]
    page = user.run("session", "report", session, "-o", "-").stdout
    assert "is turned off" in page.split("</section>")[0] and "verdict fine" not in page


@pytest.mark.parametrize("name", ["findings.json", "findings-files"])
def test_damaged_findings_are_worked_out_again(store, name):
    session = planted(store)
    assert names(store.user, "--file", "/etc/crontab") == [session]
    (store.user.data / "sessions" / session / name).write_text("/etc/cr")
    assert names(store.user, "--file", "/etc/crontab") == [session]


def test_a_search(store):
    user = store.user
    risky = planted(store, [tally("api.a.test")], agent="claude", started="2026-03-01T10:00:00Z")
    probing = store.end(store.edit(), [lookup(f"{n}.b.test") for n in "xyz"])
    plain = store.end(store.edit(), [tally("a.test")])
    for flags, expected in [
        ("--flag high", [risky]),
        ("--flag medium", [risky, probing]),
        ("--host a.test", [plain]),
        ("--host https://API.a.test:443/v1", [risky]),
        ("--host *.test", [risky, probing, plain]),
        ("--host x.b.test --flag high", []),
        ("--file /etc", [risky]),
        ("--file cron*", [risky]),
        ("--file tab", []),
        ("--agent claude", [risky]),
        ("--since 2026-02-01", [risky]),
        ("--since 1s", []),
        ("--running", []),
    ]:
        assert names(user, *flags.split()) == expected, flags
    assert "low, medium or high" in user.run("session", "ls", "--flag", "red", status=2).stderr
    assert "like 2h" in user.run("session", "ls", "--since", "soon", status=2).stderr


def test_a_search_names_the_sessions_that_it_could_not_read(store):
    edit = store.edit()
    edit.invert(1024 + 56)
    session = store.end(edit)
    result = store.user.run("session", "ls", "--flag", "high")
    assert session not in result.stdout and f"could not be read whole: {session}; " in result.stderr


def test_a_search_finds_the_files_of_a_project_and_of_its_commits(fresh):
    user = Direct(fresh).mount_as_in_a_vm()
    user.host("git init -qb main; git commit -qm first --allow-empty")
    user.guest("mkdir -p src 'app/[id]'; touch src/auth.js 'app/[id]/p.js'", "name=edit")
    aside = "git switch -qc b; echo 1 >b.c; git add b.c; git commit -qm b; git switch -q main"
    user.guest(aside, "name=aside")
    assert names(user, "--file", ".") == names(user, "--file", user.project) == ["aside", "edit"]
    for pattern in "auth.js", "app/[id]/p.js", "src/", "./src/*.js", f"{user.project}/src/auth.js":
        assert names(user, "--file", pattern) == ["edit"], pattern
    assert names(user, "--file", "*.c") == ["aside"]


def test_sarif_passes_the_official_validator(store, workspace):
    edit = store.edit()
    edit.write("/etc/systemd/system/[a](0) {0} 100% \udcff\u202e:.service", "[Unit]\n")
    edit.write("/etc/crontab", CRON)
    session = store.end(edit, [asked("[a](0){1}/.netrc")], parent="earlier")
    texts = [
        store.user.run("session", "diff", each, "--format", "sarif").stdout
        for each in (session, store.end(store.edit()))
    ]
    (run,) = json.loads(texts[0])["runs"]
    assert [each["level"] for each in run["results"]] == ["error", "error", "warning"]
    assert "session earlier" in str(run["invocations"][0]["toolExecutionNotifications"])
    assert json.loads(texts[1])["runs"][0]["results"] == []

    folder = workspace / "sarif"
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit"]
    subprocess.run([*install, "@microsoft/sarif-multitool"], check=True, capture_output=True)
    tool = folder / "node_modules/@microsoft/sarif-multitool-linux/Sarif.Multitool"
    tool.chmod(0o755)
    broken = texts[0].replace('"ruleId"', '"ruleName"')
    for name, text in zip(("found", "empty", "broken"), (*texts, broken)):
        (folder / f"{name}.sarif").write_text(text)
    validate = ["unshare", "--map-root-user", "--net", tool, "validate", "*.sarif", "-o", "out"]
    env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "HOME": str(folder), "PATH": "/usr/bin"}
    said = subprocess.run(validate, cwd=folder, env=env, capture_output=True, text=True).stdout
    errors = [line for line in said.splitlines() if ": error " in line]
    assert errors and all("broken.sarif" in line for line in errors), said
    # The tool is silent on a file that it can't read. Of any other, it asks for a home page.
    assert all(f"{name}.sarif" in said for name in ("found", "empty")), said


def test_kept_findings_do_not_call_an_applied_change_held(fresh):
    user = Direct(fresh)
    user.guest("echo 1 >.envrc")

    def reach():
        return user.json("session", "ls")[0]["verdict"]["findings"][0]["reach"]

    assert reach() == "held"
    user.restore("apply", "--yes")
    assert reach() == "project"
    user.restore("undo", "--yes", "--held")
    assert reach() == "held"
