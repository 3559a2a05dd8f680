"""Times a search of many sessions beside a plain list of them."""

import os
import shutil
import subprocess

from timing import in_turns, timed

WORK = """
mkdir -p src build; seq 30 | sed s,^,src/, | xargs touch; seq 1000 | sed s,^,build/, | xargs touch
sudo touch /etc/cron.d/job; getent hosts denied.test || true
"""


def test_a_search_of_1000_sessions(built, new_user, table):
    user = new_user().borrow_images(built)
    user.sh(WORK)
    user.run("session", "diff", "last")
    (first,) = user.data.glob("sessions/*")
    for number in range(999):
        shutil.copytree(first, first.with_name(f"{number:012x}"), copy_function=os.link)
    subprocess.run(["chown", "-R", "%d:%d" % user.account, first.parent], check=True)

    # A search that finds all must also describe all, and one that finds none must read each list.
    searches = {
        "by flag": ("--flag", "high"),
        "by host": ("--host", "denied.test"),
        "by file": ("--file", "src/30"),
        "for a file that none has": ("--file", "build/*/x"),
    }
    counts = [len(user.json("session", "ls", *flags)) for flags in searches.values()]
    assert counts == [1000, 1000, 1000, 0]
    plain, *times = in_turns(
        7, *(timed(user.run, "session", "ls", *flags) for flags in [(), *searches.values()])
    )
    met = [
        table.compare(f"a search of 1,000 sessions {name}, against a list", ours, plain, at_most=5)
        for name, ours in zip(searches, times)
    ]
    assert all(met)
