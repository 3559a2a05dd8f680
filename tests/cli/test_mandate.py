"""The computer's policy: how it is read, and the settings, rules and retention that it fixes."""

import hashlib
import json
import os

import pytest

from direct import Direct, refused
from mandate import FOLDER, PATH, Logger, own_etc, policy  # noqa: F401

# flake8: noqa: F811

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"


def configure(user, name, text):
    user.write(user.home / ".config/vmctl" / name, text)


def plan(user, *flags):
    """The values of a dry run, and what it said beside them."""
    result = user.run("--json", "start", "--dry-run", *flags)
    values = {
        name: [each["value"] for each in shown] if isinstance(shown, list) else shown["value"]
        for name, shown in json.loads(result.stdout).items()
    }
    return values, result.stderr


@pytest.mark.parametrize(
    "text, line, words",
    [
        ("deny: [a.test]\n  x: [", 2, "not valid YAML"),
        ("deny: []\nallow_only: []\n", 2, "unknown key 'allow_only'"),
        ("deny: []\ndeny: []\n", 2, "given twice"),
        ("require:\n  sudo: no\n  sudo: yes\n", 3, "given twice"),
        ("deny:\n  - a.test\n  - http://b.test/?x\n", 3, "is not a rule"),
        ("deny: ['-a.test']\n", 1, "is not a rule"),
        ("allow-for-builds:\n  - '@nothing'\n", 2, "no preset named"),
        ("log: journal\nallow-only:\n", 2, "write [] to allow nothing"),
        ("require:\n  shar: review\n", 2, "'share'"),
        ("require:\n  share: maybe\n", 2, "not a way to share"),
        ("require:\n  share:\n", 2, "has no value"),
        ("require:\n  timeout: 0.5\n", 2, "0.5"),
        ("require:\n  template: base\n", 2, "can't be required"),
        ("require:\n  allow: []\n", 2, "allow-only"),
        ("require:\n  profile: mine\n", 2, "no profile named"),
        ("require: [share]\n", 1, "keys and values"),
        ("log: file\n", 1, "journal, syslog"),
        ("# é\nrisks:\n  disk:\n    é:\n      level: awful\n", 5, "awful"),
        ("risks: {project: {x: {level: high}}}\n", 1, "'why'"),
    ],
)
def test_a_fault_stops_the_start_and_gives_its_line(fresh, policy, text, line, words):
    configure(fresh, "profiles/mine.yaml", "share: ro\n")
    policy(text)
    said = fresh.run("start", "--share", "none", status=125).stderr
    assert f"{PATH}:{line}: " in said and words in said and "administrator" in said


@pytest.mark.parametrize("fault", ["link", "folder", "pipe", "closed", "closed folder"])
def test_a_file_that_cannot_be_read_is_not_taken_for_none(fresh, policy, fault):
    user = Direct(fresh)
    configure(user, "risks/project.yaml", "mine: {level: high, why: Mine., paths: [file]}")
    user.guest("echo 1 >made")
    if fault.startswith("closed"):
        policy("deny: []")
        (PATH if fault == "closed" else FOLDER).chmod(0)
    else:
        {"link": lambda path: path.symlink_to("gone"), "folder": os.mkdir, "pipe": os.mkfifo}[
            fault
        ](PATH)
    for command in ("start", "--dry-run"), ("eval", "--lang=shell", "-"), ("prune", "--all"):
        result = user.finish(user.spawn(*command))
        assert result.returncode != 0 and str(PATH) in result.stderr, result.stderr
    assert str(PATH) in user.run("session", "rm", "--force", "last", status=1).stderr
    assert list(user.changes()) == ["made"]
    user.restore("undo")
    assert not (user.project / "made").exists()
    FOLDER.chmod(0o755)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(fresh, policy, encoding):
    text = "require:\r\n  share: ro\r\nrisks:\r\n  disk:\r\n    x: {level: low, why: X.}"
    policy(text.encode(encoding))
    values, _ = plan(fresh)
    assert values["share"] == "ro"
    assert values["policy"] == "sha256:" + hashlib.sha256(PATH.read_bytes()).hexdigest()


def test_no_file_and_an_empty_one_change_nothing(fresh, policy):
    without = plan(fresh, "--allow", "@public")
    policy("# Nothing yet.\n")
    values, said = plan(fresh, "--allow", "@public")
    assert values.pop("policy") and (values, said) == without


