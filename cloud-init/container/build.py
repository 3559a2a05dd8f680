"""Runs as root in a build's VM. Makes the containers that plan.json describes, leaves them stopped,
and gives the host a VmctlContainers."""

import grp
import json
import os
import pathlib
import re
import shlex
import signal
import subprocess
import sys
from typing import Any, cast

import compose
import rights
from project import USER, Project, make_folders
from steps import FOLDER, Failure, Json, note, notes, read, run, say, send_result, step

CLI = "/opt/devcontainer/node", "/opt/devcontainer/node_modules/@devcontainers/cli/devcontainer.js"
PROBES = {"loginInteractiveShell": "-lic", "interactiveShell": "-ic", "loginShell": "-lc"}
MARK = "\1vmctl\1"
# Prints the variables before the user's shell has read its files, and then after.
PROBE = """
while IFS=: read -r name _ uid _ _ _ shell; do
    case ${2%%:*} in "$name" | "$uid") break ;; esac
done </etc/passwd
printf "$3"; cat /proc/self/environ; printf "$3"
exec "${shell:-/bin/sh}" "$1" "printf '$3'; cat /proc/self/environ; printf '$3'"
"""
MISSING_SOURCE = re.compile(r"bind source path does not exist: (/.*?)\.?$", re.M)
OF_ROOT = "USER", "LOGNAME", "SHELL", "LANG", "TERM"
OF_ONE_SHELL = "PWD", "OLDPWD", "SHLVL", "_", "PS1", "TERM", "GPG_TTY"


def parse_env(entries: list[str]) -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def inspect(*ids: str) -> list[Json]:
    return cast(list[Json], json.loads(read("docker", "inspect", *ids)))


def list_containers() -> set[str]:
    return set(read("docker", "ps", "--all", "--quiet", "--no-trunc").split())


def as_script(command: str | list[object] | Json) -> str:
    """A command of the specification's: a shell line, a list of arguments, or several at once."""
    if isinstance(command, str):
        return command
    if isinstance(command, list):
        return shlex.join(map(str, command))
    starts = [f'sh -c {shlex.quote(as_script(each))} & all="$all $!"' for each in command.values()]
    end = "for one in $all; do wait $one || status=$?; done; exit $status"
    return "\n".join(["all= status=0", *starts, end])


def explain(lines: list[str]) -> Failure:
    """Finds the step that failed, and its cause, in the output of `devcontainer up`."""
    echo = re.compile(r'\s+at |Error: Command failed|\(status |Start: Run|Stop \(')
    lines = [line for line in lines if not echo.match(line)] or lines
    heads = [at for at, line in enumerate(lines) if re.match(r" > \[.*:$", line)]
    if not heads:
        return Failure(lines)
    name = re.sub(r"^ > \[[^]]*\] |:$", "", lines[heads[-1]])
    rest = lines[heads[-1] + 1 :]
    output = rest[: rest.index("------")] if "------" in rest else rest
    output = [re.sub(r"^(#\d+ )?\d+\.\d+ ", "", line) for line in output]
    if feature := re.search(r'ERROR: Feature "(.*?)" \(', "\n".join(output)):
        return Failure(output, f"Installing the feature {feature[1]}")
    verdict = [line[-300:] for line in rest if "failed to solve" in line][:1]
    return Failure(output + verdict, f"The step `{name[:120]}`")


