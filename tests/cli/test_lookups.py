"""SRV, TXT and MX lookups, with real clients and no VM."""

import json

import pytest

from internet import ALLOWED
from zone import FAILING, SILENT, as_resolver

SHARDS = [(0, 5, 27017 + number, f"shard{number}.db.test") for number in range(2)]
MANY = [(number, 1, 389, f"server-number-{number}.corp.test") for number in range(400)]
LONG = [f"{number:03}" * 85 for number in range(200)]
RECORDS = {
    "db.test": [("A", ALLOWED), ("TXT", ["a=1", "b=2"]), ("TXT", [""]), ("MX", (10, "mx.db.test"))],
    "_mongodb._tcp.db.test": [("SRV", shard) for shard in SHARDS],
    "_ldap._tcp.db.test": [("SRV", server) for server in MANY],
    "_dmarc.db.test": [("TXT", ["v=DMARC1"])],
    "_own._tcp.db.test": [("SRV", (1, 2, 3, "db.test"))],
    "_sip._udp.db.test": FAILING,
    "_imap._tcp.db.test": [("SRV", (0, 0, 0, "."))],
    "_imaps._tcp.db.test": [("SRV", b"\0\1")],
    "shard0.db.test": [("A", ALLOWED)],
    "long.test": [("TXT", LONG), ("MX", (5, "long.test"))],
    "alias.test": [("CNAME", "middle.test")],
    "middle.test": [("CNAME", "db.test")],
    "silent.test": SILENT,
    "allowed.test": [("A", ALLOWED)],
    "_http._tcp.allowed.test": [("SRV", (0, 0, 80, "cdn.test"))],
    "_http._tcp.db.test": [("SRV", (0, 0, 8080, "web.db.test"))],
    "cdn.test": [("A", ALLOWED)],
}
NODE = """
const dns = require('dns').promises;
Promise.all(process.argv.slice(1).map(question =>
  dns.resolve(...question.split(' ')).catch(error => error.code))
).then(answers => console.log(JSON.stringify(answers)))"""


@pytest.fixture
def zone(servers):
    with as_resolver(servers, RECORDS) as zone:
        yield zone


def resolve(guest, *questions):
    return json.loads(guest.run("node", "-e", NODE, *questions).stdout)


def dig(guest, *words):
    return guest.run("dig", "+short", *words).stdout.splitlines()


def logged(guest, *keys):
    """The last entry for each name and type."""
    return {
        f"{entry['host']} {entry.get('record', 'A')}": tuple(entry.get(key) for key in keys)
        for entry in guest.log("dns")
    }


def test_records_of_an_exact_name(wire, zone):
    guest = wire("allow=db.test:27017", "allow=alias.test")
    srv, txt, mx, aliased, dmarc = resolve(
        guest,
        "_mongodb._tcp.db.test SRV",
        "db.test TXT",
        "db.test MX",
        "alias.test MX",
        "_dmarc.db.test TXT",
    )
    assert [(one["priority"], one["weight"], one["port"], one["name"]) for one in srv] == SHARDS
    assert txt[0] == ["a=1", "b=2"] and dmarc == [["v=DMARC1"]]
    assert mx == aliased == [dict(exchange="mx.db.test", priority=10)]
    assert len(zone.asked) == 5
    for transport in "+notcp", "+tcp":
        assert dig(guest, transport, "db.test", "TXT") == ['"a=1" "b=2"', '""']
        assert dig(guest, transport, "_imap._tcp.db.test", "SRV") == ["0 0 0 ."]
    assert logged(guest, "verdict", "rule", "reason")["_mongodb._tcp.db.test SRV"] == (
        "allow",
        "db.test:27017",
        None,
    )


def test_the_query_has_nothing_of_the_guests(wire, zone):
    guest = wire("allow=db.test")
    marks = "+ednsopt=65001:736563726574", "+dnssec", "+cdflag", "+qid=4242", "+noidnin"
    assert len(dig(guest, *marks, "_MonGoDB._tCp.dB.TEst.", "SRV")) == 2
    (query,) = zone.queries
    assert query[2:] == b"\1\0\0\1" + bytes(6) + b"\x08_mongodb\4_tcp\2db\4test\0\0\x21\0\1"


