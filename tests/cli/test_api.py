"""The library's exports, headers, reference and bindings all have the same functions."""

import re
import subprocess

from harness import CHECKOUT

LIBRARY = CHECKOUT / "build/vmctl/libvmctl.so"


def declared():
    text = "".join(path.read_text() for path in (CHECKOUT / "vmctl/include").rglob("*.h"))
    return set(re.findall(r"\b(vmctl_\w+) \(", re.sub(r"/\*.*?\*/", "", text, flags=re.S)))


def test_the_exports_are_the_headers_functions_and_have_a_version():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
    exports = [name.split("@@") for name in re.findall(r" [^A] (\S+)", symbols)]
    assert {name for name, _ in exports} == declared()
    assert all(version.startswith("VMCTL_") for _, version in exports)
    assert "[libvmctl.so.0]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)


def test_the_reference_and_the_bindings_have_every_function():
    functions = {name for name in declared() if not name.endswith("_get_type")}
    reference = (CHECKOUT / "docs/library.md").read_text()
    assert set(re.findall(r"`(vmctl_\w+)", reference)) == functions
    gir = (CHECKOUT / "build/vmctl/Vmctl-1.0.gir").read_text()
    usable = re.findall(r'c:identifier="(vmctl_\w+)"(?![^>]*introspectable="0")', gir)
    assert set(usable) == functions
