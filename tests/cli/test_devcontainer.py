"""Dev containers and images before any build: finding, approval, and what is named or refused."""

import json
import os
import time

import pytest

from terminal import Terminal

FILE = ".devcontainer/devcontainer.json"
IMAGE = {"image": "registry.test/dev:1"}
COMPOSE = {"dockerComposeFile": "compose.yml", "service": "app"}


def configure(user, config=IMAGE, name=FILE, **more):
    user.write(name, json.dumps({**config, **more}))


def plan(user, *flags):
    return user.json("start", "--dry-run", *flags)


def refusal(user, *flags):
    return user.run("start", "--dry-run", *flags, status=125).stderr


def approved_plan(user, *flags):
    user.run("project", "approve")
    return plan(user, "--devcontainer", *flags)


def values(settings, key):
    return [each["value"] for each in settings[key]]


def chosen(user, *flags):
    settings = plan(user, *flags)
    return [settings[key]["value"] for key in ("image", "devcontainer") if key in settings]


@pytest.mark.parametrize("name", [FILE, ".devcontainer.json", ".devcontainer/a/devcontainer.json"])
def test_it_is_found_as_people_save_it(fresh, name):
    text = '\ufeff// a "note"\r\n{/* // */"image": "b", "name": "x//y\\",}", "mounts": [],\r\n}'
    fresh.write(name, text)
    assert chosen(fresh) == []
    assert "is not approved" in refusal(fresh, "--devcontainer")
    settings = approved_plan(fresh)
    assert settings["devcontainer"]["value"] == name and settings["container"]["value"] == "unbuilt"


def test_the_flag_takes_a_file_or_none(fresh):
    for name in "one", "two":
        configure(fresh, name=f".devcontainer/{name}/devcontainer.json")
    two = ".devcontainer/two/devcontainer.json"
    fresh.run("project", "approve")
    assert f"--devcontainer {two}" in refusal(fresh, "--devcontainer")
    for flags in ["--devcontainer", two], [f"--devcontainer={two}"], ["--devcontainer=two"]:
        assert chosen(fresh, *flags, "claude") == [two]
    configure(fresh)
    fresh.run("project", "approve", "--devcontainer")
    for flags in ["--devcontainer", "claude"], ["claude", "--devcontainer"]:
        assert chosen(fresh, *flags) == [FILE] and plan(fresh, *flags)["agent"]["value"] == "claude"
    assert "no dev container at x.json" in refusal(fresh, "--devcontainer", "x.json")
    assert "needs a project" in refusal(fresh, "--devcontainer", "--share", "none")


def test_the_flag_s_file_is_found_in_a_project_behind_a_link(fresh):
    configure(fresh)
    fresh.run("project", "approve")
    link = fresh.top / "link"
    link.symlink_to(fresh.project)
    fresh.env["PWD"] = str(link)
    for name in FILE, ".devcontainer", link / FILE:
        assert chosen(fresh, "--devcontainer", name) == [FILE]


def test_a_later_source_replaces_the_choice(fresh):
    fresh.write(fresh.home / ".config/vmctl/config.yaml", "devcontainer: true")
    assert chosen(fresh) == []
    assert "has no .devcontainer" in refusal(fresh, "--devcontainer")
    configure(fresh)
    fresh.run("project", "approve")
    assert chosen(fresh) == [FILE] and chosen(fresh, "--image", "node:22") == ["node:22"]
    assert chosen(fresh, "--devcontainer=false") == chosen(fresh, "--no-project-file") == []
    fresh.write(".vmctl.yaml", "image: node:22\nbuild-allow: [more.test]")
    fresh.run("project", "approve")
    assert chosen(fresh) == ["node:22"] and chosen(fresh, "--devcontainer") == [FILE]
    assert values(plan(fresh), "build-allow") == ["@docker", "more.test"]


def test_an_image_needs_no_project(fresh):
    settings = plan(fresh, "--image", "localhost:5000/a", "--share", "none")
    assert values(settings, "build-allow") == ["GET,HEAD host.internal:5000"]
    assert "Choose one" in refusal(fresh, "--image", "a", "--devcontainer")
    assert "not an image's name" in refusal(fresh, "--image", "A b")
    assert "no container" in refusal(fresh, "--rebuild")


