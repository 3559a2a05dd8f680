"""Times an undo of many edits beside one of a tenth as many, on the mounted view with no VM."""

import os

from direct import Direct
from timing import in_turns, timed

ROUNDS = 5

# Each file's content is its own, so that the journal can share none.
WRITE = """python3 -c '
import os
for number in range({count}):
    os.makedirs(str(number // 100), exist_ok=True)
    with open("%d/%d" % divmod(number, 100), "a") as file:
        print("{word}", number, file=file)
'"""


def undo_of(user, count):
    """A function that undoes that many edits, redoes them, and gives the seconds of the undo."""
    user.host(WRITE.format(count=count, word="start"))
    user.guest(WRITE.format(count=count, word="edit"))

    def measure():
        os.sync()
        seconds = timed(user.run, "session", "undo", "last")()
        assert user.read("0/0") == "start 0\n"
        assert len(user.restore("redo")["changed"]) == count
        return seconds

    return measure


def test_undo_takes_time_in_proportion_to_the_edits(new_user, table):
    many, few = (undo_of(Direct(new_user()), count) for count in (100000, 10000))
    ours, theirs = in_turns(ROUNDS, many, few)
    assert table.compare("an undo of 100,000 edits, against 10,000", ours, theirs, at_most=12)
