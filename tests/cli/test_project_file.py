"""The user's config.yaml, and a project's .vmctl.yaml with its approval."""

import pytest

from terminal import Terminal


def plan(user, *flags):
    return user.json("start", "--dry-run", *flags)


def refusal(user, *flags):
    return user.run("start", "--dry-run", *flags, status=125).stderr


def test_each_source_overrides_the_one_before(fresh):
    fresh.define("cpus: 1\nmemory: 1G\ntimeout: 1\nnet-quota: 1M\nallow: [agent.test]", "mine")
    config = "agent: mine\nmemory: 2G\ntimeout: 2\nnet-quota: 2M\ncopy: [notes]\nallow: [own.test]"
    fresh.write(fresh.home / ".config/vmctl/config.yaml", config)
    fresh.write(".vmctl.yaml", "timeout: 3\nnet-quota: 3M\nallow: [-agent.test]\ncache: [build]")
    fresh.run("project", "approve")
    settings = plan(fresh, "--net-quota", "4M")
    chosen = [settings[key]["value"] for key in ("agent", "cpus", "memory", "timeout", "net-quota")]
    assert chosen == ["mine", 1, 2 << 30, 3, 4 << 20]
    assert [each["value"] for each in settings["allow"]] == ["own.test"]
    assert settings["copy"][0]["value"] == f"{fresh.home}/.config/vmctl/notes"
    assert settings["cache"] and plan(fresh, "--profile", "strict")["cache"] == []


def test_a_cloned_file_grants_nothing_until_it_is_approved(fresh):
    fresh.write(".vmctl.yaml", 'allow: ["@public"]\n# \u202e')
    assert "vmctl project approve" in fresh.run("start", "--", "true", status=125).stderr
    assert "not approved" in fresh.run("policy", "check", "example.com", status=1).stderr
    assert plan(fresh, "--no-project-file")["allow"] == []
    shown = fresh.run("project", "approve").stderr
    assert "@public" in shown and "\u202e" not in shown
    fresh.run("policy", "check", "example.com")

    other = fresh.in_new_project()
    other.write(".vmctl.yaml", (fresh.project / ".vmctl.yaml").read_text())
    assert "not approved" in refusal(other)


@pytest.mark.parametrize(
    "change",
    [
        "echo >>.vmctl.yaml",
        "echo B=b >>vars",
        "echo '# more' >>init",
        "rmdir data; ln -s ../other data",
    ],
)
def test_any_change_needs_a_new_approval(fresh, change):
    fresh.write(".vmctl.yaml", "env-file: [vars]\ncloud-init: init\nmount: [data:/data]\n")
    fresh.host("echo A=a >vars; echo 'runcmd: [ls]' >init; mkdir data ../other")
    fresh.run("project", "approve")
    assert "A=a" in [each["value"] for each in plan(fresh)["env"]]
    fresh.host(change)
    assert "has changed since you approved" in refusal(fresh)


@pytest.mark.parametrize(
    "text, words",
    [
        ("template: desktop", "can't set 'template'"),
        ("copy: [~/.ssh]", "can't set 'copy'"),
        ("packages: ['a; b']", "not a Debian package"),
        ("env-file: [/dev/zero]", "not a plain file"),
        ("alow: []", ".vmctl.yaml:1"),
    ],
)
def test_a_bad_file_is_named(fresh, text, words):
    fresh.write(".vmctl.yaml", text)
    assert words in refusal(fresh)


def test_a_start_on_a_terminal_shows_it_and_asks(fresh):
    fresh.write(".vmctl.yaml", "agent: no-such-agent\n")
    for answer, outcome in ("n", "is not approved"), ("y", "no agent named"):
        with Terminal(fresh, "start") as terminal:
            terminal.expect("| agent: no-such-agent")
            terminal.expect("[y/N]")
            terminal.type(f"{answer}\n")
            terminal.expect(outcome)
