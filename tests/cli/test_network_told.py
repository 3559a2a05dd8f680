"""What the summary, the log and the report say of all that a guest could not do on the network.
A real gateway's events go into a session with no VM."""

import json
import shlex

import pytest

from direct import Direct
from internet import IMPOSTOR

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
CURL = "curl -s --max-time 60 -o /dev/null"


class Told:
    def __init__(self, user, events):
        self.user = Direct(user)
        user.write("../events", "".join(json.dumps(event) + "\n" for event in events))
        env = {"NETWORK_EVENTS": str(user.project / "../events")}
        result = user.finish(self.user.begin("true", env=env))
        assert result.returncode == 0, result.stderr
        said = user.finish(user.popen([user.checkout / "build/tests/show-summary", "last"])).stderr
        lines = [line.removeprefix("vmctl: ") for line in said.splitlines()[:-1]]
        of_verdict = ("high risk: ", "medium risk: ", "the VM's disk")
        self.lines = [line for line in lines if not line.startswith(of_verdict)]
        self.record = user.json("session", "show", "last")

    def line(self, *words):
        """The one line that has them all."""
        found = [line for line in self.lines if all(word in line for word in words)]
        assert len(found) == 1, self.lines
        return found[0]

    def fix(self, *words):
        """As a shell would read it."""
        (rule,) = shlex.split(self.line(*words).rsplit(": --allow ", 1)[1])
        return rule

    def log(self, *flags):
        return self.user.run("session", "log", "last", *flags).stdout.splitlines()

    def report(self):
        return self.user.run("session", "report", "last", "-o", "-").stdout


def told(guest):
    guest.facts()
    return Told(guest.user, guest.events)


def request(method, path, host="api.test", **rest):
    event = dict(type="http", source="host", prev=None, host=host, port=443, method=method)
    return {**event, "path": path, "status": 200, "flag": None, "reason": None, **rest}


def refusal(method, path, host="api.test"):
    why = dict(refused=True, status=403, reason="no rule allows it", fix=f"{method} {host}{path}")
    return request(method, path, host, **why)


def lookup(host):
    event = dict(type="dns", source="host", prev=None, host=host, verdict="deny", rule=None)
    return {**event, "reason": None, "fix": host, "since": "2030-01-01T00:00:00Z", "count": 1}


def test_a_refused_publish_and_push_each_get_a_line_whose_rule_works(wire):
    guest = wire("allow=READ api.test/**", "deny=GET api.test/private/**")
    guest.sh(
        f"""echo '{{"name": "pkg", "version": "1.0.0"}}' >package.json
        npm publish --registry https://api.test --//api.test/:_authToken=theirs || true
        git init -qb main; git -c user.name=t -c user.email=t@t commit -qm 1 --allow-empty
        git push https://api.test/team/repo.git main || true
        {CURL} https://api.test/private/a; {CURL} --path-as-is 'https://api.test/a%2F..%2Fb'
        {CURL} -X PURGE 'https://api.test/$(id)'"""
    )
    said = told(guest)
    assert said.line("PUT") == "denied PUT api.test/pkg; to allow it: --allow 'PUT api.test/pkg'"
    assert said.fix("push") == "POST api.test/team/repo.git/git-receive-pack"
    assert said.line("private/a").endswith("by the rule 'GET api.test/private/**'")
    assert "--allow" not in said.line("servers differ")
    assert said.line("PURGE").endswith("--allow 'PURGE api.test/$(id)'")
    assert len(said.lines) == 5
    page = said.report()
    assert "tried to send something to api.test" in page and "Denied PUT api.test/pkg." in page

    guest.amend("allow " + said.fix("PUT"))
    assert guest.sh("curl -sS -X PUT https://api.test/pkg") == "ok\n"


def test_a_stream_of_refusals_is_one_line_with_a_rule_for_all(wire):
    guest = wire("allow=GET api.test/**")
    urls = "https://api.test/t/stats https://api.test/t/stats/[1-150]/batch"
    guest.sh(f"curl -s -d 1 {urls} https://api.test/upload")
    said = told(guest)
    assert len(said.lines) == 2 and said.fix("upload") == "POST api.test/upload"
    assert said.fix("151 times") == "POST api.test/t/stats/**"
    guest.amend("allow " + said.fix("151 times"))
    assert guest.sh(f"curl -s -d 1 {urls}") == "ok\n" * 151


def test_a_client_that_refuses_the_ca_is_told_what_avoids_inspection(wire, servers):
    rules = "allow=GET allowed.test/**", "allow=neighbour.test", "deny=PUT neighbour.test/**"
    guest = wire(*rules, "secret=KEY@api.test", KEY=KEY)
    pinned = f"{CURL} --capath /nowhere --cacert company.pem"
    (guest.home / "company.pem").write_text(servers.ca.read_text())
    guest.sh(f"for host in allowed neighbour api; do ! {pinned} https://$host.test; done")
    said = told(guest)
    assert said.fix("CA", "allowed.test:443", "uploads") == "allowed.test"
    assert said.line("CA", "neighbour.test").endswith("without --deny 'PUT neighbour.test/**'")
    assert "--allow" not in said.line("CA", "api.test", "secret")
    assert [each["kind"] for each in said.record["failures"]] == ["ca-refused"] * 3
    guest.amend("allow allowed.test")
    guest.sh(f"{pinned} https://allowed.test")