def write_large_project(user):
    configure(
        user,
        COMPOSE,
        features={"./own": {}, "features.test/x/y:1": {}},
        postCreateCommand="bash .devcontainer/after.sh",
    )
    files = {
        "compose.yml": """
include: [more/included.yml]
x-common: &common {env_file: vars}
services:
  app: {<<: *common, build: {context: ., args: {BASE: "${FROM:-base.test}/a"}}}
  job: {extends: {file: extended.yml, service: base}}
""",
        "more/included.yml": "services: {db: {image: db.test:5000/db}}",
        "extended.yml": "services: {base: {image: '${JOBS}/job'}}",
        ".env": "JOBS=jobs.test",
        "vars": "PASSWORD=not-for-the-screen",
        "Dockerfile": "ARG BASE=no.test/a\nFROM --platform=x \\\n $BASE AS one\nFROM one\n"
        "COPY --from=copy.test/c / /\nCOPY copied /\nADD https://add.test/f /\n",
        "own/devcontainer-feature.json": '{"dependsOn": {"needed.test/f": {}}}',
        **dict.fromkeys(["copied", "after.sh", "own/install.sh", "unused"], ""),
    }
    for name, text in files.items():
        user.write(f".devcontainer/{name}", text)
    return list(files)[:-1]


def test_approval_shows_the_files_and_the_reach_and_any_change_voids_it(fresh):
    names = write_large_project(fresh)
    shown = fresh.run("project", "approve").stderr
    assert all(f".devcontainer/{name}:" in shown for name in names)
    assert "PASSWORD=" in shown and "not-for-the-screen" not in shown and "@npm" in shown
    rules = values(plan(fresh, "--devcontainer"), "build-allow")
    hosts = "base copy add jobs features needed".split()
    assert {rule for rule in rules if rule[0] != "@"} == {
        *(f"GET,HEAD {host}.test" for host in hosts),
        "GET,HEAD db.test:5000",
    }
    assert "@docker" not in rules
    fresh.host("echo >>.devcontainer/unused; echo >>README")
    plan(fresh, "--devcontainer")
    for name in *names, "devcontainer.json", "own/new":
        fresh.host(f"echo >>.devcontainer/{name}")
        assert "has changed since you approved" in refusal(fresh, "--devcontainer"), name
        fresh.run("project", "approve")


def test_a_file_is_shown_with_its_tabs_and_no_other_control(fresh):
    fresh.write(FILE, '{\n\t"image": "base.test/a" // \x1b[2K\n}')
    assert '| \t"image": "base.test/a" // \\x1b[2K\n' in fresh.run("project", "approve").stderr


def test_a_copied_key_is_approved_without_being_shown(fresh):
    configure(fresh, {"build": {"dockerfile": "Dockerfile"}})
    fresh.write(".devcontainer/Dockerfile", "FROM base.test/a\nCOPY client.key /\n")
    fresh.write(".devcontainer/client.key", "not-for-the-screen")
    shown = fresh.run("project", "approve").stderr
    assert ".devcontainer/client.key:" in shown and "not-for-the-screen" not in shown


def test_the_two_approvals_are_apart(fresh):
    fresh.write(".vmctl.yaml", "timeout: 5")
    digest = fresh.json("project", "approve")["digest"]
    fresh.write(FILE, "{broken")
    assert plan(fresh)["timeout"]["value"] == 5
    assert fresh.json("project", "approve")["digest"] == digest
    configure(fresh)
    assert "is not approved" in refusal(fresh, "--devcontainer")


@pytest.mark.parametrize(
    "config, script, words",
    [
        ({"build": {"dockerfile": "../../secret"}}, "", "leads out of the project"),
        ({"build": {"dockerfile": "D"}}, "ln -s ../../secret D", "leads out of the project"),
        ({"build": {"dockerfile": "D", "context": "../.."}}, ">D", "leads out of the project"),
        ({"build": {"dockerfile": "D"}}, "mkfifo D", "not a plain file"),
        ({"build": {"dockerfile": "D"}}, "", "No such file"),
        ({**IMAGE, "features": {"./f": {}}}, "ln -s ../.. f", "leads out of the project"),
        ({**IMAGE, "onCreateCommand": ".devcontainer/a"}, "ln -s ../../secret a", "leads out"),
        (COMPOSE, "echo 'services: {app: {env_file: ../../secret}}' >compose.yml", "leads out"),
        (COMPOSE, "echo 'include: [compose.yml]' >compose.yml", "go in a circle"),
        (COMPOSE, "echo 'a: &a [*a]' >compose.yml", "too large"),
        (COMPOSE, "echo 'services: {web: {}}' >compose.yml", "one of these: web"),
        ({"dockerComposeFile": "compose.yml"}, "", "needs a file and a 'service'"),
        ({"name": "x"}, "", "says nothing of what to run"),
        ({"image": "Two Words"}, "", "not an image's name"),
        ({**IMAGE, "runArgs": "--init"}, "", "'runArgs' takes a list"),
        (IMAGE, "printf '{\\n\"a\": 1\\n\"b\"}' >devcontainer.json", "json:3: not valid JSON"),
        (IMAGE, "printf '\\377\\376{\\0}\\0' >devcontainer.json", "UTF-16"),
    ],
)
def test_a_bad_file_is_named(fresh, config, script, words):
    configure(fresh, config)
    fresh.host(f"echo private-text >../secret; cd .devcontainer; {script}")
    said = fresh.run("project", "approve", status=1).stderr
    assert words in said and "private-text" not in said