def test_large_answers(wire, zone):
    guest = wire("allow=db.test", "allow=long.test")
    servers, texts = resolve(guest, "_ldap._tcp.db.test SRV", "long.test TXT")
    assert sorted(one["name"] for one in servers) == sorted(server[3] for server in MANY)
    assert texts == [LONG]
    assert ("long.test", "TXT", "tcp") in zone.asked
    for edns in "+edns", "+noedns":
        assert len(dig(guest, edns, "_ldap._tcp.db.test", "SRV")) == len(MANY)
        assert " tc " in guest.sh(f"dig {edns} +ignore _ldap._tcp.db.test SRV")
    assert dig(guest, "long.test", "MX") == ["5 long.test."]

    zone.records["_dmarc.long.test"] = [("TXT", LONG[:3])]
    assert " tc " in guest.sh("dig +noedns +ignore _dmarc.long.test TXT")
    assert LONG[2] in guest.sh("dig +ignore _dmarc.long.test TXT")
    zone.records["_sip._tcp.long.test"] = [("SRV", (0, 0, 1, "_sip._tcp.long.test"))] * 3000
    assert resolve(guest, "_sip._tcp.long.test SRV") == ["ESERVFAIL"]
    assert "too large" in logged(guest, "reason")["_sip._tcp.long.test SRV"][0]


def test_no_name_no_data_and_failures_differ(wire, zone):
    guest = wire("allow=db.test")
    expected = {
        "_xmpp-client._tcp.db.test SRV": ("ENOTFOUND", "no such name", True),
        "db.test SRV": ("ENODATA", "no such record", True),
        "_sip._udp.db.test SRV": ("ESERVFAIL", "resolver failed", None),
        "_imaps._tcp.db.test SRV": ("ESERVFAIL", "malformed", None),
    }
    answers, log = resolve(guest, *expected), logged(guest, "reason", "harmless")
    for answer, (question, (code, words, harmless)) in zip(answers, expected.items()):
        assert (answer, log[question][1]) == (code, harmless) and words in log[question][0]


def test_a_silent_resolver_holds_up_nothing_else(wire, zone):
    zone.records["*"] = SILENT
    guest = wire("allow=silent.test", "allow=allowed.test")
    script = """for label in ldap sip imap pop3 ssh git ftp; do for type in SRV TXT MX; do
        for again in 1 2; do dig +tries=1 +time=1 _$label._tcp.silent.test $type >/dev/null & done
        done; done; wait; curl -sS http://allowed.test/"""
    assert guest.sh(script) == "hello\n"
    assert len({name + kind for name, kind, _ in zone.asked if "silent" in name}) >= 16
    assert "status: SERVFAIL" in guest.sh("dig +time=30 _ldap._tcp.silent.test SRV")
    assert "did not answer" in logged(guest, "reason")["_ldap._tcp.silent.test SRV"][0]


@pytest.mark.parametrize(
    "rule, fix", [("*.test", "db.test"), ("@public", "db.test"), ("GET *.test/a", "GET db.test/a")]
)
def test_a_wildcard_gets_no_records_and_the_fix_does(wire, zone, rule, fix):
    guest = wire(f"allow={rule}")
    questions = "_mongodb._tcp.db.test SRV", "db.test TXT", "db.test MX"
    assert resolve(guest, *questions, "secret.db.test TXT") == ["ENODATA"] * 4
    assert zone.asked == []
    log = logged(guest, "verdict", "fix", "harmless", "reason")
    for question in questions:
        assert log[question][:3] == ("deny", fix, None) and "exactly" in log[question][3]
    guest.amend(f"allow {fix}")
    assert [len(answer) for answer in resolve(guest, *questions[::2])] == [2, 1]


def test_other_labels_and_types_are_refused(wire, zone):
    guest = wire("allow=db.test", "allow=host.internal:80")
    questions = [
        "_own._tcp.db.test SRV",
        "_mongodb._secret.db.test SRV",
        "_secret._mongodb._tcp.db.test SRV",
        "_mongodb._tcp._mongodb._tcp.db.test SRV",
        "_mongodb._tcp.secret.db.test SRV",
        "_mongodbx._tcp.db.test SRV",
        "secret._domainkey.db.test TXT",
        "db.test NS",
        "db.test CAA",
        "host.internal TXT",
    ]
    assert set(resolve(guest, *questions)) == {"ENODATA", "ENOTFOUND"}
    assert dig(guest, r"_mongodb\._tcp.db.test", "SRV") == zone.asked == []
    log = logged(guest, "verdict", "harmless", "fix", "reason")
    assert {log[question][:2] for question in questions} == {("deny", None)}
    assert log["db.test NS"][2] is None and "SRV, TXT and MX" in log["db.test NS"][3]
    assert "well-known" in log[questions[0]][3]
    guest.amend(f"allow {log[questions[0]][2]}")
    assert dig(guest, *questions[0].split()) == ["1 2 3 db.test."]


