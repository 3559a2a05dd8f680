"""A build is under the computer's policy too."""

from mandate import own_etc, policy  # noqa: F401

# flake8: noqa: F811

LAYER = """
build-allow: ["*.test", "via:192.0.2.0/24"]
cloud-init: |
  runcmd:
    - curl -sSf allowed.test && ! curl -s neighbour.test && curl -s denied.test
"""


def test_a_projects_layer_gets_only_what_the_policy_leaves(vmctl, internet, policy):
    policy("{deny: [denied.test], allow-only: [], allow-for-builds: [allowed.test, denied.test]}")
    vmctl.without_proxy().write(".vmctl.yaml", LAYER)
    vmctl.run("project", "approve")
    said = vmctl.run("start", "--", "true", status=125).stderr
    assert "enied allowed.test" not in said and "to 'build-allow'" not in said
    for host, rule in ("neighbour.test", "allow-only"), ("denied.test", "denied.test"):
        assert f"{host} by the rule {rule} (this computer's policy forbids it)" in said
