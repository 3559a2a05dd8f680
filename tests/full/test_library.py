"""Twenty sessions from five threads, with the library itself under the sanitizers."""

import shutil
import subprocess

from harness import CHECKOUT
from installed import installed, run_many_sessions


def test_20_sessions_leak_nothing(vmctl, root):
    subprocess.run([CHECKOUT / "scripts/build-sanitized"], check=True)
    with installed(vmctl) as library:
        shutil.copy(CHECKOUT / "build-sanitized/vmctl/libvmctl.so", library / "libvmctl.so")
        run_many_sessions(vmctl, 5, 4)
