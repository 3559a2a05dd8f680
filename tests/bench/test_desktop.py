"""How soon the desktop is on screen."""

import io
import time

from PIL import Image

from harness import wait_until
from timing import FLAGS, SIZE, in_turns, succeed, timed

WALLPAPER = 0x35, 0x50, 0x6B


def test_against_a_cold_boot(vmctl, table):
    vmctl.run("agent", "build", "desktop", timeout=3600)

    def start():
        began = time.monotonic()
        session = vmctl.detach("desktop", *FLAGS)

        def is_drawn():
            png = vmctl.run("session", "screenshot", session.id, "-o", "-", text=False).stdout
            return Image.open(io.BytesIO(png)).convert("RGB").getpixel((500, 500)) == WALLPAPER

        wait_until(is_drawn)
        seconds = time.monotonic() - began
        vmctl.run("session", "stop", session.id)
        return seconds

    drawn = "until xdotool search --onlyvisible --class pcmanfm; do sleep 1; done"
    peer = [vmctl.checkout / "build/tests/peer-vm", "boot", "desktop", *SIZE, "sh", "-c", drawn]
    ours, theirs = in_turns(3, start, timed(succeed, vmctl, *peer))
    assert table.compare("the desktop on screen, against a cold boot", ours, theirs, faster=5)
