"""Times `npm ci` through inspection, beside the same passed on unread."""

import base64
import hashlib
import io
import json
import random
import tarfile

import pytest

from internet import ALLOWED
from timing import in_turns, timed
from wired import Guest

PACKAGES = 300
INSPECTED, PLAIN = "neighbour.test", "allowed.test"
RULES = f"GET,HEAD {INSPECTED}/**", PLAIN, f"via:{ALLOWED}"
INSTALL = "npm ci --no-audit --no-fund --no-update-notifier --registry https://%s/ --cache $d/c"


def pack(name, chance):
    """A small package, as most are: five files that take 20K when packed."""
    files = {f"{part}.js": f"// {chance.randbytes(5000).hex()}\n" for part in range(4)}
    files["package.json"] = json.dumps({"name": name, "version": "1.0.0"})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for file, text in files.items():
            member = tarfile.TarInfo(f"package/{file}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture(scope="module")
def scripts(internet):
    """Serves the packages and a project for each host, and gives the line that installs that."""
    chance, digests = random.Random(300), {}
    for name in (f"p{number}" for number in range(PACKAGES)):
        packed = pack(name, chance)
        (internet.files / f"{name}.tgz").write_bytes(packed)
        digests[name] = "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()
    project = {"dependencies": dict.fromkeys(digests, "1.0.0")}
    (internet.files / "package.json").write_text(json.dumps(project))
    for host in INSPECTED, PLAIN:
        locked = {
            f"node_modules/{name}": dict(
                version="1.0.0", resolved=f"https://{host}/{name}.tgz", integrity=digest
            )
            for name, digest in digests.items()
        }
        lock = {"lockfileVersion": 3, "packages": {"": project, **locked}}
        (internet.files / f"{host}.json").write_text(json.dumps(lock))
    return [
        f"""d=$(mktemp -d -p ~); cd $d
        curl -sS -O http://{PLAIN}/package.json -o package-lock.json http://{PLAIN}/{host}.json
        {INSTALL % host} | grep -q 'added {PACKAGES} packages'"""
        for host in (INSPECTED, PLAIN)
    ]


def compare(table, where, guest, scripts, rounds):
    guest.sh(scripts[1])
    times = in_turns(rounds, *(timed(guest.sh, script) for script in scripts))
    name = f"npm ci of {PACKAGES} packages through inspection {where}, against without"
    return table.compare(name, *times, at_most=1.2)


def test_in_a_vm(vmctl, internet, scripts, table):
    vmctl.without_proxy().env["SSL_CERT_FILE"] = str(internet.ca)
    session = vmctl.detach("--memory", "4G", *(f"--allow={rule}" for rule in RULES))
    assert compare(table, "in a VM", session, scripts, 3)
    assert {entry["host"] for entry in session.log("--type", "http")} == {INSPECTED}


def test_with_this_hosts_own_npm(fresh, internet, scripts, table):
    """Emulation makes npm so slow that it would hide the cost."""
    fresh.without_proxy().env["SSL_CERT_FILE"] = str(internet.ca)
    guest = Guest(fresh, *(f"allow={rule}" for rule in RULES))
    try:
        assert compare(table, "with no VM", guest, scripts, 9)
        assert len(guest.log("http")) == 9 * PACKAGES
    finally:
        guest.close()
