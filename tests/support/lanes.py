"""A pytest plugin by which two runs share out one suite's files, and one build of the images.

Both get the same empty folder in VMCTL_TEST_LANES. A file belongs to the run that reaches it first.
"""

import os
import pathlib

import pytest

from harness import wait_until

FOLDER = os.environ.get("VMCTL_TEST_LANES")
mine = {}


def claim(name):
    """Whether this run is the one that has `name`."""
    if name not in mine:
        try:
            pathlib.Path(FOLDER, name).touch(exist_ok=False)
            mine[name] = True
        except FileExistsError:
            mine[name] = False
    return mine[name]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    return None if FOLDER is None or claim(item.path.name) else True


def share_images(new_user, build):
    """Calls `build` in the first run, and gives its user. The other run borrows the images."""
    if FOLDER is None:
        return build()
    lender = new_user()
    lender.env["VMCTL_HOME"] = f"{FOLDER}/images"
    if claim("builder"):
        user = build()
        lender.borrow_images(user, pathlib.Path(FOLDER, "images"))
        claim("built")
        return user
    wait_until(pathlib.Path(FOLDER, "built").exists, 1500)
    user = new_user().borrow_images(lender)
    user.sh("true")  # A user's first start looks at the host, and has more to say.
    return user
