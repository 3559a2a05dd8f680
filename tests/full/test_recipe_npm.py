"""A recipe's key `npm`, and the npm and corepack that it gives a template."""

import contextlib
import http.server
import subprocess
import threading
import types

import registries

TOKEN = "npm_kept0out0of0the0image"
RECIPE = """\
packages: [nodejs, npm, make, g++, python3]
npm: [npm@11, corepack@0.34, "@acme/tool"]
run:
  - node -p "require('/usr/local/lib/node_modules/@acme/tool')" | grep private
  - grep COREPACK_ENABLE_DOWNLOAD_PROMPT=0 /etc/environment
  - test -x /usr/bin/pnpm && test ! -e /usr/local/bin/pnpm
  # An add-on compiles with no download, which would fail here.
  - |
    mkdir /tmp/addon && cd /tmp/addon
    echo '{}' >package.json
    echo '{"targets": [{"target_name": "a", "sources": ["a.c"]}]}' >binding.gyp
    printf '#include <node_api.h>\\nNAPI_MODULE_INIT() { return exports; }\\n' >a.c
    NODEJS_ORG_MIRROR=file:///nonexistent /usr/local/bin/npm install --offline --no-audit
    node -e 'require("./build/Release/a.node")'
"""


@contextlib.contextmanager
def private_registry():
    """On the loopback, since the build also needs the host's own mirrors."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), registries.Registry) as server:
        place = f"127.0.0.1:{server.server_port}"
        server.internet = types.SimpleNamespace(stock={}, calls=[])
        server.internet.logins = {place: f"Bearer {TOKEN}"}
        registries.stock_npm(server.internet, place, "@acme/tool")
        dist = server.internet.stock[f"{place}/@acme/tool/1.0.0"]["dist"]
        dist["tarball"] = dist["tarball"].replace("https:", "http:")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield place
        server.shutdown()


def test_a_registrys_login_serves_the_build_and_stays_out_of_the_image(fresh):
    with private_registry() as place:
        settings = f"@acme:registry=http://{place}/\n//{place}/:_authToken={TOKEN}\n"
        fresh.write(fresh.home / ".npmrc", settings)
        fresh.run("template", "build", fresh.write("node.yaml", RECIPE), timeout=2400)
    found = subprocess.run(["grep", "-rlF", TOKEN, fresh.data], capture_output=True, text=True)
    assert (found.returncode, found.stdout) == (1, "")


def test_a_registry_that_refuses_is_explained(fresh):
    recipe = fresh.write("node.yaml", "packages: [npm]\nnpm: [npm@11]\n")
    with private_registry() as place:
        fresh.write(fresh.home / ".npmrc", f"registry=http://{place}/\n")
        said = fresh.run("template", "build", recipe, status=1, timeout=2400).stderr
    assert "E401" in said and "~/.npmrc" in said
