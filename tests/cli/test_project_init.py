"""`vmctl project init`, and the key `tools` as far as it needs no VM."""

import json
import os

import pytest


def package(**members):
    return json.dumps(members)


def engines(node):
    return {"package.json": package(engines={"node": node})}


def python(versions):
    return {"pyproject.toml": f'[project]\nrequires-python = "{versions}"\n'}


def init(user, files):
    """Gives what a start then has: each list's entries."""
    for name, content in files.items():
        user.write(name, content)
    assert user.json("project", "init")["written"]
    user.run("project", "approve")
    plan = user.json("start", "--dry-run")
    return {key: [each["value"] for each in plan[key]] for key in plan if type(plan[key]) is list}


TOOLS = [
    ({".nvmrc": "v22.11.0\n"}, "node=22.11.0"),
    ({".nvmrc": "\ufeff# ours\r\n22\r\n"}, "node=22"),
    ({".nvmrc": "v18\r\n".encode("utf-16")}, "node=18"),
    ({".nvmrc": "lts/*"}, "node=lts"),
    ({".nvmrc": "lts/Jod"}, "node=22"),
    ({".node-version": "20"}, ""),
    ({".nvmrc": "24", **engines(">=22")}, "node=24"),
    ({"apps/web/.nvmrc": "22", **engines(">=18")}, "node=22"),
    ({"examples/old/.nvmrc": "12", "node_modules/a/.nvmrc": "12"}, ""),
    (engines(">= 22.12.0"), "node=22"),
    (engines("^18.18 || ^22 || 24.x"), "node=24"),
    (engines(">=14 <20"), "node=18"),
    (engines("16 - 18"), "node=18"),
    (engines(">20"), "node=22"),
    (engines("^20.19.0 || >=22.12.0"), ""),
    (engines("*"), ""),
    ({"package.json": package(volta={"node": "18.1.0", "yarn": "1"})}, "node=18.1.0 yarn=1"),
    ({"package.json": package(packageManager="pnpm@9.1.0+sha512.ab")}, "pnpm=9.1.0"),
    ({"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm=8"),
    ({"bun.lockb": b"\0\xff"}, "bun=latest"),
    ({".python-version": "3.10\n3.9\n", "uv.lock": ""}, "python=3.10 uv=latest"),
    (python(">=3.9"), ""),
    (python(">=3.9, <3.13"), "python=3.12"),
    (python("~=3.11.2"), "python=3.11"),
    (python("==3.10.*"), "python=3.10"),
    (python(">=3.14,<4"), "python=3.14"),
    (
        {"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.11"', "poetry.lock": ""},
        "python=3.11 poetry=latest",
    ),
    ({"go.mod": "module a\n\ngo 1.22.1\n\ntoolchain go1.24.2\n"}, "go=1.24"),
    ({"a/go.mod": "go 1.21\n", "b/go.mod": "go 1.23\n"}, "go=1.23"),
    ({"rust-toolchain.toml": '[toolchain]\nchannel = "1.80.0"\n'}, "rust=1.80.0"),
    ({"rust-toolchain": "nightly-2025-01-01\n", "Cargo.toml": ""}, "rust=nightly-2025-01-01"),
    ({".ruby-version": "ruby-3.3.6\n", "Gemfile": 'ruby "~> 3.3"'}, "ruby=3.3.6"),
    ({".java-version": "1.8", "pom.xml": ""}, "java=8 maven=latest"),
    ({".sdkmanrc": "java=21.0.2-tem\n", "build.gradle.kts": "", "gradlew": ""}, "java=21"),
    ({".tool-versions": "nodejs 22.1.0\ngolang 1.23.4 # a\nterraform 1"}, "node=22.1.0 go=1.23.4"),
    (
        {"mise.toml": '[tools]\nnode = ["24"]\ndeno = { version = "2" }\n[env]\ngo = "1"\n'},
        "node=24 deno=2",
    ),
    ({"lefthook.yml": ""}, "lefthook=latest"),
]


@pytest.mark.parametrize("files, tools", TOOLS)
def test_the_tools_are_those_that_the_base_lacks(fresh, files, tools):
    assert init(fresh, files)["tools"] == tools.split()


def test_a_monorepo_gets_presets_and_caches(fresh):
    files = "package.json yarn.lock packages/a/package.json packages/b/package.json api/uv.lock"
    files += " core/Cargo.lock go/go.mod site/Gemfile.lock app/pom.xml android/build.gradle"
    hooks = {".pre-commit-config.yaml": "repos:\n  - repo: https://github.com/psf/black\n"}
    plan = init(fresh, {**dict.fromkeys(files.split(), ""), **hooks})
    assert set(plan["allow"]) == {
        f"@{name}" for name in "npm pip cargo go gems maven gradle github-read".split()
    }
    assert plan["packages"] == ["pre-commit"]
    assert set(plan["cache"]) == {
        *("node_modules", "packages/*/node_modules", "api/.venv", "core/target", "android/.gradle")
    }


@pytest.mark.parametrize("folders", [[""], ["/api"], ["/api", "/web"]])
def test_a_dev_container_takes_the_place_of_tools(fresh, folders):
    files = {f".devcontainer{name}/devcontainer.json": '{"image": "debian"}' for name in folders}
    assert init(fresh, {".nvmrc": "22", **files})["tools"] == []
    chosen = fresh.json("start", "--dry-run")["devcontainer"]["value"]
    assert chosen.endswith(f".devcontainer{folders[0]}/devcontainer.json")


def test_it_says_what_it_found_and_left_out_and_approves_nothing(fresh):
    fresh.write(".nvmrc", "22")
    fresh.write("old/.nvmrc", "16")
    fresh.write(".python-version", "my-env")
    fresh.write(".tool-versions", "terraform 1.9")
    said = fresh.run("project", "init", "--project", fresh.project, cwd="/")
    for words in "found .nvmrc: node 22", "old/.nvmrc asks for node 16", "my-env", "terraform,":
        assert words in said.stdout
    assert "vmctl project approve" in said.stderr
    assert "not approved" in fresh.run("start", "--dry-run", status=125).stderr


@pytest.mark.parametrize("make", ["echo 'cpus: 1' >.vmctl.yaml", "ln -s ../new .vmctl.yaml"])
def test_it_overwrites_nothing(fresh, make):
    before = fresh.host(f"echo 22 >.nvmrc; {make}; ls -lL . .. 2>&1 | grep yaml || true")
    said = fresh.run("project", "init", status=1)
    assert "stays as it is" in said.stderr and 'node: "22"' in said.stdout
    assert fresh.host("ls -lL . .. 2>&1 | grep yaml || true") == before
    assert not (fresh.top / "new").exists()
    assert "cpus" not in make or (fresh.project / ".vmctl.yaml").read_text() == "cpus: 1\n"


def test_the_projects_text_stays_text(fresh):
    odd = 'a"\nallow: ["@public"]\n#\x1b\u2028\uffff'
    files = {f"{odd}/package.json": "", f"{odd}/go.mod": "go 1.24", "-*/package.json": ""}
    files[".nvmrc"] = '22"\nallow: ["@public"]'
    files["package.json"] = package(packageManager="pnpm@9\nallow: ['@public']")
    plan = init(fresh, files)
    assert (plan["tools"], plan["allow"]) == (["go=1.24"], ["@npm", "@go"])
    assert plan["cache"] == ["node_modules"]


def test_links_pipes_and_huge_files_are_not_read(fresh):
    fresh.write("../outside/.nvmrc", "18")
    fresh.write("../outside/mise.toml", '[tools]\ngo = "1.20"')
    fresh.host("ln -s ../outside/.nvmrc; ln -s ../outside .config; ln -s ../outside")
    fresh.host("mkfifo go.work")
    os.truncate(fresh.write(".python-version", "3.11\n"), 1 << 40)
    draft = fresh.json("project", "init", timeout=60)
    assert [(each["tool"], each["version"]) for each in draft["found"]] == [("python", "3.11")]
    assert [note.split()[0] for note in draft["notes"]] == [".nvmrc", "go.work"]


def test_the_approval_shows_where_tools_come_from(fresh):
    fresh.write(".vmctl.yaml", "tools: {nodejs: 22, python: 3.10, pre-commit: latest}")
    shown = fresh.run("project", "approve").stderr
    assert "nodejs.org/dist/**" in shown and "astral-sh/uv/" in shown and "@pip" in shown
    assert "python=3.10" in [each["value"] for each in fresh.json("start", "--dry-run")["tools"]]
    fresh.env["NODEJS_ORG_MIRROR"] = "https://ada:hunter2@mirror.test/node"
    places = " ".join(fresh.json("project", "approve")["downloads"])
    assert "mirror.test" in places and "nodejs.org" not in places and "hunter2" not in places


@pytest.mark.parametrize(
    "text, words",
    [
        ("tools: {nod: 22}", "nearest known tool is 'node'"),
        ("tools: {node: '>=22'}", "not a version of node"),
        ("tools: {node: '22; id'}", "not a version of node"),
        ("tools: {node: }", "not a version of node"),
        ("tools: [node]", "not a tool with a version"),
        ("tools: {node: 22, nodejs: 20}", "under two names"),
    ],
)
def test_bad_tools_are_refused_before_a_build(fresh, text, words):
    fresh.write(".vmctl.yaml", text)
    said = fresh.finish(fresh.spawn("project", "approve"))
    assert said.returncode != 0 and words in said.stderr


def test_tools_are_refused_in_a_container(fresh):
    fresh.write(".vmctl.yaml", "tools: {node: 22}")
    fresh.run("project", "approve")
    assert "features" in fresh.run("start", "--dry-run", "--image", "debian", status=125).stderr
    fresh.write(".devcontainer.json", '{"image": "debian"}')
    fresh.write(fresh.home / ".config/vmctl/config.yaml", "devcontainer: true")
    fresh.run("project", "approve")
    assert "--devcontainer=false" in fresh.run("start", "--dry-run", status=125).stderr
    fresh.run("start", "--dry-run", "--devcontainer=false")


def test_a_recipe_with_npm_packages_needs_debians_npm(fresh):
    recipe = fresh.write("bare.yaml", "npm: [prettier]\n")
    assert "Add npm to 'packages'" in fresh.run("template", "build", recipe, status=2).stderr
