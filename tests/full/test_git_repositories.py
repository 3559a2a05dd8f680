"""Every way to make, move and remove a repository, with an older and a newer git."""

import pytest
from git_ways import CASES, check_case, prepare
from gits import use_new_git


@pytest.mark.parametrize("git", ["system", "newer"])
@pytest.mark.parametrize("case", CASES)
def test_it_arrives_working_and_can_be_undone(fresh, case, git):
    check_case(prepare(use_new_git(fresh) if git == "newer" else fresh), case)
