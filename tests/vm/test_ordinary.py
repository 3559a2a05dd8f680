"""A monorepo with LFS, pnpm and a virtual environment, from one of its folders."""

HOST = """
printf '[user]\\nname = Ada\\nemail = ada@example.com\\n' >~/.gitconfig
mkdir -p ~/.config/git; printf 'node_modules\\n.venv\\n*.notes\\n' >~/.config/git/ignore
git init -q; git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; seq 5000 >a.bin
for name in one two three web; do
    mkdir $name; echo '{"name": "'$name'", "version": "1.0.0"}' >$name/package.json
done
echo '{"private": true}' >package.json; echo 'packages: [web]' >pnpm-workspace.yaml
pnpm -C web add --offline file:../one
/usr/bin/python3 -m venv --without-pip .venv; touch .venv/hosts my.notes
git add -A; git commit -qm first
"""
GUEST = """
pwd; touch ../a.bin; git add -A; git status --short
test "$(stat -c %U ~/.config ~/.config/git/ignore ~/.gitconfig | uniq)" = agent
node $PNPM add --offline file:../two >&2; test -e node_modules/two/package.json
python3 -m venv --without-pip ../.venv; test ! -e ../.venv/hosts; ../.venv/bin/python -c ''
seq 6000 >../a.bin; git add -A; git commit -qm second
"""


def test_both_sides_go_on_working(built, new_user, tools):
    user = new_user().borrow_images(built)
    user.host(f"PATH={tools}:$PATH\n{HOST}")
    flags = ["--repo", "--mount", tools.parent, "--env", f"PNPM={tools}/pnpm"]
    result = user.run("start", *flags, "--", "sh", "-ec", GUEST, cwd=user.project / "web")
    assert result.stdout == f"{user.project}/web\n"
    assert "its own .venv, node_modules, web/node_modules" in result.stderr
    assert "hooks need" not in result.stderr
    changes = user.json("session", "diff", "last", "--only", "project")["project"]
    assert [change for change in changes if change.get("waiting")] == []

    assert user.host("git show --format=%an --name-only").split() == (
        "Ada a.bin pnpm-lock.yaml web/package.json".split()
    )
    assert "size 28893" in user.host("git cat-file -p HEAD:a.bin; git lfs fsck")
    user.host(f"PATH={tools}:$PATH pnpm -C web add --offline file:../three; ls .venv/hosts")
    assert user.host("ls web/node_modules; find -name .pnpm-store") == "one\nthree\ntwo\n"

    script = "git branch --show-current; tail -1 ../a.bin; git status --short"
    flags = ["--repo", "--worktree", "feature/login"]
    assert user.sh(script, *flags, cwd=user.project / "web") == "feature/login\n6000\n"
    assert user.json("session", "show", "feature/login")["name"] == "feature-login"