class Build:
    # Known once the container is up.
    main: Json
    user: str
    merged: Json

    def __init__(self, plan: Json) -> None:
        self.plan, self.config = plan, plan["config"]
        self.project = Project(plan) if "project" in plan else None
        home = pathlib.Path(FOLDER, "home")
        for folder in home, home / ".docker":
            make_folders(folder)
        # This folder is in memory, so no disk gets the stand-ins.
        logins = {host: {"auth": login} for host, login in plan["logins"].items()}
        (home / ".docker/config.json").write_text(json.dumps({"auths": logins}))
        os.environ.update(DOCKER_CONFIG=str(home / ".docker"), HOME="/home/agent")
        self.top = self.project.top if self.project else home
        self.file = pathlib.Path(plan.get("file", home / ".devcontainer.json"))
        variables = parse_env(plan["variables"])
        own = {name: value for name, value in os.environ.items() if name not in OF_ROOT}
        # The specification gives the container's user the ids of whoever builds it.
        self.as_user: dict[str, Any] = dict(
            user=USER,
            group=USER,
            extra_groups=[grp.getgrnam("docker").gr_gid],
            cwd=self.top,
            env={**variables, **own, "PWD": str(self.top), "BUILDKIT_PROGRESS": "plain"},
        )

    def start_docker(self) -> None:
        step("Starting Docker")
        read("systemctl", "start", "docker.service")
        if self.plan["plain_registries"]:
            path = pathlib.Path("/etc/docker/daemon.json")
            settings = json.loads(path.read_text())
            settings.setdefault("insecure-registries", []).extend(self.plan["plain_registries"])
            path.write_text(json.dumps(settings))
            read("systemctl", "restart", "docker.service")
        if (driver := read("docker", "info", "--format", "{{.Driver}}").strip()) != "overlay2":
            raise Failure([f"Docker uses {driver}. Leave its storage driver at overlay2."])

    def prepare_project(self) -> None:
        assert self.project
        step("Reading the project")
        self.project.mount()
        if command := self.config.pop("initializeCommand", None):
            step("Running initializeCommand, in the VM")
            try:
                run("sh", "-c", as_script(command), **self.as_user)
            except Failure as failure:
                note("initializeCommand failed in the VM: " + " ".join(failure.lines[-2:])[:200])
        self.project.supply_env_files()
        if files := self.plan["compose_files"]:
            step("Reading the Compose files")
            self.config["dockerComposeFile"] = compose.merge(self.project, files, **self.as_user)

    def pull(self) -> None:
        """Unlike a builder, the daemon puts a login in a header, where a stand-in works."""
        for image, source in self.plan["pulls"].items():
            step(f"Pulling {image}")
            try:
                run("docker", "pull", source)
                if source != image:
                    read("docker", "tag", source, image)
            except Failure:
                # Any other may be of a stage or a service that is not used.
                if image == self.plan.get("image"):
                    raise

    def bring_up(self) -> Json:
        step("Building and starting the container")
        override = pathlib.Path(FOLDER, "devcontainer.json")
        override.write_text(json.dumps(self.config))
        # The name only says where relative paths start, and the CLI takes no other than these two.
        is_dotted = self.file.name.startswith(".")
        named = self.file.with_name("." * is_dotted + "devcontainer.json")
        command: list[str | pathlib.Path]
        command = [*CLI, "up", "--workspace-folder", self.top, "--config", named]
        command += ["--override-config", override, "--mount-workspace-git-root=false"]
        command += ["--gpu-availability", "none", "--user-data-folder", f"{FOLDER}/home/data"]
        command += ["--skip-post-create", "--include-merged-configuration"]
        if not self.file.with_name("." * is_dotted + "devcontainer-lock.json").exists():
            command.append("--no-lockfile")
        outcome = pathlib.Path(FOLDER, "outcome.json")
        while True:
            try:
                with outcome.open("w") as output:
                    run(*command, output=output, **self.as_user)
                return cast(Json, json.loads(outcome.read_text().splitlines()[-1]))
            except Failure as failure:
                # A feature or an image may mount a folder that it expects of the host.
                found = MISSING_SOURCE.search("\n".join(failure.lines))
                if not found or os.path.lexists(found[1]):
                    raise explain(failure.lines)
                make_folders(pathlib.Path(found[1]))

    def enter(self, *argv: str, env: dict[str, str] | None = None) -> list[str]:
        """The arguments that run a program in the container, as its user."""
        flags = [f"--env={name}={value}" for name, value in (env or {}).items()]
        return ["docker", "exec", "--user", self.user, *flags, *argv]

    def find_env(self) -> dict[str, str]:
        """The image's variables, with those of the user's shell and then remoteEnv over them."""
        env = parse_env(self.main["Config"]["Env"] or [])
        if flags := PROBES.get(self.merged.get("userEnvProbe", "loginInteractiveShell")):
            argv = self.enter(self.main["Id"], "sh", "-c", PROBE, "sh", flags, self.user, MARK)
            try:
                parts = read(*argv, timeout=120).split(MARK)
                before, after = (parse_env(part.split("\0")) for part in (parts[1], parts[3]))
            except (Failure, IndexError, subprocess.TimeoutExpired):
                before = after = {}
                note("the user's shell did not run, so its start-up files set no variable")
            own = env.get("PATH", "").split(":")
            env.update(
                (name, value)
                for name, value in after.items()
                if value != before.get(name) and name not in OF_ONE_SHELL
            )
            # Some systems' /etc/profile starts the PATH anew.
            probed = env.get("PATH", "").split(":")
            if lost := [folder for folder in own if folder not in probed]:
                env["PATH"] = ":".join(lost + probed)
        env.update(self.merged.get("remoteEnv") or {})
        return {name: str(value) for name, value in env.items() if value is not None}

    def list_scripts(self, hook: str) -> list[str]:
        scripts = map(as_script, self.merged.get(f"{hook}s") or [])
        return [script for script in scripts if script.strip()]

    def run_commands(self, folder: str) -> None:
        hooks = "onCreateCommand", "updateContentCommand", "postCreateCommand"
        scripts = [(hook, script) for hook in hooks for script in self.list_scripts(hook)]
        env = {**find_mirrors(), **self.find_env()} if scripts else {}
        env.update(parse_env(self.plan["command_env"]))
        for hook, script in scripts:
            step(f"Running {hook}")
            run(*self.enter("--workdir", folder, self.main["Id"], "sh", "-c", script, env=env))

    def is_of_project(self, path: str) -> bool:
        return self.project is not None and self.project.holds(path)

    def describe(self, container: Json) -> Json:
        folders = container["GraphDriver"]["Data"]
        mounts = []
        for mount in sorted(container["Mounts"], key=lambda mount: cast(str, mount["Destination"])):
            source, target = mount["Source"], mount["Destination"]
            if self.is_of_project(source):
                source = os.path.realpath(source)
            elif mount["Type"] == "bind" and source not in (*compose.SOCKETS, str(compose.EMPTY)):
                note(f"the mount at {target} shows the VM's {source}, and not your computer's")
            if source:
                mounts.append({"source": source, "target": target, "read_only": not mount["RW"]})
        described = {
            "id": container["Id"],
            "image": container["Config"]["Image"],
            "layers": [folders["UpperDir"], *folders["LowerDir"].split(":")],
            "mounts": mounts,
        }
        if service := name_service(container):
            described["service"] = service
        if setting := next(rights.list_root_settings(container, self.is_of_project), None):
            described["root_setting"] = setting
        return described

    def finish(self, ids: set[str], folder: str) -> Json:
        step("Stopping the containers")
        result: Json = {"user": self.user, "built_folders": [], "ports": []}
        result["env"] = [f"{name}={value}" for name, value in self.find_env().items()]
        result["at_start"] = self.list_scripts("postStartCommand")
        result["at_start"] += self.list_scripts("postAttachCommand")
        for port in self.merged.get("forwardPorts") or []:
            note(f"the image's own forwardPorts are not published; --publish {port} adds one")

        # In the order in which they were started, which is that of their needs.
        found = sorted(inspect(*ids), key=lambda each: cast(str, each["State"]["StartedAt"]))
        running = [each for each in found if each["State"]["Running"]]
        for each in found:
            if each["Id"] == self.main["Id"] and each not in running:
                lines = run("docker", "logs", "--tail=20", each["Id"])
                raise Failure([*lines, "(it has ended, and must not)"], "The container's command")
            if each["State"]["ExitCode"] != 0:
                last = " ".join(run("docker", "logs", "--tail=2", each["Id"]))[:200]
                note(f"the service {name_service(each)} has failed in the build: {last}")
        for each in reversed(running):
            stop(each)
        running.sort(key=lambda each: cast(bool, each["Id"] != self.main["Id"]))
        result["all"] = list(map(self.describe, running))
        if self.project:
            self.leave_project(result, pathlib.Path(folder))
        return {**result, "not_honoured": notes}

    def leave_project(self, result: Json, workspace: pathlib.Path) -> None:
        assert self.project
        sources: set[str]
        sources, mount_points, is_mounted = set(), set(), False
        for container in result["all"]:
            shared = [each for each in container["mounts"] if self.is_of_project(each["source"])]
            sources.update(each["source"] for each in shared)
            for outer in shared:
                for inner in container["mounts"]:
                    below = os.path.relpath(inner["target"], outer["target"])
                    mount_points.add(os.path.normpath(os.path.join(outer["source"], below)))
                if container is result["all"][0]:
                    is_mounted |= workspace.is_relative_to(outer["target"])
        if workspace.name or is_mounted:
            result["workspace"] = str(workspace)
        if workspace.name and not is_mounted:
            note(f"in a session, the project covers what the build has left in {workspace}")
        sources.discard(str(self.project.top))
        result["built_folders"] = self.project.finish(sources, mount_points)

    def run(self) -> Json:
        self.start_docker()
        others = list_containers()
        if self.project:
            self.prepare_project()
        self.pull()
        outcome = self.bring_up()
        self.main = inspect(outcome["containerId"])[0]
        self.user, self.merged = outcome["remoteUser"], outcome["mergedConfiguration"]
        folder = outcome["remoteWorkspaceFolder"]
        ids = list_containers() - others
        self.run_commands(folder)
        return self.finish(ids, folder)


