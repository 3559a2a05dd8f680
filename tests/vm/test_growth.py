"""A guest that was saved small and grown is like one that booted at that size."""

import pytest

from growth import assert_like_a_cold_boot


def test_the_default_size_grows_to_16g(vmctl):
    assert_like_a_cold_boot(vmctl, "16G", 3)


@pytest.mark.parametrize("flags, gigabytes", [((), 4), (("--memory", "512M"), 0.5)])
def test_the_memory_can_be_used(vmctl, flags, gigabytes):
    script = "free -b | awk '/^Mem/ { print $2 }'; head -c 350M /dev/zero | tail -c 350M | wc -c"
    total, used = map(int, vmctl.sh(script, *flags).split())
    assert 0.85 < total / (gigabytes * 2**30) <= 1
    assert used == 350 * 2**20