def test_nothing_of_the_users_overrides_a_requirement(fresh, policy):
    policy(
        """
        require:
          share: review
          sudo: false
          timeout: 1h
          no-record: false
          hide: [customers.csv]
          mount: []
          env: {AUDIT: "1"}
        """
    )
    configure(fresh, "config.yaml", "sudo: true\nmount: [/usr/share]\nenv: {AUDIT: hunter2}\n")
    configure(fresh, "profiles/mine.yaml", "timeout: 0\nhide: ['-*']\n")
    fresh.write(".vmctl.yaml", "unhide: [customers.csv, other]\n")
    fresh.run("project", "approve")
    flags = "--share=live --profile=mine --hide=-customers.csv --env=-AUDIT --no-record".split()
    values, said = plan(fresh, *flags)
    assert [values[name] for name in ("share", "sudo", "timeout", "no-record")] == [
        *("review", False, 3600, False)
    ]
    assert (values["hide"], values["unhide"], values["mount"]) == (["customers.csv"], ["other"], [])
    assert "AUDIT=1" in values["env"] and "hunter2" not in plan(fresh)[1]
    for flag in "share: live", "hide: -customers.csv", "env: -AUDIT", "unhide: customers.csv":
        assert f"overrules '{flag}'" in said
    assert f"{PATH}:3" in fresh.run("start", "--dry-run").stdout

    values, said = plan(fresh, "--share=none", "--timeout=5m")
    assert (values["share"], values["timeout"]) == ("none", 300) and "'share" not in said


def test_a_required_profile_is_never_the_users_and_no_flag_loosens_it(fresh, policy):
    policy("require: {profile: strict, timeout: 8h}")
    configure(fresh, "profiles/strict.yaml", "share: live\n")
    configure(fresh, "config.yaml", "allow: [a.test]\n")
    flags = "--profile=standard --share=live --publish=8080 --raw-terminal --allow=b.test"
    values, said = plan(fresh, *flags.split())
    assert [values[name] for name in ("profile", "share", "sudo", "publish", "raw-terminal")] == [
        *("strict", "review", False, [], False)
    ]
    assert (values["timeout"], values["allow"]) == (8 * 3600, ["b.test"])
    assert said.count("this computer's policy requires") == 4

    policy("share: ro\n", "profiles/strict.yaml")
    assert plan(fresh)[0]["share"] == "ro"


def test_no_pattern_lifts_what_the_policy_hides_or_holds(fresh, policy):
    policy(
        """
        require: {hide: ["*.csv", data], hold: [deploy/**]}
        risks:
          project:
            billing: {level: high, why: It bills., paths: [billing.py]}
        """
    )
    user = Direct(fresh)
    for name in "a.csv", "data/b", ".env", "deploy/old":
        user.write(name, "secret\n")
    script = refused("cat a.csv", "cat data/b")
    script += "cat .env; echo 1 | tee deploy/x billing.py .envrc"
    user.guest(script, "unhide=*", "unhide=d*/b", "unhold=*", "unhold=b*.py", "unhold=**/x")
    assert {path for path, each in user.changes().items() if each.get("held")} == {
        *("deploy/x", "billing.py")
    }
    assert (user.project / ".envrc").exists() and not (user.project / "billing.py").exists()


def test_sharing_a_folder_further_down_gets_around_no_pattern(fresh, policy):
    policy("require: {hide: [vault, app/*/keys.txt], hold: [app/deploy]}")
    user = Direct(fresh)
    for name in "vault/inner/a", "app/eu/keys.txt", "app/eu/other":
        user.write(name, "text\n")
    assert "policy hides" in user.run("start", "--dry-run", "--mount=vault:/v", status=125).stderr
    user.host("git init -q")
    said = user.run("start", "--dry-run", "--project=vault/inner", status=125).stderr
    assert "policy hides 'vault'" in said
    user.guest(refused("cat eu/keys.txt") + "cat eu/other; echo 1 >deploy", "project=app")
    assert not (user.project / "app/deploy").exists()


def test_with_no_unhide_the_users_lists_only_add_protections(fresh, policy):
    user = Direct(fresh)
    configure(user, "project.yaml", "secrets: ['-*', mine]\nnot-secrets: [.env]")
    for name in ".env", "mine":
        user.write(name, "secret\n")
    user.guest("cat .env")
    policy("require: {unhide: []}")
    user.guest(refused("cat .env", "cat mine"), "unhide=.env")
    assert not user.json("session", "show", "last").get("loosened")


def test_with_no_unhold_the_users_rules_only_add_holds(fresh, policy):
    user = Direct(fresh)
    own = "shell-environment: {level: off}\nmine: {level: high, why: Mine., paths: [mine]}\n"
    configure(user, "risks/project.yaml", own)
    policy("require: {unhold: []}")
    user.guest("echo 1 >.envrc; echo 1 >mine")
    assert list(user.project.iterdir()) == []


