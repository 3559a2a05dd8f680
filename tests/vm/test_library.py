"""The installed library, its bindings, and the examples."""

import pytest

from installed import installed, run_many_sessions


@pytest.fixture
def user(vmctl, namespaces):
    with installed(vmctl):
        vmctl.examples = vmctl.checkout / "examples"
        yield vmctl


def test_the_c_example(user):
    build = f"cc {user.examples}/hello.c $(pkg-config --cflags --libs vmctl) -o hello"
    assert user.host(f"{build}; ./hello") == "hello from /work\n"


def test_sessions_from_two_threads_leak_nothing(user):
    run_many_sessions(user, 2, 1)


def test_the_python_example(user):
    user.write("notes", "mine\n")
    said = user.host(
        f"{user.examples}/try-and-undo.py sh -c 'echo gone; rm notes; exit 3' || echo $?"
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


def test_the_ci_job_fails_on_a_high_flag(user):
    job = user.examples / "ci-job.sh"
    assert user.finish(user.popen([job, "touch", "fine"])).returncode == 0
    assert user.finish(user.popen([job, "touch", ".envrc"])).returncode == 3
    assert [path.name for path in user.project.iterdir()] == ["fine"]
    assert ".envrc" in (user.top / "report.html").read_text()


def test_two_agents_talk_through_one_port(user, internet):
    said = user.without_proxy().host(str(user.examples / "two-agents.sh"))
    assert said == "an answer from the first agent\n"
