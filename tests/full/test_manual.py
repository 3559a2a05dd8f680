"""The commands in the reference pages."""

import pytest

from images import as_qcow2, make_image, small_system
from installed import installed
from manual import FIRST_PAGES, PAGES, lines_of, run_page

APART = ["docs/agents.md", "docs/desktop.md", "docs/library.md"]


@pytest.fixture(scope="module")
def desktop(built):
    built.run("agent", "build", "desktop", timeout=3600)


@pytest.fixture
def user(built, desktop, new_user, internet):
    return new_user().borrow_images(built).without_proxy()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if lines_of(page) and page not in FIRST_PAGES + APART]
)
def test_its_commands_work(user, page):
    run_page(user, page)


def test_the_page_on_agents(user):
    image = as_qcow2(make_image(small_system(user.mkdir(user.top / "work") / "tree")))
    image.rename(user.project / "debian-13-genericcloud-amd64.qcow2")
    run_page(user, "docs/agents.md")
    assert user.json("template", "show", "cloud")["state"] == "ready"


def test_the_page_on_desktops(user):
    run_page(user, "docs/desktop.md")
    assert (user.project / "screen.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_on_the_library(user):
    user.write("examples/hello.c", (user.checkout / "examples/hello.c").read_text())
    with installed(user):
        run_page(user, "docs/library.md")
    assert (user.project / "hello").exists()
