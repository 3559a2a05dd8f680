"""Headless Chromium, driven over its debugging pipe. It can resolve no name but localhost."""

import base64
import fcntl
import json
import os
import subprocess
import tempfile


class Browser:
    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def place_pipes():
            for number, fd in enumerate(
                [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (commands, replies)], 3
            ):
                os.dup2(fd, number)

        self.process = subprocess.Popen(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]
            + ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"]
            + ["--disable-background-networking", f"--user-data-dir={self.profile.name}"],
            stderr=subprocess.DEVNULL,
            preexec_fn=place_pipes,
            close_fds=False,
        )
        os.close(commands)
        os.close(replies)
        self.pending, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *exception):
        os.close(self.commands)
        os.close(self.replies)
        self.process.terminate()
        self.process.wait(60)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.pending:
            block = os.read(self.replies, 1 << 20)
            assert block, "Chromium has ended"
            self.pending += block
        message, self.pending = self.pending.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"]

    def open(self, path):
        """Gives the addresses that the page asked for."""
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.receive()
        asked = [each for each in self.events if each.get("method") == "Network.requestWillBeSent"]
        return {each["params"]["request"]["url"] for each in asked} - {path.as_uri(), "data:,"}

    def evaluate(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def emulate(self, media="screen", scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)

    def screenshot(self, path, width=1100, height=900):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
