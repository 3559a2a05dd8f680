"""The real app, as far as it goes with no VM."""

from internet import isolated
from window import screen


def test_a_failed_preparation_can_be_tried_again(fresh, new_user, root):
    """Needs root: in an ordinary user's namespace, the app finds that it can build no template."""
    with isolated(new_user().project), screen(fresh.without_proxy()) as desk:
        fresh.env["VMCTL_ACCEL"] = "tcg"
        recipes = fresh.mkdir(fresh.home / ".config/vmctl/templates")
        fresh.write(recipes / "desktop.yaml", "display: true\nmirror: http://allowed.test/none")
        app = desk.open("app")
        try:
            for _ in range(2):
                desk.expect("Ready to prepare")
                desk.picture("welcome")
                desk.press("alt+p")
                desk.expect("That did not work")
                desk.picture("failure")
                desk.press("alt+t")
            desk.expect("Ready to prepare")
            desk.press("alt+n")
            desk.expect("New task")
            desk.choose_folder(fresh.project)
            desk.expect("New task")
            desk.press("alt+h")
            desk.expect("History")
            desk.press("ctrl+q")
            assert fresh.finish(app, timeout=120).returncode == 0
        finally:
            app.kill()
