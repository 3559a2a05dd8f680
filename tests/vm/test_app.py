"""The app's pages for a running and an ended session, with an agent that has no desktop."""

from harness import wait_until
from internet import ALLOWED
from window import screen

WORK = """
    touch first "$(printf 'second\\377')"
    until curl -fs http://allowed.test/index.html; do sleep 1; done
    touch third; sleep infinity
"""


def test_from_the_history_through_a_question_to_undo(vmctl, internet):
    user = vmctl.without_proxy()
    # The server has an address that no public site has, so its name alone would not reach it.
    session = user.detach("--allow", ALLOWED, command=("sh", "-c", WORK))
    wait_until(lambda: session.log("--type", "dns"))

    def lead_to(count, *keys):
        desk.expect("What changed")
        desk.press(*keys)
        wait_until(lambda: len(list(user.project.iterdir())) == count)
        desk.expect("What changed")

    with screen(user) as desk:
        app = desk.open("app")
        try:
            desk.expect("(Ready to prepare|That did not work|New task)")
            desk.press("alt+n")
            desk.expect("New task")
            desk.press("alt+h")
            desk.expect("History")
            desk.press("Return")
            desk.expect("The agent is working")
            desk.picture("question")
            wait_until(lambda: desk.press("alt+a") or (user.project / "third").exists())
            desk.press("alt+s")
            lead_to(2, "alt+f", "Down", "space", "alt+t")
            desk.picture("odd-name")
            assert sorted(path.name for path in user.project.iterdir()) == ["first", "third"]
            lead_to(3, "alt+b")
            lead_to(0, "alt+u")
            desk.press("ctrl+q")
            assert user.finish(app, timeout=120).returncode == 0
        finally:
            app.kill()
    assert session.show()["reason"] == "stop"
