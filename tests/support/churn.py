"""Seeded random work on the current folder, which prints the outcome of every operation.

usage: churn.py SEED COUNT [--no-links] [--held-names]
"""

import ctypes
import errno
import hashlib
import mmap
import os
import random
import stat
import sys

NAMES = ["a", "b", "c", "d e", "ü", os.fsdecode(b"\xff"), "x.txt"]
HELD_NAMES = ["a", "b", "ü", ".envrc", ".ENVRC", ".vscode", "tasks.json"]
RENAME_EXCHANGE = 2
AT_FDCWD = -100


def snapshot(top, times=False):
    """Every path's type, mode and content; with `times`, also when it was modified."""
    found = {}
    for folder, folders, files in os.walk(top):
        for path in [folder] + [os.path.join(folder, name) for name in folders + files]:
            status = os.lstat(path)
            content = None
            if stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    content = hashlib.sha1(file.read()).hexdigest()
            facts = (oct(status.st_mode), content, status.st_mtime_ns if times else None)
            found[os.path.relpath(path, top)] = facts
    return found


class Churn:
    def __init__(self, seed, names):
        self.names = names
        self.random = random.Random(seed)
        self.held = []

    def path(self, fresh=0.2):
        """Mostly one that exists. None leads through a link."""
        path = "."
        while True:
            names = sorted(os.listdir(path))
            names = self.names if not names or self.random.random() < fresh else names
            path = os.path.join(path, self.random.choice(names))
            if os.path.islink(path) or not os.path.isdir(path) or self.random.random() < 0.3:
                return path

    def data(self):
        size = self.random.choice([0, 1, 30, 30, 5000, 5000, 200000])
        return (
            self.random.randbytes(size) if self.random.random() < 0.5 else b"line\n" * (size // 5)
        )

    def open(self, flags, fresh=0.2):
        return os.open(self.path(fresh), flags | os.O_NOFOLLOW, 0o644)

    def write(self):
        flags = self.random.choice([os.O_TRUNC, os.O_APPEND, os.O_EXCL, 0])
        with open(self.open(os.O_WRONLY | os.O_CREAT | flags, 0.5), "wb") as file:
            return file.write(self.data())

    def read(self):
        with open(self.open(os.O_RDONLY), "rb") as file:
            return hashlib.sha1(file.read()).hexdigest()

    def hold(self):
        self.held.append(self.open(os.O_RDWR))
        if len(self.held) > 4:
            os.close(self.held.pop(0))

    def use_held(self):
        if self.held:
            fd = self.random.choice(self.held)
            os.pwrite(fd, self.data()[:100], self.random.randrange(9000))
            return hashlib.sha1(os.pread(fd, 1 << 20, 0)).hexdigest()

    def map(self):
        with open(self.open(os.O_RDWR), "r+b") as file:
            if size := os.fstat(file.fileno()).st_size:
                with mmap.mmap(file.fileno(), size) as memory:
                    memory[self.random.randrange(size)] = self.random.randrange(256)
                    memory.flush()

    def truncate(self):
        with open(self.open(os.O_WRONLY), "wb") as file:
            file.truncate(self.random.choice([0, 10, 70000, 1 << 20]))

    def chmod(self):
        if not os.path.islink(path := self.path()):
            os.chmod(path, 0o700 | self.random.randrange(0o100))

    def touch(self):
        when = self.random.randrange(10**18)
        os.utime(self.path(), ns=(when, when), follow_symlinks=False)

    def mkdir(self):
        os.mkdir(self.path(0.6))

    def remove(self):
        (os.rmdir if self.random.random() < 0.4 else os.unlink)(self.path())

    def rename(self):
        os.rename(self.path(), self.path(0.5))

    def exchange(self):
        libc = ctypes.CDLL(None, use_errno=True)
        one, other = os.fsencode(self.path()), os.fsencode(self.path())
        if libc.renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) < 0:
            return errno.errorcode[ctypes.get_errno()]

    def symlink(self):
        os.symlink(self.random.choice(["..", "a", "../b", "/nowhere"]), self.path(0.7))

    def link(self):
        os.link(self.path(), self.path(0.7), follow_symlinks=False)

    def run(self, count, links):
        operations = [self.write] * 5 + [self.rename, self.mkdir, self.remove] * 3
        operations += [self.read, self.hold, self.use_held, self.map, self.truncate, self.chmod]
        operations += [self.touch, self.exchange, self.symlink] + [self.link] * links
        for _ in range(count):
            operation = self.random.choice(operations)
            try:
                outcome = operation()
            except OSError as error:
                outcome = errno.errorcode[error.errno]
            print(operation.__name__, outcome)


if __name__ == "__main__":
    churn = Churn(int(sys.argv[1]), HELD_NAMES if "--held-names" in sys.argv else NAMES)
    churn.run(int(sys.argv[2]), "--no-links" not in sys.argv)
