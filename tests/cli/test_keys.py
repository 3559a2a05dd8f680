"""Where a secret's key goes and where it doesn't, with real clients and no VM."""

import base64
import hashlib

import pytest

from internet import IMPOSTOR

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"
SHORT = "hunter2-hunter2"
CURL = 'curl -sS --max-time 100 -H "X-Key: $KEY"'


@pytest.fixture
def keyed(wire):
    secrets = f"secret=KEY@api.test,{IMPOSTOR}", "secret=SHORT@api.test,other.test"
    guest = wire(*secrets, "allow=api.example.com", KEY=KEY, SHORT=SHORT)
    guest.stand_in = guest.env["KEY"]
    return guest


def test_basic_credentials_are_swapped_and_their_echo_swapped_back(keyed, calls):
    echo = keyed.sh("curl -sS -u me:$SHORT https://api.test/echo; printf me:$SHORT | base64")
    assert calls[0].headers["Authorization"].split() == [
        "Basic",
        base64.b64encode(f"me:{SHORT}".encode()).decode(),
    ]
    assert echo.split()[-2] == echo.split()[-1]


def test_the_key_goes_nowhere_but_into_headers_for_its_hosts(keyed, calls):
    keyed.sh(
        f"""
        {CURL} https://api.example.com/elsewhere
        {CURL} https://other.test/has-another-secret
        {CURL} http://api.test/plain
        {CURL} http://api.test:443/plain-on-443 || true
        {CURL} -L https://api.test/away
        curl -sS -d $KEY https://api.test/$KEY?key=$KEY
        """
    )
    with_key = [call.path for call in calls if KEY in str(call.headers)]
    assert with_key == ["/away"]
    assert [call.path for call in calls if call.headers["X-Key"] == keyed.stand_in] == [
        "/elsewhere",
        "/has-another-secret",
        "/plain",
        "/landed",
    ]
    assert calls[-1].path == f"/{keyed.stand_in}?key={keyed.stand_in}"
    assert calls[-1].body.decode() == keyed.stand_in


def test_a_wrong_certificate_or_another_host_header_gets_no_request(keyed, calls):
    assert "certificate" in keyed.sh(f"{CURL} https://{IMPOSTOR}/")
    assert "another host" in keyed.sh(f"{CURL} -H 'Host: other.test' https://api.test/")
    assert calls == []


def test_ten_slow_streams_run_at_once(keyed):
    text = keyed.sh(f"{CURL} -Z --parallel-immediate 'https://api.test/together?[1-10]'")
    assert sorted(text.split()) == ["begun"] * 10 + ["ended"] * 10


def test_large_bodies_pass_unchanged_both_ways(keyed, calls):
    sums = keyed.sh(
        f"""head -c 9000000 /dev/urandom >big; md5sum <big
        {CURL} -H "Content-Type: a/b; c=d" --data-binary @big https://api.test/body | md5sum
        {CURL} -T - https://api.test/body <big | md5sum"""
    )
    assert sums.split()[::2] == [hashlib.md5(calls[0].body).hexdigest()] * 3
    assert [call.headers["Content-Type"] for call in calls] == ["a/b; c=d", None]


def test_what_the_host_issued_for_the_key_passes_and_other_cookies_do_not(keyed, calls):
    keyed.sh(
        f"""
        use() {{ curl -sS -H "Authorization: $1" -b "$2" "https://api.test/$3"; }}
        own=$({CURL} https://api.test/auth | jq -r .token)
        anonymous=$(curl -sS https://api.test/auth | jq -r .token)
        {CURL} -d '{{}}' https://api.test/lfs/objects/batch >batch
        lfs=$(jq -r '.objects[0].actions.upload.header[]' batch)
        use "Bearer $own" "theirs=1; id=$own; key=$KEY" docker
        use "$lfs" "id=$anonymous" lfs-object
        use "Bearer $anonymous" "" refused"""
    )
    docker, lfs = calls[-2:]
    assert (docker.path, lfs.path) == ("/docker", "/lfs-object")
    token = docker.headers["Authorization"].split()[1]
    assert docker.headers["Cookie"] == f"id={token}; key={KEY}" and lfs.headers["Cookie"] is None
