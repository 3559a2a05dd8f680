"""vmctl as `meson install` leaves it in /usr/local, which only the tests' mount namespace sees."""

import contextlib
import subprocess

from harness import CHECKOUT


@contextlib.contextmanager
def installed(user):
    """Needs the `namespaces` fixture. Gives the library's folder."""
    stage = user.top / f"{user.project.name}-stage"
    install = ["meson", "install", "--no-rebuild", "-C", CHECKOUT / "build", "--destdir", stage]
    subprocess.run(install, check=True, capture_output=True)
    library = "/" / next(stage.rglob("libvmctl.so")).parent.relative_to(stage)
    user.env.update(LD_LIBRARY_PATH=str(library), GI_TYPELIB_PATH=f"{library}/girepository-1.0")
    user.env["PATH"] = f"/usr/local/bin:{user.env['PATH']}"
    subprocess.run(["mount", "--bind", stage / "usr/local", "/usr/local"], check=True)
    try:
        yield library
    finally:
        subprocess.run(["umount", "--lazy", "/usr/local"], check=True)


def run_many_sessions(user, threads, each):
    source = user.checkout / "tests/support/many-sessions.c"
    flags = "-fsanitize=address,undefined $(pkg-config --cflags --libs vmctl)"
    user.host(f"clang -g {source} {flags} -o many")
    process = user.popen(["./many", str(threads), str(each)], env={"G_SLICE": "always-malloc"})
    result = user.finish(process, timeout=1800)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    assert result.stdout == "done\n" * threads * each