def name_service(container: Json) -> str | None:
    labels: dict[str, str] = container["Config"]["Labels"] or {}
    return labels.get("com.docker.compose.service")


def find_mirrors() -> dict[str, str]:
    """The variables that lead a container's npm and pip to the mirrors that the VM's have."""
    found = {}
    for name, path, key in (
        ("npm_config_registry", "/etc/npmrc", "registry"),
        ("PIP_INDEX_URL", "/etc/pip.conf", "index-url"),
    ):
        text = pathlib.Path(path).read_text() if os.path.exists(path) else ""
        if setting := re.search(rf"^{key} ?= ?(\S+)", text, re.M):
            found[name] = setting[1]
    return found


def stop(container: Json) -> None:
    """A process 1 such as `sleep infinity` never hears the signal, and is not waited for."""
    name = (container["Config"].get("StopSignal") or "TERM").removeprefix("SIG")
    number = int(name) if name.isdigit() else getattr(signal, f"SIG{name}", 0)
    try:
        status = pathlib.Path(f"/proc/{container['State']['Pid']}/status").read_text()
    except OSError:
        status = ""
    masks = re.findall(r"^Sig(?:Cgt|Blk):\s+(\w+)", status, re.M)
    is_deaf = number and not any(int(mask, 16) >> (number - 1) & 1 for mask in masks)
    is_deaf = is_deaf and not container["HostConfig"].get("Init")
    read("docker", "stop", "--time", "0" if is_deaf else "60", container["Id"])


if __name__ == "__main__":
    try:
        send_result(Build(json.loads(pathlib.Path(FOLDER, "plan.json").read_text())).run())
    except Failure as failure:
        for line in failure.lines[-20:]:
            say("vmctl-cause", line[:400])
        if failure.step:
            say("vmctl-failed", failure.step)
        sys.exit(1)