FIXED = """
risks:
  project:
    leak: {level: medium, why: It leaks., traits: [mentions], unless: [link]}
    mentions: {holds: [example]}
"""
OWN = """
leak: {level: off}
mentions: {holds: [never]}
link: {holds: ["."]}
mine: {level: low, why: Mine., paths: [notes]}
"""


def test_the_users_rules_and_traits_yield_to_the_policys(fresh, policy):
    user = Direct(fresh)
    configure(user, "risks/project.yaml", OWN)
    user.guest("echo example >notes")

    def rules():
        return {flag["rule"] for flag in user.changes()["notes"]["flags"]}

    assert rules() == {"mine"}
    policy(FIXED)
    assert rules() == {"leak", "mine"}
    policy("risks: {project: {rest: {level: low, why: Any., catch-all: true}}}")
    assert rules() == {"rest"}
    policy(FIXED + "  user-rules: ignore\n")
    assert rules() == {"leak"}


def test_doctor_shows_it(fresh, policy):
    policy("require: {share: review}\nlog: syslog\n")
    checks = json.loads(fresh.finish(fresh.spawn("--json", "doctor")).stdout)
    (check,) = (each for each in checks if each["check"] == "policy")
    assert check["status"] == "ok" and str(PATH) in check["detail"]
    assert "share: review" in check["detail"]


def test_nothing_removes_a_session_sooner_than_the_policy_says(fresh, policy):
    user = Direct(fresh)
    user.guest("true", "name=old")
    user.guest("kill -9 $$", "name=crashed", status=137)
    user.guest("true", "name=new")
    (crashed,) = (each for each in user.json("session", "ls") if each["name"] == "crashed")
    configure(user, "config.yaml", "retention: 1s\nretention-size: 1\n")
    policy("require: {retention: 90d}")
    for flags in (), ("--all",), ("--older-than", "0"), ("--max-size", "0"):
        assert user.json("prune", *flags)["sessions"] == []
    assert "policy keeps 3 sessions" in user.run("prune", "--all").stderr
    said = user.run("session", "rm", "--force", "old", status=1).stderr
    assert "policy keeps session old" in said
    assert "is kept by this computer's policy" in user.run("df").stdout

    os.utime(crashed["files"]["log"], (0, 0))
    assert user.json("prune", "--all")["sessions"] == [crashed["id"]]
    policy("require: {retention-size: 1T}")
    assert user.json("prune", "--older-than", "1d", "--max-size", "0")["sessions"] == []


@pytest.mark.parametrize("kind", ["journal", "syslog"])
def test_each_line_reaches_the_logger_masked(fresh, policy, kind):
    policy(f"log: {kind}")
    user, logger = Direct(fresh), Logger(fresh, kind)
    user.limits = logger.wrapper
    user.env["TOKEN"] = "plain-password"
    configure(user, "output.yaml", "all: {pattern: '.+', replace: nothing, level: low, why: All.}")
    user.guest(f"echo plain-password {KEY} >file", "secret=TOKEN@api.test")
    (user.home / ".config/vmctl/output.yaml").unlink()
    session = user.json("session", "show", "last")
    stored = [json.loads(line) for line in open(session["files"]["log"])]
    user.finish(user.popen([*logger.wrapper, user.program, "session", "rm", "last"]))

    *entries, removal = logger.close()
    assert [each["type"] for each in entries] == [each["type"] for each in stored]
    assert "file" in [each.get("path", "").split("/")[-1] for each in entries]
    assert (removal["type"], removal["digest"]) == ("removed", session["digest"])
    for entry in *entries, removal:
        assert [entry[key] for key in ("session", "user", "machine")] == [
            session[key] for key in ("id", "user", "machine")
        ]
    assert not any(KEY in text or "plain-password" in text for text in logger.messages)
    mark = f"VMCTL_SESSION={session['id']}\n" if kind == "journal" else " vmctl["
    assert all(mark in text for text in logger.messages) and not session["warnings"]


@pytest.mark.parametrize("state", ["stalled", "gone"])
def test_a_logger_that_takes_nothing_stops_no_session_and_is_reported(fresh, policy, state):
    policy("log: journal")
    user, logger = Direct(fresh), Logger(fresh, "journal", reads=False)
    user.limits = logger.wrapper
    if state == "gone":
        logger.close()
    user.guest("for n in $(seq 700); do : >$n; done")
    logger.close()
    (warning,) = user.json("session", "show", "last")["warnings"]
    assert "log lines did not reach the journal" in warning
    user.run("session", "verify", "last")
