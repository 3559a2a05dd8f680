"""policy check, presets, and rules that are refused before anything starts."""

import pytest


def test_policy_check_says_which_rule_decides(fresh):
    path = fresh.write("a.yaml", "allow: ['*.example.com', '@github']\ndeny: ads.example.com\n")
    fresh.run("agent", "create", "a", "--file", path)

    def check(host, status, *flags):
        return fresh.run("policy", "check", "a", host, *flags, status=status).stdout

    assert "by the rule *.example.com, from" in check("API.example.com.", 0)
    assert "by the rule @github" in check("github.com:22", 0)
    assert "a.yaml:2" in check("ads.example.com", 1)
    assert "--allow example.com would" in check("example.com", 1)
    assert "--allow a.example.com:22 would" in check("a.example.com:22", 1)
    assert "no rule" in check("github.com", 1, "--allow=-@github")
    assert fresh.json("policy", "check", "example.com", status=1)["verdict"] == "deny"


def test_policy_check_decides_requests(fresh):
    rules = "--allow", "READ a.test:443/v1/**", "--deny", "a.test/v1/keys/**"

    def check(asked, status):
        return fresh.run("policy", "check", *asked, *rules, status=status).stdout

    assert "by the rule READ a.test:443/v1/**" in check(["HEAD", "https://a.test/v1/x?y"], 0)
    assert "by the rule a.test/v1/keys/**" in check(["shell", "a.test/v1/x/../KEYS"], 1)
    assert "--allow 'PUT a.test/v1/x' would" in check(["PUT a.test/v1/x"], 1)
    assert "if its body only reads" in check(["POST a.test/v1/graphql"], 0)
    assert "servers differ" in check(["a.test/v1/..;/x"], 1)
    assert "only some HTTP requests" in check(["a.test"], 0)
    assert "--allow a.test:80 would" in check(["a.test:80"], 1)


def test_presets_come_from_the_users_files_and_never_the_projects(fresh):
    fresh.write(fresh.home / ".config/vmctl/presets/work.yaml", "hosts: [git.corp.test]\n")
    fresh.write(
        fresh.home / ".npmrc", "registry=https://a.test:8443/\n@co:registry = https://b.test\n"
    )
    fresh.write(
        fresh.home / ".config/pip/pip.conf",
        "[global]\nextra-index-url =\n  https://c.test/\n  https://d.test/\n",
    )
    fresh.write(".npmrc", "registry=https://planted.test/\n")
    flags = ("--allow", "@work", "--allow", "@npm", "--allow", "@pip")
    for host in ("git.corp.test", "a.test:8443", "b.test", "c.test", "d.test"):
        fresh.run("policy", "check", host, *flags)
    fresh.run("policy", "check", "planted.test", *flags, status=1)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--allow https://me:hunter2@example.com/v1", "Did you mean 'example.com'?"),
        ("--deny .example.com", "Did you mean '*.example.com'?"),
        ("--allow GET example.com/a", "needs quotes"),
        ("--secret KEY@example.com/v1/**", "add --allow 'example.com/v1/**'"),
        ("--allow @nmp", "no preset named 'nmp'"),
        ("--allow a.test,b.test", "a rule of its own"),
        ("--publish 0.0.0.0:80:80", "not a port"),
        ("--pcap precious", "not a capture"),
    ],
)
def test_a_bad_network_flag_starts_nothing(fresh, flags, message):
    precious = fresh.write("precious", "whole")
    said = fresh.run("start", *flags.split(), status=125, timeout=30).stderr
    assert message in said and "hunter2" not in said
    assert not (fresh.data / "layers").exists()
    assert precious.read_text() == "whole"
