"""The benchmarks' results, which are printed together at the end."""

import pathlib
import re

import pytest

from timing import Table

TABLE = Table()


@pytest.fixture
def table():
    return TABLE


def pytest_terminal_summary(terminalreporter):
    processors = re.findall(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    if TABLE.rows:
        terminalreporter.section(f"benchmarks: medians, on {len(processors)} x {processors[0]}")
        terminalreporter.write_line("\n".join(TABLE.rows))
