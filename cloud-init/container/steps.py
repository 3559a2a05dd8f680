"""Runs programs, and tells the host how the build goes. vmctl/container/build.c reads the lines."""

import collections
import json
import pathlib
import re
import subprocess
from collections.abc import Iterable
from typing import IO, Any

Json = dict[str, Any]

FOLDER = "/run/vmctl-build"
NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|^\[\d{4}-[\d:.TZ-]+\] ?")
PIECE = 2000
notes: list[str] = []


class Failure(Exception):
    """The current step has failed, or `step` if that is given. The lines show why."""

    def __init__(self, lines: Iterable[str], step: str | None = None) -> None:
        self.lines, self.step = list(lines), step


def say(kind: str, text: str) -> None:
    print(kind, text.replace("\n", " ").replace("\r", " ")[:PIECE], flush=True)


def step(text: str) -> None:
    say("vmctl-step", text)


def note(sentence: str) -> None:
    if sentence not in notes:
        notes.append(sentence)


def send_result(result: Json) -> None:
    text = json.dumps(result)
    for start in range(0, len(text), PIECE):
        say("vmctl-result", text[start : start + PIECE])


def run(*argv: str | pathlib.Path, output: IO[str] | None = None, **options: Any) -> list[str]:
    """Shows what the program prints as progress, and gives its last lines. With the file `output`,
    its standard output goes there."""
    last: collections.deque[str] = collections.deque(maxlen=400)
    options.update(stdin=subprocess.DEVNULL, stdout=output or subprocess.PIPE)
    options.update(stderr=subprocess.PIPE if output else subprocess.STDOUT)
    with subprocess.Popen(argv, encoding="utf-8", errors="replace", **options) as child:
        for line in child.stdout or child.stderr or ():
            if line := NOISE.sub("", line).rstrip():
                last.append(line)
                say("vmctl-detail", line[:200])
    if child.returncode != 0:
        raise Failure([*last, f"(status {child.returncode})"])
    return list(last)


def read(*argv: str | pathlib.Path, **options: Any) -> str:
    """The standard output of a program."""
    result: subprocess.CompletedProcess[bytes]
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, **options)
    if result.returncode != 0:
        raise Failure(result.stderr.decode(errors="replace").splitlines())
    return result.stdout.decode(errors="surrogateescape")
