"""A real pseudo-terminal with vmctl in its foreground."""

import fcntl
import os
import select
import struct
import termios
import time


class Terminal:
    def __init__(self, user, *args, term="xterm", rows=30, columns=100, **redirected):
        """Give stdin, stdout or stderr to keep that stream off the terminal."""
        self.outer, self.inner = os.openpty()
        self.resize(rows, columns)
        self.settings = termios.tcgetattr(self.inner)
        self.output = b""
        self.position = 0
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.inner) | redirected
        setsid = ["setsid"] if "stdin" in redirected else ["setsid", "--ctty"]
        self.process = user.popen([*setsid, user.program, *args], env={"TERM": term}, **streams)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.hang_up()
        self.process.wait(120)
        os.close(self.inner)

    def hang_up(self):
        if self.outer is not None:
            os.close(self.outer)
        self.outer = None

    def resize(self, rows, columns):
        fcntl.ioctl(self.outer, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.outer, text.encode())

    def read(self, timeout):
        if not select.select([self.outer], [], [], timeout)[0]:
            return False
        self.output += os.read(self.outer, 65536)
        return True

    def settle(self, seconds):
        """Reads for that long."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)

    def expect(self, text, timeout=120):
        while (found := self.output.find(text.encode(), self.position)) < 0:
            assert self.read(timeout), f"no {text!r} in {self.output[self.position:]!r}"
        self.position = found + len(text.encode())

    def wait(self):
        """Gives the exit status, once it is seen that the terminal has its settings back."""
        for _ in range(1200):
            if not self.read(0.1) and self.process.poll() is not None:
                break
        assert termios.tcgetattr(self.outer) == self.settings
        return self.process.wait(0)
