"""The library's exports, contracts, reference and bindings, as far as they go with no VM."""

import re
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest

from bindings import run_python
from harness import CHECKOUT

BUILT = CHECKOUT / "build/vmctl"
INCLUDES = [CHECKOUT / "vmctl/include", BUILT / "include"]
RELEASES = sorted((CHECKOUT / "tests/releases/api").glob("*.tar.gz"))
IDENTIFIER = "{http://www.gtk.org/introspection/c/1.0}identifier"


def without_comments(text):
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def declared():
    text = "".join(path.read_text() for folder in INCLUDES for path in folder.rglob("*.h"))
    return set(re.findall(r"\b(vmctl_\w+) \(", without_comments(text)))


def functions():
    return {name for name in declared() if not name.endswith("_get_type")}


def exports():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILT / "libvmctl.so"])
    return dict(name.split("@@") for name in re.findall(r" [^A] (\S+)", symbols.decode()))


def test_the_exports_are_the_headers_functions_and_have_a_version():
    assert set(exports()) == declared()
    assert all(version.startswith("VMCTL_") for version in exports().values())
    assert b"[libvmctl.so.0]" in subprocess.check_output(["readelf", "-d", BUILT / "libvmctl.so"])


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_release_s_functions_keep_their_types_and_version(release):
    with tarfile.open(release) as archive:
        headers = [archive.extractfile(each).read() for each in archive if each.name[-2:] == ".h"]
    text = without_comments(b"".join(headers).decode())
    found = re.findall(r"^VMCTL_PUBLIC ([^;(]*?(vmctl_\w+) \([^;]*;)", text, re.M)
    node = "VMCTL_" + ".".join(release.name.split(".")[:2])
    in_node = {name for name, version in exports().items() if version == node}
    assert set() < in_node & functions() <= {name for _, name in found} <= functions()
    flags = subprocess.check_output(["pkg-config", "--cflags", "json-glib-1.0"], text=True).split()
    source = "#include <vmctl/vmctl.h>\n" + "\n".join(declaration for declaration, _ in found)
    compiler = ["cc", "-fsyntax-only", "-xc", "-", *flags, *(f"-I{each}" for each in INCLUDES)]
    subprocess.run(compiler, input=source, text=True, check=True)


def test_every_function_has_a_contract_in_the_bindings():
    gir = ElementTree.parse(BUILT / "Vmctl-1.0.gir")
    found = {each.get(IDENTIFIER): each for each in gir.iterfind(".//{*}return-value/..")}
    for name in functions():
        function = found[name]
        assert function.get("introspectable") != "0", name
        assert function.findtext("{*}doc"), name
        for parameter in function.iterfind(".//{*}parameter"):
            if parameter.get("name") not in ("cancellable", "user_data", "destroy"):
                assert parameter.findtext("{*}doc"), (name, parameter.get("name"))
        if function.find("{*}return-value/{*}type").get("name") not in ("none", "gboolean"):
            assert function.findtext("{*}return-value/{*}doc"), name


def test_every_call_that_can_fail_has_an_async_form():
    gir = ElementTree.parse(BUILT / "Vmctl-1.0.gir")
    can_fail = {each.get(IDENTIFIER) for each in gir.iterfind(".//{*}method[@throws]")}
    paired = {name.removesuffix("_async") for name in declared() if name.endswith("_async")}
    lacking = {name.removesuffix("_finish") for name in can_fail} - paired
    assert lacking == {"vmctl_client_read_log", "vmctl_client_replay"}


def test_the_reference_and_the_manual_have_every_function():
    reference = (BUILT / "libvmctl-reference/index.json").read_text()
    assert set(re.findall(r'"(vmctl_\w+)"', reference)) >= functions()
    manual = set(re.findall(r"`(vmctl_\w+)", (CHECKOUT / "docs/library.md").read_text()))
    assert {name for name in functions() if not name.endswith(("_async", "_finish"))} <= manual
    assert manual <= functions()


@pytest.fixture
def user(fresh):
    subprocess.run(["tar", "-C", fresh.top, "-xpf", CHECKOUT / "tests/releases/0.1.0.tar.gz"])
    subprocess.run(["chown", "-hR", "%d:%d" % fresh.account, fresh.top], check=True)
    fresh.env["VMCTL_HOME"] = str(fresh.top / "state")
    return fresh


def test_python_gets_results_and_errors_from_a_main_loop(user):
    script = """
        calls = [begin(client, "show_session", name) for name in ("live", "none")]
        assert calls[0]().equal(client.show_session("live"))
        assert fails(calls[1], "NOT_FOUND")
        options = new_options("true", memory="768M", share="none")
        finish = begin(client, "plan", options)
        options.add("memory", "no size")
        assert json.loads(Json.to_string(finish(), False))["memory"]["text"] == "768M"
    """
    run_python(user, script)


def test_python_cancels_a_call_that_waits(user):
    script = """
        lock = open(os.environ["VMCTL_HOME"] + "/data/locks/agent-own", "w")
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, struct.pack("hhqqq", fcntl.F_WRLCK, 0, 0, 0, 0))
        kinds = []
        client.set_progress(
            lambda kind, text, fraction: (kinds.append(in_main_thread(kind)), cancellable.cancel())
        )
        assert fails(begin(client, "roll_back_agent", "own", cancellable=cancellable), "CANCELLED")
        assert kinds == [Vmctl.ProgressKind.STEP, Vmctl.ProgressKind.DONE]
    """
    run_python(user, script)


def test_python_follows_a_log_and_cancels_that(user):
    script = """
        expected, entries = [], []
        client.read_log("live", False, lambda entry, _: expected.append(entry))
        monitor = Vmctl.Monitor.new(client, "live")
        monitor.connect("event", lambda _, entry: entries.append(in_main_thread(entry)))
        assert begin(monitor, "follow")()
        assert len(entries) == len(expected) > 3 and all(map(Json.Object.equal, entries, expected))
        monitor.connect("event", lambda *_: cancellable.cancel())
        assert fails(begin(monitor, "follow", cancellable=cancellable), "CANCELLED")
        assert len(entries) == len(expected) + 1
    """
    run_python(user, script)
