"""Fixtures for the tests that run the real command. One template and one agent serve them all."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import pytest

sys.path.insert(0, str(pathlib.Path(__file__).parent / "support"))
pytest.register_assert_rewrite(
    *"bindings faults growth harness hosts installed manual mcp terminal wired".split()
)

from harness import CHECKOUT, Account, Vmctl, ordinary_account, wait_until  # noqa: E402
from internet import isolated  # noqa: E402
from lanes import pytest_runtest_protocol, share_images  # noqa: E402, F401
from privileges import enter_user_namespace  # noqa: E402
from tools import install  # noqa: E402
from wired import Guest  # noqa: E402

# Tests name the modes of files that they make, and an ordinary user's umask is often 002.
os.umask(0o022)


@pytest.fixture(scope="session")
def workspace():
    path = pathlib.Path(tempfile.mkdtemp(prefix="vmctl-test.", dir="/var/tmp"))
    path.chmod(0o755)
    yield path
    # Tests leave read-only folders, which only root could empty as they are.
    if os.getuid() != 0:
        subprocess.run(["chmod", "-R", "u+rwX", path], check=True)
    subprocess.run(["rm", "-rf", "--one-file-system", path], check=True)


@pytest.fixture(scope="session")
def checkout(workspace):
    """The source and build trees, at a place that the ordinary user can reach."""
    if os.getuid() != 0:
        yield CHECKOUT
        return
    assert ordinary_account().uid != 0, "run the tests through scripts/test"
    place = workspace / "checkout"
    place.mkdir()
    subprocess.run(["mount", "--bind", "-o", "ro", CHECKOUT, place], check=True)
    yield place
    subprocess.run(["umount", "--lazy", place], check=True)


@pytest.fixture(scope="session")
def new_user(workspace, checkout):
    """Makes a user's world with no state yet: a home folder and a project."""

    def make(account=None):
        top = pathlib.Path(tempfile.mkdtemp(dir=workspace))
        return Vmctl(checkout, account or ordinary_account(), top)

    return make


@pytest.fixture
def fresh(new_user):
    return new_user()


def cannot_run(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{reason}: sudo scripts/test")


@pytest.fixture(scope="session")
def root():
    """The root account, for tests that need to be root or to act as two users."""
    if os.getuid() != 0:
        cannot_run("needs root")
    return Account(0, 0)


def pytest_collection_modifyitems(items):
    """An ordinary user can't leave the namespaces again, so the tests that need them go last."""
    if os.getuid() != 0:
        items.sort(key=lambda item: "namespaces" in item.fixturenames)


@pytest.fixture(scope="session")
def namespaces(request):
    """For tests that mount something or make a network. Root has that right from test-host.sh."""
    if os.getuid() == 0:
        return
    if any("built" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("built")
    # Linux refuses a process with several threads, and earlier tests' threads take a moment to end.
    wait_until(lambda: len(os.listdir("/proc/self/task")) == 1)
    try:
        enter_user_namespace()
    except OSError as error:
        cannot_run(f"needs a user namespace ({error.strerror})")


@pytest.fixture(scope="session")
def first_runs(new_user):
    """Two first runs at once, which between them build the template and the agent."""
    user = new_user()
    if kept := os.environ.get("VMCTL_TEST_HOME"):
        user.env["VMCTL_HOME"] = kept
    starts = [user.spawn("start", "--", "echo", word) for word in ("one", "two")]
    results = [user.finish(start, timeout=1500) for start in starts]
    assert [result.stdout for result in results] == ["one\n", "two\n"], results
    return user, results


@pytest.fixture(scope="session")
def built(request, new_user):
    return share_images(new_user, lambda: request.getfixturevalue("first_runs")[0])


@pytest.fixture
def vmctl(built):
    """The user with the built agent, in a new project. No session outlasts the test."""
    user = built.in_new_project()
    before = user.running()
    yield user
    for session in user.running() - before:
        user.run("session", "stop", session)


@pytest.fixture(scope="module")
def session(built):
    """One running session, for a module's tests that leave it usable."""
    user = built.in_new_project()
    session = user.detach()
    yield session
    user.run("session", "stop", session.id)


@pytest.fixture(scope="module")
def internet(built, new_user, namespaces):
    """For the rest of the module, the only network is that of the test servers."""
    with isolated(new_user().project) as servers:
        yield servers


@pytest.fixture(scope="module")
def servers(new_user, namespaces):
    """The same as `internet`, for tests that need no VM."""
    with isolated(new_user().project) as servers:
        yield servers


@pytest.fixture
def calls(servers):
    """The requests that the test servers' API gets from now on."""
    servers.calls.clear()
    return servers.calls


@pytest.fixture
def wire(fresh, servers):
    """Makes guests with no VM, from a session's options like "allow=@npm". The test
    servers' addresses are not public, so names are allowed to lead to those unless `via` is off."""
    fresh.without_proxy().env["SSL_CERT_FILE"] = str(servers.ca)
    with contextlib.ExitStack() as undo:

        def make(*options, via=True, **env):
            options += ("allow=via:192.0.2.0/24",) * via
            return undo.enter_context(contextlib.closing(Guest(fresh, *options, env=env)))

        yield make


@pytest.fixture(scope="session")
def sdk(workspace):
    """The official MCP clients, from the host's npm registry, and the script that uses them."""
    folder = workspace / "sdk"
    folder.mkdir()
    shutil.copy(CHECKOUT / "tests/support/mcp-client.mjs", folder)
    packages = ["@modelcontextprotocol/sdk@1", "@modelcontextprotocol/client@2"]
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", *packages]
    subprocess.run(install, check=True, capture_output=True)
    return [shutil.which("node"), folder / "mcp-client.mjs"]


@pytest.fixture(scope="session")
def tools(workspace):
    """A folder with the real husky and pnpm."""
    return install(workspace / "tools")


@pytest.fixture(scope="session")
def uv(workspace):
    """Debian has no uv, so it is the host's, or else conda-forge's."""
    if found := shutil.which("uv"):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs uv, or micromamba to install it")
    folder = workspace / "uv"
    create = ["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "uv"]
    subprocess.run([*create, "-r", workspace / "mamba"], check=True, capture_output=True)
    return folder / "bin/uv"
