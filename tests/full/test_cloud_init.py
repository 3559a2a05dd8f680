"""The keys of cloud-init's common modules work, or the error gives the cause."""

import textwrap

import pytest

WORKING = """\
locale: de_DE.UTF-8
timezone: America/New_York
keyboard: {layout: de, model: pc105, variant: nodeadkeys, options: "compose:rwin"}
password: made-up
ssh_pwauth: true
ssh_authorized_keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA made-up]
groups: [{admins: [root, sys]}, cloud-users]
users: [default, {name: other, shell: /bin/bash, doas: [permit nopass other]}]
manage_etc_hosts: localhost
apt_pipelining: false
random_seed: {data: made-up, encoding: raw, file: /dev/urandom}
write_files:
  - {path: /etc/crontab, content: "# more\\n", append: true}
  - {path: /etc/late, content: aGk=, encoding: b64, owner: "other:other", defer: true}
final_message: finished after $uptime
"""
CHECK = """
date -d @0 +%B:%Z; grep LAYOUT /etc/default/keyboard; sudo passwd -S agent | cut -d' ' -f2
grep -c made-up ~/.ssh/authorized_keys; stat -c %U /etc/late; ls /home /etc/sudoers.d/vmctl
echo made-up | su agent -c 'echo in' 2>/dev/null
"""


def define(built, new_user, config, more=""):
    text = f"{more}cloud-init: |\n{textwrap.indent(config, '  ')}"
    return new_user().borrow_images(built).define(text, "a")


def test_the_common_modules_work_and_hold_over_the_hosts_settings(built, new_user):
    user = define(built, new_user, WORKING, 'build-allow: ["@apt"]\n')
    host = {"TZ": "Asia/Tokyo", "LC_ALL": "fr_FR.UTF-8"}
    expected = 'Dezember:EST XKBLAYOUT="de" P 1 other /etc/sudoers.d/vmctl /home: agent other in'
    assert user.sh(CHECK, "a", env=host, timeout=3600).split() == expected.split()


def test_a_locale_that_is_not_utf_8_holds(built, new_user):
    config = "locale: de_DE.ISO-8859-1\nfqdn: a.test"
    user = define(built, new_user, config, 'build-allow: ["@apt"]\n')
    result = user.run("start", "a", "--", "locale", "charmap", timeout=3600)
    assert result.stdout == "ISO-8859-1\n" and "'fqdn' has no effect" in result.stderr


@pytest.mark.parametrize(
    "config, causes",
    [
        ("locale: xx_XX", ["making the locale 'xx_XX' failed", "no such locale"]),
        (
            "chpasswd: {users: [{name: nobody-here, password: x, type: text}]}",
            ["module 'set-passwords' failed", "nobody-here"],
        ),
    ],
)
def test_a_failure_gives_its_cause(built, new_user, config, causes):
    user = define(built, new_user, config)
    said = user.run("-q", "agent", "build", "a", status=1, timeout=3600).stderr
    assert all(cause in said for cause in causes) and "SHA256" not in said, said
