"""Ended sessions with small made-up disks, which debugfs changes as a guest would."""

import hashlib
import json
import os
import pathlib
import random
import re
import subprocess
import tempfile

BLOCK = 4096
STATUS = "Package: tool\nStatus: install ok installed\nVersion: 1.0\n\n"
SYSTEM = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "etc/group": "root:x:0:\nsudo:x:27:\n",
    "etc/fstab": "/dev/sda / ext4 defaults 0 0\n",
    "etc/debian_version": "13.0\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/ssl/certs/ca-certificates.crt": "the usual authorities\n",
    "etc/systemd/system/old.service": "[Unit]\n",
    "bin/sh": "",
    "home/agent/notes": "one\ntwo\nthree\n",
    "usr/bin/tool": "\0program" * 30000,
    "var/lib/dpkg/status": STATUS,
    "var/lib/dpkg/info/tool.list": "/usr/bin\n/usr/bin/tool\n",
    "var/log/old.log": "first line\n",
    "var/cache/old": "",
    "tmp/old": "",
}
# The fields that every session's record has had since release 0.1.0, but for its id and name.
START = {
    **dict.fromkeys(("agent", "project", "share", "profile", "prompt", "parent", "worktree")),
    **dict.fromkeys(("warm", "edit", "sudo", "read_only_system", "display", "scope"), False),
    **dict.fromkeys(("cpus", "memory", "timeout", "disk", "generation"), 0),
    "command": [],
    "cache": [],
    "accelerator": None,
    "layer": "template",
    "started": "2026-01-01T12:00:00Z",
}


