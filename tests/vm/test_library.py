"""The installed library, its bindings, and the examples."""

import subprocess

import pytest

from bindings import run_python
from harness import CHECKOUT
from installed import installed, run_many_sessions

RELEASES = sorted((CHECKOUT / "tests/releases/api").glob("*.tar.gz"))


@pytest.fixture
def user(vmctl, namespaces):
    with installed(vmctl):
        yield vmctl


@pytest.fixture(params=[None, *RELEASES], ids=lambda path: path.name if path else "current")
def examples(request, user):
    """This version's, and each release's as they were. A release's headers lie beside them."""
    if request.param is None:
        return user.checkout / "examples"
    top = user.in_new_project().project
    subprocess.run(["tar", "-C", top, "--no-same-owner", "-xf", request.param], check=True)
    return top / "examples"


def test_the_c_example(user, examples):
    """A program that was built with a release's own headers must run too."""
    build = f"cc {examples}/hello.c $headers $(pkg-config --cflags --libs vmctl) -o hello"
    assert user.host(f"{build}; ./hello") == "hello from /work\n"
    if examples.parent != user.checkout:
        headers = f"-I{examples.parent}/vmctl/include"
        assert user.host(f"headers={headers}; {build}; ./hello") == "hello from /work\n"


def test_a_session_from_a_main_loop(vmctl):
    script = """
        options = new_options("sh", "-c", "touch first; read go; touch second; exit 7")
        process = begin(client, "start", options)()
        keyboard = process.take_stream(0)
        paths = []

        def on_event(monitor, entry):
            if entry.get_string_member("type") == "file":
                paths.append(in_main_thread(entry.get_string_member("path")))

        monitor = Vmctl.Monitor.new(client, process.get_session())
        monitor.connect("event", on_event)
        following = begin(monitor, "follow")
        while not paths:
            GLib.MainContext.default().iteration(True)

        # All three wait for a session that is silent.
        other = Vmctl.Monitor.new(client, process.get_session())
        forever = new_options("sleep", "infinity", timeout="1h")
        calls = [
            begin(other, "follow", cancellable=cancellable),
            begin(process, "wait", cancellable=cancellable),
            begin(client, "capture", process.get_session(), forever, None, cancellable=cancellable),
        ]
        GLib.timeout_add(2000, cancellable.cancel)
        assert all(fails(finish, "CANCELLED") for finish in calls)

        assert set(paths) == {"first"}
        os.close(keyboard)
        assert begin(process, "wait")().status == 7
        assert following() and set(paths) == {"first", "second"}
    """
    run_python(vmctl, script)


def test_sessions_from_two_threads_leak_nothing(user):
    run_many_sessions(user, 2, 1)


def test_the_python_example(user, examples):
    user.write("notes", "mine\n")
    said = user.host(
        f"{examples}/try-and-undo.py sh -c 'echo gone; rm notes; exit 3' || echo $?"
    )
    assert said == "gone\ndeleted notes\n3\n"
    assert (user.project / "notes").read_text() == "mine\n"


def test_javascript_has_bindings(user):
    script = """
        const client = imports.gi.Vmctl.Client.new(null);
        print(client.show_agent("shell", null).get_object().get_string_member("state"));
        try { client.eval("cobol", new Uint8Array([1]), null, null) } catch (e) { print(e.message) }
    """
    assert user.host(f"gjs -c '{script}'").startswith("ready\nthere is no language 'cobol'")


def test_the_ci_job_fails_on_a_high_flag(user, examples):
    job = examples / "ci-job.sh"
    assert user.finish(user.popen([job, "touch", "fine"])).returncode == 0
    assert user.finish(user.popen([job, "touch", ".envrc"])).returncode == 3
    assert [path.name for path in user.project.iterdir()] == ["fine"]
    assert ".envrc" in (user.top / "report.html").read_text()


def test_two_agents_talk_through_one_port(user, examples, internet):
    said = user.without_proxy().host(str(examples / "two-agents.sh"))
    assert said == "an answer from the first agent\n"
