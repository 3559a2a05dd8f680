"""The host's file system gives a removed file's inode number to the next new one."""

import pytest
from direct import Direct, refused

# The pause puts the new file's birth in a later tick of the clock. Of several new files, one gets
# the number even if other programs have freed lower ones.
REUSE = "sleep 0.05; rm -r old; for i in $(seq 20); do {} new$i; done"


@pytest.fixture
def direct(fresh):
    return Direct(fresh)


def test_a_shell_in_a_removed_folder_is_not_in_a_new_one(direct):
    direct.host("mkdir old")
    direct.turns(
        "top=$PWD; cd old", REUSE.format("mkdir"), "stat $top/new*\n" + refused("touch astray")
    )
    assert direct.changes() == {}


def test_a_removed_file_is_not_a_new_one(direct):
    direct.host("touch old")
    # As a name in a VM's cache does, such a descriptor keeps the file known but not open.
    keep = "import os, sys; os.dup2(os.open('old', os.O_PATH), 9); os.execvp('sh', sys.argv[1:])"
    direct.wrapper = ["python3", "-c", keep]
    direct.turns(":", REUSE.format("touch"), "stat new*\n" + refused("echo astray >/dev/fd/9"))
    assert direct.changes() == {}


def test_a_shell_stays_in_a_folder_that_the_host_moves(direct):
    direct.host("mkdir old")
    direct.turns("top=$PWD; cd old", "sleep 0.05; mv old new", "stat $top/new; touch along")
    assert list(direct.changes()) == ["new/along"]
