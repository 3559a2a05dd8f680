"""Thousands of rounds of random git commands by guest and host, then undo, redo and apply."""

import pytest
from git_model import World
from git_work import STORAGES

ROUNDS = 350


@pytest.mark.parametrize("storage", STORAGES)
def test_random_git_work_is_reversible(fresh, storage):
    failures = World(fresh, storage).failures(range(ROUNDS))
    if failures:
        shortest = sorted(failures, key=len)[:5]
        heading = f"{len(failures)} rounds failed. The shortest:"
        pytest.fail("\n\n".join([heading, *shortest]), pytrace=False)
