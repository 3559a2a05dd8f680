"""The Debian packages: clean under lintian, and enough for a user's first session."""

import subprocess

from harness import CHECKOUT


def test_the_packages(built, new_user, root):
    user = new_user().borrow_images(built)
    subprocess.run([CHECKOUT / "scripts/build-packages", user.top], check=True)
    packages = [path for path in user.top.glob("*.deb") if "dbgsym" not in path.name]
    assert len(packages) == 5
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", *packages], check=True)

    # Laid over /usr, where only the tests' mount namespace sees them.
    for package in packages:
        subprocess.run(["dpkg-deb", "-x", package, user.top / "root"], check=True)
    layers = f"lowerdir={user.top}/root/usr:/usr"
    subprocess.run(["mount", "-t", "overlay", "-o", layers, "overlay", "/usr"], check=True)
    try:
        user.program = "/usr/bin/vmctl"
        assert user.json("agent", "show", "shell")["definition"].startswith("/usr/share/vmctl/")
        user.sh("echo made >file", timeout=1500)
        assert (user.project / "file").read_text() == "made\n"
    finally:
        subprocess.run(["umount", "--lazy", "/usr"], check=True)
