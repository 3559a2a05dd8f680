"""Tells whether the terminal filter changes what a program draws. tmux is the terminal."""

import contextlib
import pathlib
import shlex
import subprocess
import tempfile

from harness import CHECKOUT, wait_until

FILTER = CHECKOUT / "build/tests/filter-terminal"
ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
END = "end-of-output"
STATE = " ".join(
    "#{%s}" % name
    for name in """cursor_x cursor_y cursor_flag alternate_on keypad_flag keypad_cursor_flag
    mouse_any_flag mouse_sgr_flag wrap_flag scroll_region_upper scroll_region_lower""".split()
)


def filtered(output):
    return subprocess.run([FILTER], input=output, env=ENV, capture_output=True, check=True).stdout


class Pane:
    """A shell line on a terminal that answers its questions, and obeys requests to copy."""

    def __init__(self, folder, line, env):
        self.folder = folder
        self.env = {**ENV, "HOME": str(folder), **env}
        (folder / "tmux.conf").write_text("set -s set-clipboard on\nset -g status off\n")
        # The line waits until its output is being saved.
        script = f"read go; unset TMUX TERM_PROGRAM; TERM=xterm-256color; export TERM; {line}"
        size = "-x", "100", "-y", "30"
        self.tmux("-f", "tmux.conf", "new-session", "-d", *size, "sh", "-c", script)
        self.tmux("pipe-pane", "cat >output")
        self.type("Enter")

    def tmux(self, *words):
        argv = ["tmux", "-u", "-S", "socket", *words]
        return subprocess.check_output(argv, cwd=self.folder, env=self.env, text=True)

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, text):
        wait_until(lambda: text in self.text())

    def output(self, text):
        """All that the program has written, once that includes the text."""
        path = self.folder / "output"
        wait_until(lambda: path.exists() and text.encode() in path.read_bytes())
        return path.read_bytes()


@contextlib.contextmanager
def running(line, **env):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pane = Pane(pathlib.Path(folder), line, env)
        try:
            yield pane
        finally:
            pane.tmux("kill-server")


def drawn(output):
    """The lines with their colours, the cursor and modes, and the clipboard, after that output."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(output + f"\033]2;{END}\a".encode())
        file.flush()
        with running(f"stty raw -echo; cat {shlex.quote(file.name)}; cat >/dev/null") as pane:
            wait_until(lambda: END in pane.tmux("display-message", "-p", "#{pane_title}"))
            return {
                "lines": pane.tmux("capture-pane", "-p", "-e", "-S", "-"),
                "state": pane.tmux("display-message", "-p", STATE),
                "clipboard": pane.tmux("list-buffers", "-F", "#{buffer_sample}"),
            }


def assert_unharmed(output, text):
    """The text shows that the output has got as far as the test meant."""
    screen = drawn(filtered(output))
    assert screen == drawn(output)
    assert text in screen["lines"]
