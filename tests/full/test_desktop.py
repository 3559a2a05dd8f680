"""The desktop by screenshot and input, the assistant against a mock model, and the app."""

import io
import pathlib
import shutil
import socket
import time

import pytest
from PIL import Image

import mcp
from accounts import CODE
from harness import Session, wait_until
from internet import ALLOWED, API, isolated
from models import DONE
from window import screen

WALLPAPER, WHITE = (0x35, 0x50, 0x6B), (255, 255, 255)
KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
TASK = "Sort my files by year, and send the form"
FORM = (
    '<meta charset=utf-8><h1>Guest list</h1><form action="/index.html"><input name="guest"></form>'
)
SORT = "for file in *.txt; do mkdir -p ${file%%-*}; mv $file ${file%%-*}; done"
FILES = ["2024-bank.txt", "2025-rent.txt", "2025-tax.txt"]


@pytest.fixture(scope="module")
def world(built, new_user, root, sdk):
    for name in "desktop", "assistant":
        built.run("agent", "build", name, timeout=3600)
    with isolated(new_user().project) as internet:
        (internet.files / "form.html").write_text(FORM)
        yield internet


@pytest.fixture
def user(vmctl, world):
    vmctl.without_proxy().env["SSL_CERT_FILE"] = str(world.ca)
    world.requests.clear()
    return vmctl


def pixel(session, x, y):
    png = session.user.run("session", "screenshot", session.id, "-o", "-", text=False).stdout
    return Image.open(io.BytesIO(png)).convert("RGB").getpixel((x, y))


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def browser(tool, **arguments):
    return f"mcp__browser__browser_{tool}", arguments


def test_a_text_with_accents_is_typed_and_saved(user):
    text = "Crème brûlée à Łódź — привет, 你好\nÉté"
    session = user.detach("desktop")

    def send(*words):
        user.run("session", "input", session.id, *words)

    assert pixel(session, 500, 500) == WALLPAPER
    send("click", "115", "776")
    wait_until(lambda: pixel(session, 500, 500) == WHITE, 600)
    send("type", text)
    send("key", "ctrl+s")
    wait_until(lambda: pixel(session, 300, 400) != WALLPAPER, 600)
    send("key", "ctrl+a")
    send("type", f"{user.project}/saved.txt")
    saved = user.project / "saved.txt"
    wait_until(lambda: send("click", "1140", "723") or saved.exists(), 600)
    assert wait_until(lambda: saved.exists() and saved.read_text(), 600).rstrip() == text

    user.run("session", "stop", session.id)
    assert text in [entry["detail"] for entry in session.log("--type", "input")]
    assert user.run("session", "report", session.id, "-o", "-").stdout.count("data:image/png") >= 3
    user.run("session", "verify", session.id)
    (pathlib.Path(session.show()["files"]["log"]).parent / "screenshot-1.png").write_bytes(b"x")
    user.run("session", "verify", session.id, status=1)


def test_the_display_is_a_private_socket_that_view_opens(user):
    ports = user.host("ss -Hltn")
    session = user.detach("desktop")
    path = pathlib.Path(session.show()["files"]["display"])
    assert user.host("ss -Hltn") == ports and path.parent.stat().st_mode & 0o077 == 0
    with socket.socket(socket.AF_UNIX) as viewer:
        viewer.connect(str(path))
        assert viewer.recv(4) == b"RFB "
    with screen(user) as desk:
        view = desk.open("session", "view", session.id)
        wait_until(lambda: desk.grab().getpixel((500, 500)) == WALLPAPER)
        desk.picture("view")
        user.run("session", "stop", session.id)
        assert user.finish(view).returncode == 0


def test_the_mcp_server_has_the_desktop(user, sdk):
    mcp.use(user, sdk, "current", "stdio", "desktop", ["mcp", "--agent", "desktop"])


def test_the_assistant_sorts_files_and_submits_a_form(user, world):
    for name in FILES:
        user.write(name, name)
    world.tasks[TASK] = [
        ("Bash", {"command": SORT}),
        browser("navigate", url="https://allowed.test/form.html"),
        browser("type", target="input", text="Zoë", submit=True),
        (
            "Bash",
            {"command": "xdotool search --onlyvisible --class chromium && echo on-$((6*7))"},
        ),
        browser("navigate", url="http://denied.test/"),
    ]
    allow = ["--allow", API, "--allow", ALLOWED, "--allow", "allowed.test"]
    start = ["start", "assistant", *allow, "--prompt", TASK]
    assert DONE in user.run(*start, env={"ANTHROPIC_API_KEY": KEY}, timeout=3000).stdout
    assert names(user.project) == [f"{name[:4]}/{name}" for name in FILES]
    assert ("allowed.test", "/index.html?guest=Zo%C3%AB") in world.requests
    assert "on-42" in world.prompts[-1] and "net::ERR_" in world.prompts[-1]
    assert sum(server.connections for server in world.forbidden) == 0
    assert [each["host"] for each in Session(user, "last").show()["denied"]] == ["denied.test"]