def test_what_is_not_honoured_is_named(fresh):
    configure(
        fresh,
        mounts=["source=${localEnv:HOME}/.ssh,target=/keys,type=bind", "source=v,target=/v"],
        runArgs=["--gpus", "all", "-v", "/etc:/host", "--device=/dev/kvm", "--init"],
        hostRequirements={"gpu": True},
        customizations={},
        initializeCommand="touch marker",
        forwardPorts=[3000, "db:5432", "x"],
        containerEnv={"WHO": "${localEnv:USER}"},
        postCreateComand="true",
    )
    shown = fresh.run("project", "approve").stderr
    named = values(plan(fresh, "--devcontainer"), "not-honoured")
    words = "/keys --gpus /host /dev/kvm hostRequirements customizations initializeCommand".split()
    for word in *words, "forwardPorts: x", "nearest is postCreateCommand", "${localEnv:USER}":
        assert word in shown and any(word in sentence for sentence in named), word
    assert len(named) == 10 and "3000 db:5432" in shown
    assert not (fresh.project / "marker").exists()


def test_only_the_sessions_variables_are_read(fresh):
    configure(fresh, image="${localEnv:WHERE:default.test}/a")
    fresh.env["WHERE"] = "host.test"
    assert "GET,HEAD default.test" in values(approved_plan(fresh), "build-allow")
    given = "--devcontainer", "--env", "WHERE=given.test"
    assert "GET,HEAD given.test" in values(plan(fresh, *given), "build-allow")
    assert "given.test" not in refusal(fresh, *given, "--secret", "WHERE@api.test")


def test_a_project_opens_no_address_and_takes_no_rule_of_the_agents(fresh):
    fresh.define("allow: [agent.test]")
    configure(fresh, image="localhost:5000/a", features={"192.0.2.7/f": {}})
    rules = values(approved_plan(fresh, "--allow", "given.test"), "build-allow")
    assert [rule for rule in rules if rule[0] != "@"] == ["given.test"]


def stop_before_the_build(user):
    user.define("copy: [missing]")


@pytest.mark.parametrize("answers, choice", [("n", []), ("yn", []), ("yy", [FILE])])
def test_a_terminal_is_asked_once(fresh, answers, choice):
    configure(fresh)
    stop_before_the_build(fresh)
    with Terminal(fresh, "start") as terminal:
        for answer, question in zip(answers, ["has a dev container", "Approve it?"]):
            terminal.expect(question)
            terminal.type(f"{answer}\n")
        terminal.expect("can't copy")
    with Terminal(fresh, "start") as terminal:
        terminal.expect("can't copy")
    assert chosen(fresh) == choice


@pytest.mark.parametrize("words", [["--detach"], ["--", "true"], ["--quiet"]])
def test_a_script_on_a_terminal_is_not_asked(fresh, words):
    configure(fresh)
    stop_before_the_build(fresh)
    with Terminal(fresh, "start", *words) as terminal:
        terminal.type("n\n")
        terminal.expect("can't copy")
        assert b"[y/N]" not in terminal.output


def test_without_a_terminal_it_is_mentioned_once(fresh):
    configure(fresh)
    stop_before_the_build(fresh)
    said = [fresh.run("start", status=125).stderr for _ in range(2)]
    assert ["--devcontainer" in each for each in said] == [True, False]


def test_prune_forgets_unused_containers_and_then_docker(fresh):
    def record(name, days):
        path = fresh.write(fresh.data / f"projects/{name}.json", '{"format": 1, "layer": "none"}')
        os.utime(path, (time.time() - days * 86400,) * 2)

    for name, days in ("a+docker", 9), ("a+x.container", 9), ("b+docker", 9), ("b+x.container", 0):
        record(name, days)
    fresh.run("prune", "--older-than", "48h")
    assert sorted(os.listdir(fresh.data / "projects")) == ["b+docker.json", "b+x.container.json"]
