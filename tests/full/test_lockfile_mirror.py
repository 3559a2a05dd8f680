"""A session notes the user's mirrors, which takes a real start."""

import json

MIRROR = "https://mirror.example.com:8443/npm"


def test_a_lockfile_may_name_the_users_mirror(built):
    user = built.in_new_project()
    user.env["npm_config_userconfig"] = str(user.write("settings", f"registry={MIRROR}/\n"))
    packages = {
        f"node_modules/{name}": {"version": "1", "resolved": f"{registry}/{name}/-/{name}-1.tgz"}
        for name, registry in {"a": MIRROR, "b": "https://other.example.com"}.items()
    }
    user.write("new", json.dumps({"packages": packages}))
    user.run("start", "shell", "--allow", "@npm", "--", "cp", "new", "package-lock.json")
    [change] = user.json("session", "diff", "last", "--only", "project")["project"]
    changes = {package["name"]: package["change"] for package in change["packages"]}
    assert changes == {"a": "added", "b": "elsewhere"}
