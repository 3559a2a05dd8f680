"""Runs streams.mjs, the service that speaks each version of HTTP."""

import contextlib
import json
import pathlib
import shutil
import subprocess
import threading

from internet import API

HTTP1, HTTP2, PLAIN_HTTP2, TLS12, EITHER = range(8001, 8006)


@contextlib.contextmanager
def serving(servers):
    """Gives the list of its requests, which grows."""
    script = pathlib.Path(__file__).with_suffix(".mjs")
    argv = [shutil.which("node"), script, servers.ca.parent, API, str(HTTP1)]
    requests = []
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as node:
        assert node.stdout.readline() == b"ready\n"
        reader = threading.Thread(target=requests.extend, args=[map(json.loads, node.stdout)])
        reader.start()
        try:
            yield requests
        finally:
            node.kill()
            reader.join()
