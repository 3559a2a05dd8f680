"""The real agents behind the official ACP client, on mocks in a namespace with no route out."""

import pytest

import leaks
from editors import HOSTILE_AGENT, Editor, acp_client  # noqa: F401
from internet import API, isolated
from models import DONE, TASK

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
VARIABLES = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}


@pytest.mark.parametrize("name", VARIABLES)
def test_it_does_a_task_and_goes_on_in_a_new_vm(built, new_user, root, acp_client, name):  # noqa
    built.run("agent", "build", name, timeout=3600)
    user = built.in_new_project().without_proxy()
    words = [name, "--allow", API, "--memory", "2G"]
    with isolated(new_user().project) as internet:
        user.env.update({"SSL_CERT_FILE": str(internet.ca), VARIABLES[name]: KEY})
        with Editor(user, acp_client, *words) as editor:
            session = editor.open(user.project)
            assert editor.prompt(session, TASK) == DONE
            assert "tool_call" in {update["sessionUpdate"] for update in editor.updates}
            assert not any("request_permission" in line for line in editor.lines)
            assert not leaks.guest_memory_holds(user, KEY)
        assert editor.status == 0 and (user.project / "book.txt").read_text() == "signed\n"
        assert [each["path"] for each in user.json("diff", "last")["project"]] == ["book.txt"]
        user.run("undo", "last")
        assert not (user.project / "book.txt").exists()

        with Editor(user, acp_client, *words) as editor:
            editor.ask("session/load", sessionId=session, cwd=user.project, mcpServers=[])
            assert DONE in editor.prompt(session, "Which-colour")
        assert any(TASK in text and "Which-colour" in text for text in internet.prompts)


def test_two_projects_have_a_vm_each_and_one_may_end(vmctl, acp_client):  # noqa: F811
    other = vmctl.in_new_project().project
    with Editor(vmctl, acp_client, "shell", "--", *HOSTILE_AGENT) as editor:
        sessions = [editor.open(folder) for folder in (vmctl.project, other, vmctl.project)]
        assert len(vmctl.running()) == 2
        look = f"say([os.getcwd(), os.path.exists('{other}')])"
        assert editor.prompt(sessions[0], look) == f'["{vmctl.project}", false]'
        assert editor.prompt(sessions[1], look) == f'["{other}", true]'
        assert editor.prompt(sessions[0], "print('x' * (40 << 20)); say(1)") == "1"

        error = editor.end(editor.begin_prompt(sessions[1], "sys.exit('Out of luck')"), "error")
        assert "status 1" in error and "Out of luck" in error
        assert editor.prompt(editor.open(other), "say(2)") == "2"
        editor.begin_prompt(sessions[0], "say(3); import time; time.sleep(9999)")
        editor.read_until(lambda: editor.updates)
    assert editor.status == 0 and vmctl.running() == set()