@pytest.fixture
def newcomer(built, new_user, world):
    """With a folder whose path suits the manual's pictures."""
    user = new_user().borrow_images(built).without_proxy()
    user.env["SSL_CERT_FILE"] = str(world.ca)
    with user.small_disk(pathlib.Path("/mnt"), "2G") as disk:
        user.project = user.mkdir(disk / "Bills")
        yield user


def test_the_app_from_its_first_run_to_undo(newcomer, built, world):
    user = newcomer
    for name in FILES:
        user.write(name, name)

    # The test's servers have addresses that no public site has. Without its snapshot, the agent
    # needs preparing, though no download.
    user.write(user.top / "state/config/profiles/standard.yaml", f"allow: [{API}, {ALLOWED}]")
    user.run("agent", "rm", "desktop")
    snapshot = pathlib.Path(built.json("agent", "show", "assistant")["snapshot"]["disk"]).parent
    shutil.rmtree(user.data / "layers" / snapshot.name)
    reach = "until curl -fs http://allowed.test/form.html; do curl -s denied.test; sleep 2; done"
    world.tasks[TASK] = [("Bash", {"command": f"{SORT}; {reach}", "timeout": 600_000})]
    world.requests.clear()

    with screen(user) as desk:
        app = desk.open("app")
        try:
            prepare_and_start(desk)
            watch_and_stop(desk, world)
            undo_and_redo(desk)
            desk.press("ctrl+q")
            assert user.finish(app).returncode == 0
        finally:
            app.kill()
            for session in user.running():
                user.run("session", "stop", session)
    assert {call.headers["x-api-key"] for call in world.calls if "/v1" in call.path} == {KEY}


def test_the_app_signs_in_before_the_first_task(newcomer, world):
    user = newcomer
    user.write(user.top / "state/config/config.yaml", f"allow: [{API}]")
    world.tasks.clear()
    world.prompts.clear()

    def paste_code():
        desk.picture("sign-in")
        desk.type(f"{CODE}#state\n")
        time.sleep(10)
        return world.account.issued

    with screen(user) as desk:
        app = desk.open("app")
        try:
            desk.expect("New task")
            desk.type(TASK)
            desk.press("alt+s")
            desk.expect("Sign in")
            wait_until(paste_code, 600)
            desk.expect("The agent is working")
            wait_until(lambda: any(TASK in text for text in world.prompts), 1800)
        finally:
            app.kill()
            for session in user.running():
                user.run("session", "stop", session)
    asked = [call for call in world.calls if call.path.startswith("/v1/messages")]
    assert asked[-1].headers["Authorization"] == f"Bearer {world.account.access}"


def prepare_and_start(desk):
    desk.expect("Ready to prepare")
    desk.press("alt+p")
    desk.picture("preparing")
    desk.expect("New task", 1800)
    desk.type(TASK)
    desk.choose_folder(desk.user.project)
    desk.expect("New task")
    desk.press("alt+k")
    desk.type(KEY)
    desk.picture("start")
    desk.press("alt+s")


def watch_and_stop(desk, world):
    desk.expect("The agent is working")
    session = Session(desk.user, "last")
    wait_until(
        lambda: len(
            {entry["host"] for entry in session.log("--type", "dns") if entry["verdict"] == "deny"}
        )
        == 2,
        1800,
    )
    assert desk.grab().getpixel((400, 450)) == WALLPAPER
    desk.picture("running")
    desk.press("alt+a")
    wait_until(lambda: ("allowed.test", "/form.html") in world.requests, 300)
    desk.press("alt+d", "ctrl+q")
    desk.picture("closing")
    desk.press("Escape")
    desk.expect("The agent is working")
    desk.picture("answered")
    desk.press("alt+s")
    desk.expect("What changed")
    assert session.show()["reason"] == "stop"
    assert sum(server.connections for server in world.forbidden) == 0


def undo_and_redo(desk):
    project = desk.user.project
    sorted_files = [f"{name[:4]}/{name}" for name in FILES]

    def lead_to(files, *keys):
        desk.expect("What changed")
        desk.press(*keys)
        wait_until(lambda: names(project) == sorted(files))
        desk.expect("What changed")

    desk.picture("result")
    assert names(project) == sorted_files
    lead_to(FILES[:1] + sorted_files[1:], "alt+f", "space", "alt+t")
    desk.picture("partly-undone")
    lead_to(sorted_files, "alt+b")
    desk.press("alt+k")
    desk.expect("New task")
    desk.press("alt+h")
    desk.expect("History")
    desk.picture("history")
    desk.press("Return")
    lead_to(FILES, "alt+u")
    desk.picture("undone")