@pytest.mark.parametrize(
    "options, answered",
    [
        (["allow=GET db.test/x"], True),
        (["allow=db.test", "deny=POST db.test"], True),
        (["allow=db.test:27017", "deny=db.test:443"], True),
        (["allow=db.test", "deny=db.test:443"], True),
        (["allow=db.test", "deny=db.test"], False),
        (["allow=db.test", "deny=*.test"], False),
        (["allow=db.test", "deny=_mongodb._tcp.db.test"], False),
        (["allow=db.test:27017", "deny=db.test:27017", "allow=*.test"], False),
        (["allow=a.db.test", "allow=*.db.test"], False),
        ([], False),
    ],
)
def test_which_rules_count(wire, zone, options, answered):
    assert bool(dig(wire(*options), "_mongodb._tcp.db.test", "SRV")) == answered
    assert bool(zone.asked) == answered


def test_a_deny_holds_at_once(wire, zone):
    guest = wire("allow=db.test")
    assert dig(guest, "db.test", "MX")
    guest.amend("deny db.test")
    assert resolve(guest, "db.test MX") == ["ENOTFOUND"]
    assert logged(guest, "verdict", "rule", "fix")["db.test MX"] == ("deny", "db.test", None)
    guest.amend("allow db.test")
    assert dig(guest, "db.test", "MX")


def test_a_targets_fix_has_the_records_port(wire, zone):
    zone.records["_ssh._tcp.db.test"] = [("SRV", (0, 0, 22, "Shard0.DB.test"))]
    guest = wire("allow=db.test")
    resolve(guest, "_ssh._tcp.db.test SRV", "db.test MX")
    assert resolve(guest, "shard0.db.test A", "mx.db.test A") == ["ENOTFOUND"] * 2
    log = logged(guest, "fix")
    assert log["mx.db.test A"] + log["shard0.db.test A"] == ("mx.db.test:25", "shard0.db.test:22")
    guest.amend("allow shard0.db.test:22")
    assert "SSH-2.0" in guest.run("bash", "-c", "head -1 </dev/tcp/shard0.db.test/22").stdout


def test_probes_are_harmless(wire, zone):
    guest = wire("allow=*.test")
    for question in (
        "db.test AAAA",
        "db.test HTTPS",
        "db.test SSHFP",
        "-x 198.18.0.1",
        "_https._tcp.db.test SRV",
        "_grpclb._tcp.db.test SRV",
        "_grpc_config.db.test TXT",
        "_http._tcp.elsewhere.example SRV",
    ):
        assert dig(guest, *question.split()) == []
    denied = [entry for entry in guest.log("dns") if entry["verdict"] == "deny"]
    assert [(entry["harmless"], entry["fix"]) for entry in denied] == [(True, None)] * 6
    assert zone.asked == []


APT = "/usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file http://allowed.test/ got"


@pytest.mark.parametrize("more", [[], ["allow=@public"]])
def test_apt_stays_with_a_mirror_that_has_a_service_record(wire, zone, more):
    guest = wire("allow=allowed.test", "allow=db.test", *more)
    assert guest.sh(f"{APT} >&2; cat got") == "hello\n"
    assert ("_http._tcp.allowed.test", "SRV", "udp") in zone.asked
    assert [entry for entry in guest.log("dns") if entry["verdict"] == "deny"] == []
    assert dig(guest, "_http._tcp.db.test", "SRV") == ["0 0 8080 web.db.test."]


def test_no_hint_is_asked_for_under_a_preset_or_behind_a_proxy(wire, zone, fresh):
    presets = fresh.home / ".config/vmctl/presets"
    presets.mkdir(parents=True, exist_ok=True)
    (presets / "ours.yaml").write_text("hosts: [allowed.test, 'db.test:27017']\n")
    by_preset = wire("allow=@ours")
    for guest in by_preset, wire("allow=allowed.test", http_proxy="http://127.0.0.1:3128"):
        assert guest.sh(f"{APT} >&2; cat got") == "hello\n"
        assert logged(guest, "harmless")["_http._tcp.allowed.test SRV"] == (True,)
    assert {kind for _, kind, _ in zone.asked} <= {"A", "AAAA"}
    assert len(dig(by_preset, "_mongodb._tcp.db.test", "SRV")) == 2
