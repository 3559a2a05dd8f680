"""How fast output passes the terminal filter."""

import statistics
import subprocess

import pytest

from screens import ENV, FILTER
from timing import in_turns, spread, timed

SIZE = 128 << 20
TARGET = 200

OUTPUTS = {
    "plain text": "gcc -O2 -Wall -c -o build/base/terminal-parser.o terminal/parser.c\r\n",
    "text that is not ASCII": "│ 你好，世界 │ привет, мир │ grüße ╰──────────╯ 🙂\r\n",
    "a full-screen program": (
        "\033[?2026h\033[?25l\033[12;1H\033[2K\033[38;2;215;119;87m●\033[39m \033[1mRead\033[22m("
        "\033]8;;file:///src/main.c\033\\main.c\033]8;;\033\\)\033[13;3H\033[38;5;244m42 lines"
        "\033(B\033[m\033[K\033[30;3H\033[?25h\033[?2026l"
    ),
    "a colour for each cell": "\033[38;2;215;119;87m\033[48;5;17m▀",
    "images": "\033_Gm=1;" + "AAAA" * 1024 + "\033\\",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_filter_keeps_up(name, tmp_path, table):
    unit = OUTPUTS[name].encode()
    path = tmp_path / "output"
    size = path.write_bytes(unit * (SIZE // len(unit)))

    def run(output):
        with path.open("rb") as source:
            return subprocess.run([FILTER], stdin=source, stdout=output, env=ENV, check=True).stdout

    assert len(run(subprocess.PIPE)) == size
    speeds = [size / 1e6 / seconds for seconds in in_turns(5, timed(run, subprocess.DEVNULL))[0]]
    path.unlink()
    met = statistics.median(speeds) >= TARGET
    row = f"the terminal filter: {name}", spread(speeds, "MB/s"), "none", f"for at least {TARGET}"
    assert table.add(*row, met)
