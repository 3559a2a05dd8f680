"""A project with more files than virtiofsd may have descriptors."""

from walk import walk


def test_a_walk_over_100000_files(vmctl):
    walk(vmctl, 100000, 20000)