def run(*argv, **options):
    result = subprocess.run([str(word) for word in argv], capture_output=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def fill(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content.encode() if isinstance(content, str) else content)


def make_ext4(image, tree, size, *options):
    """Its files are root's, as those that debugfs writes are, whoever runs the tests."""
    as_root = ["unshare", "--map-root-user"] if os.getuid() != 0 else []
    run(*as_root, "/sbin/mke2fs", "-qFt", "ext4", "-b", BLOCK, *options, "-d", tree, image, size)


class Edit:
    """The changes of one session. Every time in it stays as it was."""

    def __init__(self, image, tree=None):
        self.image = image
        self.tree = tree
        self.made = set()
        self.script = []

    def do(self, *lines):
        self.script += lines

    def ask(self, line):
        self.flush()
        return run("/sbin/debugfs", "-R", line, self.image).decode()

    def write(self, path, content, mode=0o644, replace=False):
        source = self.image.with_name(f"content-{len(self.script)}")
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        folder, name = path.rsplit("/", 1)
        self.do(f'cd "{folder or "/"}"', *([f'rm "{name}"'] if replace else []))
        self.do(f'write {source} "{name}"', f'sif "{name}" mode 0{0o100000 | mode:o}', "cd /")

    def has(self, path):
        return path in self.made or os.path.lexists(f"{self.tree}{path}")

    def put(self, path, content="x\n", mode=0o644, time=None, link=None):
        """Writes or replaces a file or a link, with its folders. All get the time, in seconds."""
        folders = [str(each) for each in reversed(pathlib.PurePath(path).parents)]
        new = [folder for folder in folders if not self.has(folder)]
        self.do(*(f'mkdir "{folder}"' for folder in new), *[f'rm "{path}"'] * self.has(path))
        if link is None:
            self.write(path, content, mode)
        else:
            self.do(f'symlink "{path}" "{link}"')
        self.made.update(new, [path])
        for each in [*new, path] if time else []:
            self.do(f'sif "{each}" ctime @{time}', f'sif "{each}" mtime @{time}')

    def put_whiteout(self, path):
        """What overlayfs leaves in a container's written layer for a file that was removed."""
        self.put(path)
        folder, name = path.rsplit("/", 1)
        self.do(f'cd "{folder}"', f'rm "{name}"', f'mknod "{name}" c 0 0', "cd /")

    def poke(self, path, offset):
        """Inverts one byte where it lies, and touches no inode."""
        block = int(self.ask(f'bmap "{path}" {offset // BLOCK}'))
        self.invert(block * BLOCK + offset % BLOCK)

    def invert(self, position):
        with open(self.image, "r+b") as image:
            byte = os.pread(image.fileno(), 1, position)[0]
            os.pwrite(image.fileno(), bytes([byte ^ 0xFF]), position)

    def flush(self):
        script, self.script = "\n".join(self.script), []
        run(
            "/sbin/debugfs",
            "-w",
            "-f",
            "-",
            self.image,
            input=script.encode(errors="surrogateescape"),
        )


def chain(entries):
    lines, previous = [], None
    for entry in entries:
        entry = {"time": "2026-01-01T12:00:00.000000Z", "source": "host", **entry, "prev": previous}
        lines.append(json.dumps(entry))
        previous = hashlib.sha256(lines[-1].encode()).hexdigest()
    return "".join(line + "\n" for line in lines), previous


def digest_of(path):
    return hashlib.file_digest(path.open("rb"), "sha256").hexdigest()


class Store:
    """A user's store with one made-up template, whose layer.json has the `facts`."""

    def __init__(self, user, files=SYSTEM, size="64M", options=(), **facts):
        self.user = user
        self.work = pathlib.Path(tempfile.mkdtemp(dir=user.top))
        self.clean = self.work / "clean.raw"
        self.layer = user.mkdir(user.data / "layers/template")
        self.count = 0
        fill(self.work / "tree", files)
        make_ext4(self.clean, self.work / "tree", size, *options)
        run("qemu-img", "convert", "-O", "qcow2", self.clean, self.layer / "disk.qcow2")
        (self.layer / "layer.json").write_text(json.dumps({"format": 1, **facts}))

    def borrow_appliance(self, lender):
        """Takes a real template's kernel and appliance."""
        kernel = pathlib.Path(lender.json("template", "show", "base")["disk"]).with_name("kernel")
        if not (kernel.parent / "appliance/built").exists():
            lender.sh("true")
            build = lender.spawn("session", "diff", "last", "--engine", "guestfs")
            # That disk itself is of no interest, and takes long.
            assert any(b"Reading the disk" in line for line in build.stderr)
            build.terminate()
            lender.finish(build)
        run("cp", "-a", kernel, kernel.with_name("appliance"), self.layer)

    def edit(self):
        self.count += 1
        image = self.work / f"session-{self.count}/disk.raw"
        image.parent.mkdir()
        run("cp", "--sparse=always", self.clean, image)
        return Edit(image, self.work / "tree")

    def end(self, edit, log=(), **facts):
        """Makes a sealed session of it, whose layer holds only the clusters that differ."""
        edit.flush()
        name = edit.image.parent.name
        folder = self.user.mkdir(self.user.data / "sessions" / name)
        disk = folder / "disk.qcow2"
        run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", edit.image, disk)
        run("qemu-img", "rebase", "-F", "qcow2", "-b", "../../layers/template/disk.qcow2", disk)
        lists = {key: facts.pop(key, []) for key in ("ports", "denied", "warnings")}
        start = {"id": name, "name": name, **START, **facts}
        end = {"reason": "exit", "exit_code": 0, "disk_clean": True}
        image = {"layers": ["template"], "digests": [digest_of(self.layer / "disk.qcow2")]}
        seal = {"disk": digest_of(disk), "project": None, "recording": None}
        text, digest = chain(
            [{"type": "start", **start}, {"type": "image", **image}, *log]
            + [{"type": "end", **end}, {"type": "seal", **seal}]
        )
        (folder / "log.jsonl").write_text(text)
        record = {"format": 1, **start, **lists, **end, "digest": digest}
        (folder / "session.json").write_text(json.dumps(record))
        run("chown", "-R", "%d:%d" % self.user.account, self.user.data)
        return name


def diff(user, session, *flags, **options):
    return user.json("session", "diff", session, "--only", "disk", *flags, **options)


def levels(result):
    """Each changed path's highest level, or None."""
    return {
        each["path"]: each["flags"][0]["level"] if each["flags"] else None
        for each in result["disk"]
    }


DOCKER = "/var/lib/docker"
IMAGE, MIDDLE, APP, DB = (f"{DOCKER}/overlay2/{name}/diff" for name in ("0", "1", "app", "db"))
DATA, HOME_VOLUME = (f"{DOCKER}/volumes/{name}/_data" for name in ("data", "history"))
APP_STATE = f"{DOCKER}/containers/a1"
ACCOUNTS = "root:x:0:0::/root:/bin/sh\ndev:x:1234:1234::/work/dev:/bin/sh\n"
APP_CONFIG = '{"State":{"Pid":7,"Health":{"Log":["}"]}},"Path":"sleep","RestartCount":0}'


def store_with_containers(owner, more=(), **about):
    """A dev container beside a database, from one image of two layers. `more` has further
    files for the image, as pairs of path and content."""
    files = {
        **{f"{IMAGE}/{name}": content for name, content in SYSTEM.items()},
        f"{IMAGE}/etc/motd": "the oldest\n",
        f"{IMAGE}/opt/tool/a": "a\n",
        f"{IMAGE}/opt/tool/b": "b\n",
        f"{IMAGE}/opt/python/module.py": "",
        f"{IMAGE}/data/.keep": "",
        f"{MIDDLE}/etc/passwd": ACCOUNTS,
        f"{MIDDLE}/etc/motd": "one\ntwo\n",
        f"{MIDDLE}/opt/tool/c": "c\n",
        f"{MIDDLE}/work/dev/.profile": "",
        **{f"{MIDDLE}{path}": content for path, content in more},
        f"{APP}/built": "by the build\n",
        f"{APP}/../work/work/.keep": "",
        f"{DB}/started": "",
        f"{DATA}/old.rdb": "\0old",
        f"{HOME_VOLUME}/old": "",
        f"{APP_STATE}/config.v2.json": APP_CONFIG,
        f"{APP_STATE}/hostconfig.json": '{"Privileged":false}',
        f"{APP_STATE}/a1-json.log": "started\n",
        f"{APP_STATE}/hosts": "127.0.0.1 localhost\n",
    }
    mounts = {"app": {HOME_VOLUME: "/work/dev/.ssh", "/etc": "/outer"}, "db": {DATA: "/data"}}
    containers = [
        {
            "id": f"{name[0]}1",
            "service": name,
            "image": "debian",
            "layers": [top, MIDDLE, IMAGE],
            "mounts": [{"source": one, "target": other} for one, other in mounts[name].items()],
        }
        for name, top in (("app", APP), ("db", DB))
    ]
    lists = dict.fromkeys(("env", "at_start", "built_folders", "ports", "not_honoured"), [])
    files = SYSTEM | {os.path.normpath(name)[1:]: content for name, content in files.items()}
    return Store(owner, files, containers={"all": containers, "user": "dev", **lists, **about})


def change_in_containers(edit):
    """Gives {path: change}, which is what every engine must find."""
    edit.put(f"{APP}/etc/passwd", ACCOUNTS + "eve:x:0:0::/:/bin/sh\n")
    edit.put(f"{APP}/etc/motd", "one\ntwo\n")
    edit.put_whiteout(f"{APP}/etc/fstab")
    edit.put_whiteout(f"{APP}/etc/never-there")
    edit.put(f"{APP}/opt/tool/a", "a\n")
    edit.put(f"{APP}/opt/tool/d")
    edit.do(f"ea_set {APP}/opt/tool trusted.overlay.opaque y", f"rm {APP}/built")
    edit.do(f"ea_set {APP}/etc trusted.overlay.impure y")
    edit.do(f"ea_set {APP}/etc/motd trusted.overlay.origin {'h' * 29}")
    edit.put_whiteout(f"{DB}/var/log")
    edit.put(f"{DATA}/dump.rdb", "\0new")
    edit.put("/etc/passwd", "")
    gone = "/built /etc/fstab /opt/tool/b /opt/tool/c db:/var/log db:/var/log/old.log"
    return {
        **dict.fromkeys(gone.split(), "deleted"),
        **dict.fromkeys(["/opt/tool/d", "db:/data/dump.rdb"], "added"),
        **dict.fromkeys(["/etc/passwd", "VM:/etc/passwd"], "modified"),
    }


def random_files(seed):
    dice = random.Random(seed)
    sizes = (1, 60, 5000, 70000, 300000)
    # Text, since virt-diff prints the same for a binary file that changed as for a touched one.
    contents = [bytes(dice.choices(b"abcdefgh\n", k=dice.choice(sizes))) for _ in range(80)]
    return SYSTEM | {f"data/{n % 7}/{n}": content for n, content in enumerate(contents)}


def change_at_random(edit, files, seed):
    """Gives {path: change}, which is what every engine must find."""
    dice = random.Random(seed)
    expected = {}
    for number, name in enumerate(dice.sample([name for name in files if "data/" in name], 48)):
        path, kind = "/" + name, number % 12
        expected[path] = "modified"
        if kind == 0:
            edit.poke(path, dice.randrange(len(files[name])))
        elif kind == 1:
            edit.write(path, files[name] + b"more", replace=True)
        elif kind == 2:
            edit.write(path, files[name][:-1] + bytes([files[name][-1] ^ 1]), replace=True)
        elif kind == 3:
            edit.do(f"sif {path} mode 0{0o100000 | dice.choice([0o600, 0o755, 0o4755]):o}")
        elif kind == 4:
            edit.do(f"sif {path} {dice.choice(['uid', 'gid'])} {dice.randrange(70000, 80000)}")
        elif kind == 5:
            edit.do(f"ea_set {path} user.note {'v' * dice.choice([3, 900])}")
        elif kind == 6:
            edit.do(f"rm {path}", f"symlink {path} /{'t' * dice.choice([5, 200])}")
        elif kind == 7:
            edit.do(f"rm {path}")
            expected[path] = "deleted"
        elif kind == 8:
            edit.do(f"rm {path}", f"mkdir {path}")
            edit.write(path + "/inner", dice.randbytes(9000))
            expected[path + "/inner"] = "added"
        else:
            # The same content in other blocks, or a mere touch, is no change.
            del expected[path]
            if kind == 9:
                edit.write(path + ".new", dice.randbytes(100000))
                expected[path + ".new"] = "added"
            if kind == 10:
                edit.do(f"sif {path} mtime 1999")
            else:
                edit.write(path, files[name], replace=True)
    return expected


def run_virt_diff(user, session, appliance, timeout=1800):
    shown = user.json("session", "show", session)
    env = {"LIBGUESTFS_BACKEND": "direct", "LIBGUESTFS_PATH": str(appliance)}
    if shown["accelerator"] != "kvm":
        env["LIBGUESTFS_BACKEND_SETTINGS"] = "force_tcg"
    argv = ["virt-diff", "--checksum", "--uids", "--xattrs", "--format=qcow2"]
    argv += ["-a", shown["files"]["clean_disk"], "-A", shown["files"]["disk"]]
    result = user.finish(user.popen(argv, env=env), timeout=timeout)
    assert result.returncode == 0, result.stderr
    return result.stdout


def virt_diff(user, session, appliance):
    """What virt-diff finds, as {path: change}. It also lists files whose times alone differ."""
    text = run_virt_diff(user, session, appliance)
    found = {}
    entry = r"^([-+=]) [-dl] \d{4} +\d+ +\d+ +\d+ (?:\w{32} )?(/\S*).*\n(?=(.*))"
    for sign, path, following in re.findall(entry, text, re.M):
        if sign == "-":
            found[path] = "deleted"
        elif sign == "+" and path not in found:
            found[path] = "added"
        elif sign == "+" and not re.search("st_mode|st_uid|st_gid|xattrs", following):
            del found[path]
        elif following != "@@ End of diff @@":
            found[path] = "modified"
    return found
