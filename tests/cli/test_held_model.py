"""The guest can't tell held paths from plain ones, and the host has none of them until an apply."""

import pytest
from direct import Direct
from held_work import check_file_work, check_git_work


@pytest.mark.parametrize("seed", range(2))
def test_random_work_on_files(fresh, seed):
    check_file_work(Direct(fresh), seed, 1200)


@pytest.mark.parametrize("seed", range(2))
def test_random_checkouts_stashes_and_rebases(fresh, seed):
    check_git_work(Direct(fresh), seed, 60)
