"""The real app, as far as it goes with no VM."""

from direct import Direct
from harness import wait_until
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


def test_held_files_are_shown_and_can_be_allowed(fresh, new_user, root):
    user = Direct(fresh)
    user.write(".env", "secret")
    user.guest(
        r"""
        echo 1 >notes.txt; cat .env || true; echo x >.nvim.lua; rm .nvim.lua
        printf 'export PATH=./bin:$PATH\n' >.envrc; printf 'a\0b' >.mcp.json
        """
    )

    def waiting():
        return user.json("session", "show", "last")["held"]

    with isolated(new_user().project), screen(user.without_proxy()) as desk:
        app = desk.open("app")
        try:
            desk.expect("Ready to prepare")
            desk.press("alt+n")
            desk.expect("New task")
            desk.press("alt+h")
            desk.expect("History")
            desk.press("Return")
            desk.expect("What changed")
            desk.picture("held")
            desk.press("alt+o")
            wait_until(lambda: waiting() == [".mcp.json"])
            desk.expect("What changed")
            assert not (user.project / ".envrc").exists()
            desk.press("alt+a")
            wait_until((user.project / ".envrc").exists)
            desk.expect("What changed")
            desk.picture("allowed")
            # What could not be shown was neither declined nor allowed.
            assert waiting() == [".mcp.json"] and not (user.project / ".mcp.json").exists()
        finally:
            app.kill()
