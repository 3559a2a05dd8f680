"""Real builds of images and dev containers, from a registry in the tests' own network. Only
Docker's installation uses the real mirrors."""

import base64
import json

import pytest

import containers
from containers import BUSYBOX, DEBIAN, FEATURE, REDIS
from internet import isolated

VIA = "--allow", containers.VIA
PASSWORD = "made-up-password-8271"
SLOW = dict(timeout=3600)


@pytest.fixture(scope="module")
def world(built, new_user, root):
    layer = containers.debian_layer()
    containers.install_docker(built, "shell")
    with isolated(new_user().project) as internet:
        with containers.serve(internet, layer) as registry:
            with containers.serve(internet, password=PASSWORD):
                yield internet, registry


@pytest.fixture
def user(built, world):
    user = built.in_new_project().without_proxy()
    user.env["SSL_CERT_FILE"] = str(world[0].ca)
    return user


def configure(user, **config):
    user.write(".devcontainer/devcontainer.json", json.dumps(config))
    user.run("project", "approve", "--yes")


def start(user, *flags, script="true", **options):
    return user.run("start", *flags, "--", "sh", "-ec", script, **SLOW, **options)


def layer_of(user, *flags):
    """The folder of the generation that a start would use."""
    name = user.json("start", "--dry-run", *flags)["container"]["source"]
    record = json.loads((user.data / f"projects/{name}.json").read_text())
    return user.data / "layers" / record["layer"]


def built_containers(user, *flags):
    return json.loads((layer_of(user, *flags) / "layer.json").read_text())["containers"]


def test_a_private_image_is_pulled_once_for_all_projects_and_leaves_no_login(user):
    login = base64.b64encode(f"{containers.USER}:{PASSWORD}".encode()).decode()
    config = {"auths": {f"https://{containers.PRIVATE}/v1/": {"auth": login}}}
    user.env["DOCKER_CONFIG"] = str(user.mkdir(user.project.with_suffix(".docker")))
    user.write(f"{user.env['DOCKER_CONFIG']}/config.json", json.dumps(config))
    flags = "--image", f"{containers.PRIVATE}/busybox"
    said = start(user, *flags, "--share", "none", "--rebuild").stderr
    assert f"the login for {containers.PRIVATE} comes from" in said
    made = built_containers(user, *flags)
    assert [each["image"] for each in made["all"]] == [flags[1]] and made["user"] == "root"
    assert all("/overlay2/" in folder for folder in made["all"][0]["layers"])
    disk = (layer_of(user, *flags) / "disk.qcow2").read_bytes()
    assert PASSWORD.encode() not in disk and login.encode() not in disk and b'"auths"' not in disk
    assert "Provisioning" not in start(user.in_new_project(), *flags).stderr


COMPOSE = f"""
services:
  app:
    build: {{context: .., dockerfile: .devcontainer/Dockerfile}}
    command: sleep infinity
    env_file: [../.env]
    environment: ["PRICE=$$5", "WORD=${{WORD:-none}}"]
    volumes: [../..:/workspaces:cached, ~/.ssh:/home/dev/.ssh, "cache:/cache"]
    depends_on: [db]
  db:
    image: {REDIS}
    volumes: [../redis.conf:/etc/redis.conf:ro]
volumes: {{cache: {{external: true}}}}
"""
POST_CREATE = """mkdir -p node_modules/new; id -u >node_modules/new/uid; echo more >>README
ls -A . node_modules >node_modules/seen; cat .env .npmrc >>node_modules/seen
redis-cli -h db set made in-build; hello >~/greeted; echo 'export FROM_RC=1' >>~/.profile"""