def test_each_failure_is_told_once_with_what_to_do(wire):
    hosts = "nowhere.test", "allowed.test:82", "GET allowed.test:83/**", "GET gone.test/**"
    hosts += f"GET {IMPOSTOR}/**", "GET rebound.test/**", "GET allowed.test:22/**"
    guest = wire(*(f"allow={host}" for host in hosts))
    guest.sh(
        f"""for url in http://nowhere.test http://allowed.test:82 http://allowed.test:83 \
            https://gone.test https://{IMPOSTOR} https://rebound.test
        do {CURL} $url || true; {CURL} $url || true; done
        printf "SSH-2.0-x\\r\\n\\r\\n" | curl -s --max-time 20 telnet://allowed.test:22"""
    )
    said = told(guest)
    for host in "nowhere.test", "gone.test":
        said.line(f"could not reach {host}", "does not resolve; check the name")
    for port in 82, 83:
        said.line(f"allowed.test:{port}", "Connection refused; check that the server runs")
    said.line(IMPOSTOR, "certificate", "SSL_CERT_FILE")
    said.line("denied rebound.test", "not public")
    assert said.fix("only well-formed HTTP", "uploads") == "allowed.test:22"
    assert len(said.lines) == 7
    assert "Could not reach nowhere.test:80" in said.report()


def test_a_proxy_that_is_down_is_one_line(wire):
    guest = wire("allow=*.test", https_proxy="http://127.0.0.1:3129")
    guest.sh(f"{CURL} https://[a-h].test || true")
    (line,) = told(guest).lines
    assert line.startswith("could not reach a.test:443, b.test") and "check https_proxy" in line


def test_a_stand_in_in_a_query_is_explained(wire):
    guest = wire("secret=KEY@api.test", KEY=KEY)
    guest.sh(f'{CURL} "https://api.test/[1-9]?token=$KEY"')
    (line,) = told(guest).lines
    assert "key was not put into" in line and "KEY was in the request's query" in line


def test_many_hosts_fold_and_leave_room_for_the_next(fresh):
    names = [f"n{number}.eu.telemetry.test" for number in range(300)]
    names += [f"{name}.co.uk" for name in "abcd"] + ["needle.test"]
    said = Told(fresh, map(lookup, names))
    assert len(said.record["denied"]) == 100 and len(said.lines) == 6
    assert said.fix("telemetry") == "*.eu.telemetry.test"
    assert (said.fix("needle"), said.fix("d.co.uk")) == ("needle.test", "d.co.uk")


def test_no_flood_of_refusals_hides_a_write_or_a_warning(fresh):
    events = [lookup(f"host{number}.test") for number in range(200)]
    events += [refusal("GET", "/", f"n{number}.flood.test") for number in range(200)]
    events += [request("GET", "/", flag=f"another credential in {number}") for number in range(50)]
    events.append(refusal("PUT", "/needle"))
    events.append(dict(type="limit", source="host", prev=None, limit="net-quota", value=1))
    said = Told(fresh, events)
    assert said.fix("needle") == "PUT api.test/needle" and said.line("--net-quota")
    assert len(said.lines) < 25 and "201 of its <a href=#hosts>requests</a>" in said.report()


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_flood_of_requests_leaves_room_for_what_follows(fresh, method):
    events = [request(method, f"/{number}/{'x' * 2000}") for number in range(6000)]
    events += [refusal("PUT", "/needle"), request(method, "/later", "other.test")]
    said = Told(fresh, events)
    said.line("too many requests to log each")
    entries = [json.loads(line) for line in said.log("--type", "http", "--json")]
    assert len(entries) < 3000 and sum(entry.get("count", 1) for entry in entries) == 6002
    assert {"/needle", "/later"} <= {entry.get("path") for entry in entries}
    assert "<code>refused</code> <code>PUT</code> <code>api.test</code>" in said.report()


def test_the_log_folds_downloads_unless_they_are_asked_for(fresh):
    events = [request("GET", f"/{number}") for number in range(300)]
    said = Told(fresh, [*events, refusal("PUT", "/pkg"), request("POST", "/audit")])
    lines = [line for line in said.log() if " http " in line]
    assert len(lines) == 8 and "295 more downloads" in lines[5]
    assert "refused=yes" in lines[6] and "fix=" in lines[6]
    assert len(said.log("--type", "http")) == 302
    assert "denied PUT api.test/pkg; to allow it" in fresh.run("session", "show", "last").stdout
