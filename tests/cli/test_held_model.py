"""The guest can't tell held paths from plain ones, and the host has none of them until an apply."""

from direct import Direct
from held_work import check_file_work, check_git_work


def test_random_work_on_files(fresh):
    check_file_work(Direct(fresh), 0, 1200)


def test_random_checkouts_stashes_and_rebases(fresh):
    check_git_work(Direct(fresh), 0, 60)
