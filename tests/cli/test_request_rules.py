"""Rules by method and path, with real clients and no VM."""

KEY = "sk-made-up-4f1c9a7e0b2d48c6a3e5f7091b8d6c24"


def test_a_host_that_is_named_is_not_inspected(wire):
    guest = wire("allow=allowed.test", "secret=KEY@api.test", KEY=KEY)
    assert guest.sh("curl -sS https://allowed.test/") == "hello\n"
    assert guest.sh('curl -sS -H "X-Key: $KEY" https://api.test/') == "ok\n"
    assert [entry["host"] for entry in guest.log("http")] == ["api.test"]
