"""Runs the real vmctl as some account, in an environment of its own."""

import collections
import contextlib
import copy
import json
import os
import pathlib
import pwd
import re
import resource
import subprocess
import tempfile
import time

from privileges import without_capabilities

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]

# What a build needs in order to reach the host's mirror.
PASSED_ON = ("http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "VMCTL_ACCEL")

PROGRAMS = ("vmctl", "qemu", "bwrap", "virtiofsd")

Account = collections.namedtuple("Account", "uid gid")

# Tests kill processes, and must never take a VM of the user's own for theirs. A limit that Linux
# ignores marks them: it is inherited through jails and detaching, and anyone can read it.
RLIMIT_LOCKS = 10
MARK = 1 << 30 | os.getpid()
resource.setrlimit(RLIMIT_LOCKS, (MARK, resource.getrlimit(RLIMIT_LOCKS)[1]))


def ordinary_account():
    try:
        entry = pwd.getpwnam("vmctl-test")
        return Account(entry.pw_uid, entry.pw_gid)
    except KeyError:
        return Account(os.getuid(), os.getgid())


def wait_until(condition, timeout=120):
    """Gives the condition's first true value. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


def processes(uid):
    """This run's processes of that account that are vmctl's or its helpers, as {pid: name}."""
    found = {}
    for entry in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            name = (entry / "comm").read_text().strip()
            if not name.startswith(PROGRAMS) or str(MARK) not in (entry / "limits").read_text():
                continue
            status = (entry / "status").read_text()
        except OSError:
            continue
        # A detached supervisor that has ended is init's to collect, whenever that gets to it.
        if "zombie" not in status and int(status.split("Uid:")[1].split()[0]) == uid:
            found[int(entry.name)] = name
    return found


def status_of(pid):
    text = pathlib.Path(f"/proc/{pid}/status").read_text()
    return dict(re.findall(r"^(\w+):\s+(\S+)", text, re.M))


def peak_memory(pid):
    try:
        return int(status_of(pid)["VmHWM"]) * 1024
    except (OSError, KeyError):
        return 0


class Vmctl:
    def __init__(self, checkout, account, top):
        self.checkout = checkout
        self.program = checkout / "build/vmctl/vmctl"
        self.account = account
        self.top = self.own(top)
        self.home = self.mkdir(top / "home")
        self.project = self.mkdir(top / "project")
        self.env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env.update(PATH="/usr/bin:/bin", HOME=str(self.home), LANG="C.UTF-8")
        self.env["G_DEBUG"] = "fatal-criticals"
        # Git's upkeep would otherwise go on in the project after the command that began it.
        self.env["GIT_CONFIG_PARAMETERS"] = "'gc.autoDetach=false' 'maintenance.autoDetach=false'"

    @property
    def data(self):
        if "VMCTL_HOME" in self.env:
            return pathlib.Path(self.env["VMCTL_HOME"]) / "data"
        return self.home / ".local/share/vmctl"

    def own(self, path):
        os.chown(path, *self.account, follow_symlinks=False)
        return path

    def mkdir(self, path):
        if not path.exists():
            self.mkdir(path.parent)
            path.mkdir()
            self.own(path)
        return path

    def write(self, name, content):
        path = self.project / name
        self.mkdir(path.parent)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.own(path)

    def in_new_project(self):
        other = copy.copy(self)
        other.env = dict(self.env)
        other.project = self.own(pathlib.Path(tempfile.mkdtemp(dir=self.top)))
        return other

    def define(self, text, name="shell"):
        """In place of `shell`, and with no cloud-init, a definition needs no build."""
        self.run("agent", "create", name, "--replace", "--file", self.write("../a.yaml", text))
        return self

    def without_proxy(self):
        self.env = {name: value for name, value in self.env.items() if "proxy" not in name}
        return self

    def borrow_images(self, lender, state=None):
        """Gives this user a state folder of its own that holds the lender's images."""
        state = self.mkdir(state or self.top / "state")
        self.env["VMCTL_HOME"] = str(state)
        self.mkdir(self.data)
        for part in ("layers", "templates", "agents"):
            source = lender.data / part
            same_disk = source.stat().st_dev == state.stat().st_dev
            link = ["-l"] if same_disk and lender.account == self.account else []
            subprocess.run(["cp", "-a", *link, source, self.data], check=True)
        for lock in self.data.glob("layers/*/lock"):
            lock.unlink()
        subprocess.run(["chown", "-R", "%d:%d" % self.account, self.data], check=True)
        return self

    def popen(self, argv, env=None, **options):
        if os.getuid() == 0:
            options.update(user=self.account.uid, group=self.account.gid, extra_groups=[])
        for stream in ("stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("cwd", self.project)
        with without_capabilities():
            return subprocess.Popen(argv, env={**self.env, **(env or {})}, **options)

    def spawn(self, *args, **options):
        return self.popen([self.program, *args], **options)

    @staticmethod
    def finish(process, data=None, timeout=600, text=True):
        try:
            out, err = process.communicate(data, timeout=timeout)
        finally:
            process.kill()
        if text:
            out, err = (part and part.decode(errors="replace") or "" for part in (out, err))
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, *args, status=0, data=None, text=True, timeout=600, **options):
        if data is not None:
            options["stdin"] = subprocess.PIPE
        result = self.finish(self.spawn(*args, **options), data, timeout, text)
        assert result.returncode == status, result.stderr + result.stdout[-1000:]
        return result

    def host(self, script):
        """Runs a shell line on the host, as this user."""
        result = self.finish(self.popen(["sh", "-ec", script]))
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def sh(self, script, *flags, **options):
        """Runs a shell line in a new session, and gives its output."""
        return self.run("start", *flags, "--", "sh", "-ec", script, **options).stdout

    def detach(self, *flags, command=("sleep", "infinity")):
        return Session(self, self.run("start", "--detach", *flags, "--", *command).stdout.strip())

    def running(self):
        return {each["id"] for each in self.json("session", "ls") if each["state"] == "running"}

    def find_process(self, name, before=()):
        """The id of this user's process of that name that is not among those from before."""
        found = processes(self.account.uid).items()
        return next((pid for pid, its in found if its == name and pid not in before), None)

    @contextlib.contextmanager
    def small_disk(self, path, size):
        """Needs the `namespaces` fixture."""
        options = f"size={size},uid=%d,gid=%d" % self.account
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", path], check=True)
        try:
            yield path
        finally:
            subprocess.run(["umount", "--lazy", path], check=True)

    def leftovers(self):
        """Processes and sockets of this user's sessions."""
        sockets = [path for path in self.data.glob("sessions/*/*") if path.is_socket()]
        return {*processes(self.account.uid).items(), *sockets}


class Session:
    def __init__(self, user, id):
        self.user = user
        self.id = id

    def exec(self, *command, **options):
        return self.user.run("session", "exec", self.id, "--", *command, **options)

    def sh(self, script, **options):
        return self.exec("sh", "-ec", script, **options).stdout

    def log(self, *flags):
        text = self.user.run("session", "log", self.id, "--json", *flags).stdout
        return [json.loads(line) for line in text.splitlines()]

    def show(self):
        return self.user.json("session", "show", self.id)