def test_compose_with_a_dockerfile_features_and_commands(user, world):
    user.write(".devcontainer/Dockerfile", f"FROM {DEBIAN}\nCOPY README /README\nENV OF_IMAGE=1\n")
    user.write(".devcontainer/compose.yml", COMPOSE)
    user.write(".devcontainer/own/devcontainer-feature.json", '{"id": "own", "version": "1.0.0"}')
    user.write(".devcontainer/own/install.sh", "#!/bin/sh\ntouch /own\n")
    user.write(".env", "TOP_SECRET=hidden-value-5512\n")
    user.write(".npmrc", "//npm.test/:_authToken=hidden-token-9913\n")
    user.write("README", "text\n")
    user.write("redis.conf", "port 6379\n")
    user.write("node_modules/of-host/index.js", "")
    configure(
        user,
        dockerComposeFile="compose.yml",
        service="app",
        workspaceFolder="/workspaces/${localWorkspaceFolderBasename}",
        features={FEATURE: {"greeting": "hi"}, "./own": {}},
        remoteUser="dev",
        remoteEnv={"PATH": "${containerEnv:PATH}:/more", "LATE": "${localEnv:GIVEN}"},
        initializeCommand=f"touch {user.project}/initialized",
        postCreateCommand=POST_CREATE,
        postStartCommand={"one": ["touch", "/tmp/a b"]},
        forwardPorts=["db:6379"],
    )
    flags = "--devcontainer", *VIA, "--env", "WORD=said"
    said = start(user, *flags).stderr
    assert "Running postCreateCommand" in said and "changes to README, initialized" in said
    assert "/home/dev/.ssh is left out" in said and ".env is missing or hidden" in said
    assert (user.project / "README").read_text() == "text\n"
    assert not (user.project / "initialized").exists()

    made = built_containers(user, *flags)
    workspace = f"/workspaces/{user.project.name}"
    assert [each["service"] for each in made["all"]] == ["app", "db"]
    assert (made["user"], made["workspace"], made["ports"]) == ("dev", workspace, ["db:6379"])
    assert made["built_folders"] == ["node_modules"] and len(made["at_start"]) == 1
    assert {"OF_IMAGE=1", "HELLO_FEATURE=1", "FROM_RC=1", "PRICE=$5", "WORD=said"} < {*made["env"]}
    shared = {"source": str(user.project), "target": workspace}
    assert shared in made["all"][0]["mounts"]
    disk = (layer_of(user, *flags) / "disk.qcow2").read_bytes()
    assert b"hidden-value-5512" not in disk and b"hidden-token-9913" not in disk

    requests = world[1].requests()
    script = """cat node_modules/new/uid ~/greeted; echo $LATE; redis-cli -h db get made
        test -e /own -a -e '/tmp/a b'; ! grep of-host node_modules/seen"""
    again = start(user, *flags, "--env", "GIVEN=now", script=script)
    assert "Provisioning" not in again.stderr and world[1].requests() == requests
    assert again.stdout == "1000\nhi\nnow\nin-build\n"


def test_a_failed_build_names_its_step_and_leaves_the_earlier_layer(user):
    good = f"FROM {BUSYBOX}\nRUN touch /built\n"
    user.write(".devcontainer/Dockerfile", good)
    user.write(".vmctl.yaml", f"cloud-init: 'runcmd: [touch /of-vm]'\nbuild-allow: ['{VIA[1]}']")
    configure(user, build={"dockerfile": "Dockerfile"}, runArgs=["--rm", "--gpus=all"])
    start(user, "--devcontainer")
    earlier = layer_of(user, "--devcontainer")

    user.write(".devcontainer/Dockerfile", good + "RUN echo the-cause; wget http://denied.test/\n")
    user.run("project", "approve", "--yes")
    said = start(user, "--devcontainer", status=125).stderr
    assert "the step `RUN echo the-cause; wget http://denied.test/` failed" in said
    assert "| the-cause" in said and "denied.test to 'build-allow'" in said

    user.write(".devcontainer/Dockerfile", good)
    user.run("project", "approve", "--yes")
    assert "Provisioning" not in start(user, "--devcontainer").stderr
    assert layer_of(user, "--devcontainer") == earlier
    assert ".container" in user.run("df").stdout

    user.host("rm -r .devcontainer")
    user.run("prune")
    assert not list(user.data.glob(f"projects/*{user.project.name.replace('_', '-')}*"))
