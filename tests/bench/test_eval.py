"""What the second layer and the filter add to a warm session."""

from timing import FLAGS, in_turns, timed

LINE = "print(6 * 7)"


def test_a_warm_eval_against_a_warm_session(built, new_user, table):
    user = new_user().borrow_images(built)
    code = user.write("one.py", LINE)

    def refill():
        user.run("agent", "warm", "shell", *FLAGS)

    evaluate = timed(user.run, "eval", *FLAGS, "--lang", "python", code)
    start = timed(user.run, "start", *FLAGS, "--", "python3", code)
    try:
        _, ours, _, theirs = in_turns(9, refill, evaluate, refill, start)
    finally:
        user.run("agent", "warm", "shell", "--count", "0")
    assert all(session["warm"] for session in user.json("session", "ls"))
    assert table.compare("a warm eval, against a warm session", ours, theirs, at_most=1.2)
