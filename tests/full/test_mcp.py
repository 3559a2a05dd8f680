"""The other two pairs of revision and transport."""

import pytest

import mcp


@pytest.mark.parametrize("era, transport", [("handshake", "stdio"), ("current", "http")])
def test_every_tool(vmctl, sdk, internet, era, transport):
    mcp.use(vmctl.without_proxy(), sdk, era, transport)
