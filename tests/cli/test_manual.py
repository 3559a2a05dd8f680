"""The manual's links lead somewhere, and the commands in its running text exist."""

import re

import pytest

from harness import CHECKOUT
from manual import PAGES


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md", "SECURITY.md"])
def test_links_and_commands(fresh, page):
    text = (CHECKOUT / page).read_text()
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = (CHECKOUT / page).parent / name if name else CHECKOUT / page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
    groups = "session|agent|template|secret|project|policy"
    for command, rest in re.findall(rf"`(?:vmctl\s+)?((?:{groups})\s+[a-z]+)([^`]*)`", text):
        known = fresh.run(*command.split(), "--help").stdout
        assert all(option in known for option in re.findall(r"--[a-z-]+", rest)), command + rest


def test_the_readme_lists_every_page():
    listed = re.findall(
        r"^\| \[.*?\]\((docs/.*?\.md)\)", (CHECKOUT / "README.md").read_text(), re.M
    )
    assert sorted(listed) == PAGES[1:]
