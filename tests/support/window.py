"""A screen of its own for vmctl's windows, which the tests work by keyboard alone."""

import contextlib
import os
import pathlib
import subprocess
import time

from PIL import ImageGrab

from harness import wait_until


class Screen:
    def __init__(self, user, display):
        self.user, self.display = user, display

    def xdotool(self, *args):
        env = {"DISPLAY": self.display, "LANG": "C.UTF-8"}
        return subprocess.run(["xdotool", *args], env=env, capture_output=True, text=True).stdout

    def open(self, *args):
        return self.user.spawn(*args, env={"DISPLAY": self.display, "NO_AT_BRIDGE": "1"})

    def expect(self, title, timeout=300):
        search = ["search", "--onlyvisible", "--name", f"^{title}$"]
        window = wait_until(lambda: self.xdotool(*search).split(), timeout)[0]
        self.xdotool("windowactivate", "--sync", window)

    def press(self, *keys):
        self.xdotool("key", "--delay", "300", *keys)

    def type(self, text):
        self.xdotool("type", "--delay", "30", text)

    def choose_folder(self, path):
        title = "The folder for the agent"
        self.press("alt+f")
        self.expect(title)
        self.press("ctrl+l")
        self.type(f"{path}/")
        self.picture("chooser")
        # The dialog takes no Return until it has looked at the folder.
        while self.xdotool("search", "--onlyvisible", "--name", title):
            self.press("Return")
            time.sleep(1)

    def grab(self):
        return ImageGrab.grab(xdisplay=self.display)

    def picture(self, name):
        """For people to look at, where $VMCTL_TEST_PICTURES names a folder."""
        if folder := os.environ.get("VMCTL_TEST_PICTURES"):
            time.sleep(2)
            self.grab().save(pathlib.Path(folder, f"{name}.png"))


@contextlib.contextmanager
def screen(user):
    with contextlib.ExitStack() as stack:

        def start(*argv, **options):
            process = user.popen(argv, stderr=subprocess.DEVNULL, **options)
            stack.callback(process.communicate)
            stack.callback(process.terminate)
            return process

        # It gets only an abstract socket, which belongs to the test's own network namespace.
        server = start(
            *"Xvfb -displayfd 1 -nolisten unix -ac -noreset -screen 0 1280x860x24".split()
        )
        display = f":{server.stdout.readline().decode().strip()}"
        start("openbox", env={"DISPLAY": display})
        opened = Screen(user, display)
        wait_until(lambda: opened.xdotool("get_num_desktops"))
        yield opened
