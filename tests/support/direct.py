"""Sessions with no VM: a command on the host works in the mounted view, in the guest's place."""

import subprocess

from harness import Vmctl

GIT_ENV = {
    "GIT_AUTHOR_NAME": "t",
    "GIT_AUTHOR_EMAIL": "t@example.com",
    "GIT_COMMITTER_NAME": "t",
    "GIT_COMMITTER_EMAIL": "t@example.com",
}


class Direct(Vmctl):
    def __init__(self, user):
        self.__dict__.update(user.__dict__)
        self.env.update(GIT_ENV)
        self.point = self.mkdir(self.top / "view")
        self.wrapper = []
        self.limits = []  # A command that the whole session runs under.

    def mount_as_in_a_vm(self, repository=None):
        """From now on the guest has the view where a VM does, which git needs in order to read its
        configuration. `repository` is the git folder of a project that is a linked worktree."""
        places = {"/run/vmctl-share": self.point, self.project: self.point / "project"}
        if repository:
            places[repository] = self.point / "repository"
        self.wrapper = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--chdir", self.project]
        for place, source in places.items():
            self.wrapper += ["--bind", source, place]
        return self

    def begin(self, script, *settings, **options):
        tool = self.checkout / "build/tests/mount-view"
        command = [*self.wrapper, "sh", "-ec", script]
        return self.popen([*self.limits, tool, self.point, *settings, "--", *command], **options)

    def guest(self, script, *settings, status=0):
        result = self.finish(self.begin(script, *settings))
        assert result.returncode == status, result.stderr
        return result

    def turns(self, *scripts, settings=()):
        """One session, in which guest and host take turns. Gives what the guest printed."""
        pause = "\necho turn >&2; read _\n"
        process = self.begin(pause.join(scripts[::2]), *settings, stdin=subprocess.PIPE)
        for script in scripts[1::2]:
            said = b""
            while not said.endswith(b"turn\n"):
                line = process.stderr.readline()
                assert line, said
                said += line
            script() if callable(script) else self.host(script)
            process.stdin.write(b"\n")
            process.stdin.flush()
        result = self.finish(process)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def changes(self, session="last"):
        changes = self.json("session", "diff", session, "--only", "project")["project"]
        return {change["path"]: change for change in changes}

    def restore(self, verb, *args, **options):
        return self.json("session", verb, "last", *args, **options)

    def read(self, name):
        return (self.project / name).read_text()


def refused(*commands):
    """A script that fails if any of the commands succeeds."""
    return "".join(
        f"if ({each}) 2>/dev/null; then echo {i} went through >&2; exit 1; fi\n"
        for i, each in enumerate(commands)
    )
