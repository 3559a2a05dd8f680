"""An agent is built and run on a host whose VPN answers every name from 198.18.0.0/15."""

from internet import Server, Web
from zone import add_address, as_resolver, serving

MADE_UP = "198.18.0.9"
DEFINITION = """\
build-allow: [allowed.test]
allow: [allowed.test]
cloud-init: 'runcmd: [curl -sSf -o /opt/fetched http://allowed.test/]'
command: [sh, -c, 'cat /opt/fetched; curl -sS http://allowed.test/']
"""


def test_one_setting_serves_builds_and_sessions(built, new_user, internet):
    user = new_user().borrow_images(built).without_proxy().define(DEFINITION, "mine")
    folder = user.mkdir(user.data.parent / "config")
    (folder / "config.yaml").write_text('allow: ["via:198.18.0.0/15"]\n')
    add_address(MADE_UP)
    with as_resolver(internet, {"*": [("A", MADE_UP)]}):
        with serving(Server(internet, MADE_UP, 80, Web)):
            assert user.run("start", "mine", timeout=900).stdout == "hello\nhello\n"
