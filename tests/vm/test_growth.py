"""A guest that was saved small and grown is like one that booted at that size."""

import pytest

from growth import assert_like_a_cold_boot


def test_the_default_size_grows_to_16g(vmctl):
    assert_like_a_cold_boot(vmctl, "16G", 3)


@pytest.mark.parametrize("flags, gigabytes", [((), 4), (("--memory", "512M"), 0.5)])
def test_the_memory_can_be_used(vmctl, flags, gigabytes):
    # More than the saved guest has free. dd holds one block of just that size, whereas a program
    # that buffers a pipe needs more or less memory, depending on how its reads are split.
    fill = "dd if=/dev/zero bs=350M count=1 iflag=fullblock status=none | wc -c"
    script = "free -b | awk '/^Mem/ { print $2 }'; " + fill
    total, used = map(int, vmctl.sh(script, *flags).split())
    assert 0.85 < total / (gigabytes * 2**30) <= 1
    assert used == 350 * 2**20
