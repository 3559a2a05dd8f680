"""Many more rounds of tests/cli/test_held_model.py."""

import pytest
from direct import Direct
from held_work import check_file_work, check_git_work


@pytest.mark.parametrize("seed", range(1, 21))
def test_random_work_on_files(fresh, seed):
    check_file_work(Direct(fresh), seed, 2000)


@pytest.mark.parametrize("seed", range(1, 21))
def test_random_checkouts_stashes_and_rebases(fresh, seed):
    check_git_work(Direct(fresh), seed, 100)
