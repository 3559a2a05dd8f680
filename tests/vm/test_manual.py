"""The pages that a new developer or reviewer follows. The full suite runs the others."""

import pytest

from manual import FIRST_PAGES, run_page

SHOWN = ["hello\n", "+done\n", "+* * * * * root true\n"]


@pytest.mark.parametrize("page, shown", zip(FIRST_PAGES, SHOWN), ids=FIRST_PAGES)
def test_its_commands_work(built, new_user, internet, page, shown):
    assert shown in run_page(new_user().borrow_images(built).without_proxy(), page)
