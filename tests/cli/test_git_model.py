"""A few rounds of random git commands by guest and host, then undo, redo and apply."""

import pytest
from git_model import World
from git_work import STORAGES


@pytest.mark.parametrize("storage", STORAGES)
def test_random_git_work_is_reversible(fresh, storage):
    failures = World(fresh, storage).failures(range(4))
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
