"""A host whose VPN answers every name from 198.18.0.0/15, where the guest's addresses are too."""

import contextlib
import ssl

import pytest

from internet import Server, Web
from zone import add_address, as_resolver, serving

SETTING = "via:198.18.0.0/15"
# The gateway makes up these same two addresses for the first names that the guest asks for.
FIRST, SECOND, FAR = "198.18.0.1", "198.18.0.2", "198.19.7.7"
KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"


@pytest.fixture(params=[[], [("AAAA", "fc00::7")]], ids=["ipv4", "both"])
def vpn(request, servers):
    """Gives the web server at each address."""
    places = {"allowed.test": SECOND, "neighbour.test": FIRST, "*": FAR}
    records = {name: [("A", address), *request.param] for name, address in places.items()}
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(servers.files.parent / "cert.pem", servers.files.parent / "key.pem")
    with contextlib.ExitStack() as undo:
        undo.enter_context(as_resolver(servers, records))
        for address in *places.values(), "fc00::7":
            add_address(address)
        undo.enter_context(serving(Server(servers, FAR, 443, Web, tls)))
        yield {
            address: undo.enter_context(serving(Server(servers, address, 80, Web)))
            for address in places.values()
        }


def fetch(guest, *urls):
    return guest.run("curl", "-sf", *urls, status=None).stdout.count("hello")


def fixes(guest):
    return {entry["fix"] for entry in guest.log("net") if entry["verdict"] == "deny"}


def test_the_denial_names_one_setting_that_mends_all(wire, vpn):
    options = "allow=allowed.test", "allow=*.test", "secret=KEY@api.test"
    guest = wire(*options, via=False, KEY=KEY)
    urls = "http://allowed.test/", "http://neighbour.test/", "https://api.test/"
    assert fetch(guest, *urls) == 0
    assert fixes(guest) == {SETTING}
    guest.amend(f"allow {SETTING}")
    assert guest.sh("getent hosts allowed.test").split()[0] == FIRST
    assert fetch(guest, urls[0]) == 1
    assert [vpn[address].connections for address in (FIRST, SECOND)] == [0, 1]
    assert fetch(guest, *urls) == 3


def test_the_setting_opens_no_address_and_no_name(wire, vpn, fresh):
    config = fresh.home / ".config/vmctl/config.yaml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f"allow:\n  - {SETTING}\n")
    guest = wire("allow=allowed.test", via=False)
    assert fetch(guest, *(f"http://{host}/" for host in [*vpn, "neighbour.test"])) == 0
    guest.amend("allow @public")
    assert fetch(guest, *(f"http://{address}/" for address in vpn)) == 0
    assert [server.connections for server in vpn.values()] == [0] * 3
    assert fetch(guest, "http://allowed.test/") == 1


def test_the_setting_is_enough_behind_a_proxy(wire, vpn):
    guest = wire("allow=allowed.test", via=False, https_proxy="http://127.0.0.1:3128")
    assert fetch(guest, "https://allowed.test/") == 0
    assert fixes(guest) == {SETTING}
    guest.amend(f"allow {SETTING}")
    assert fetch(guest, "https://allowed.test/") == 1
