"""The agent's memory in a VM: it is where the definition says, and gets there by no other way."""

DEFINITION = """
prompt-command: [sh, -ec]
keep-project: [~/.a/**/*.jsonl]
keep-memory: [~/.a/notes]
"""


def test_only_what_was_not_undone_or_fresh_comes_back(built, new_user):
    user = new_user().borrow_images(built).define(DEFINITION)
    write = "mkdir -p ~/.a/notes; cd ~/.a; echo teal | tee {0}.jsonl notes/{0}.jsonl notes/{0}.md"
    result = user.run("start", "--prompt", write.format("first"))
    assert "project: 2 changes to the agent's memory" in result.stderr
    user.run("session", "undo", "last", "memory://first.jsonl")
    user.run("start", "--fresh", "--prompt", "! ls ~/.a/notes && " + write.format("fresh"))
    found = user.run("start", "--prompt", "cd ~/.a; find . -type f").stdout
    assert sorted(found.split()) == ["./first.jsonl", "./fresh.jsonl", "./notes/first.md"]
