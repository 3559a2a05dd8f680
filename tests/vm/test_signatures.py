"""The supervisor's signature, and the export of a real session."""

import os

from seals import Signer


def test_a_real_session_is_signed_by_an_agent_and_exports_small_and_masked(vmctl, fresh):
    user, password = Signer(vmctl), "pw-" + os.urandom(12).hex()
    key = user.make_key(f"key-{os.urandom(4).hex()}")
    script = "printenv DB | tee stand-in /tmp/stand-in; echo edited >file"
    with user.ssh_agent():
        user.host(f"ssh-add -q {key}; rm {key}")
        flags = "--secret", "DB@db.example.com", "--signing-key", f"{key}.pub"
        stand_in = user.sh(script, *flags, env={"DB": password}).strip()
        user.run("session", "export", "last", "-o", "thin")
    content = user.host("zstd -dc thin")
    assert password not in content and stand_in not in content
    export = fresh.write("thin", (user.project / "thin").read_bytes())
    assert export.stat().st_size < 1 << 20
    fresh.run("session", "verify", export, "--signers", fresh.write("s", f"a {user.public(key)}"))
    shown = fresh.run("session", "diff", export, "--patch").stdout
    assert "+edited" in shown and "/tmp/stand-in" in shown
