"""The profile, in a guest whose kernel enforces AppArmor, with a shell in vmctl's place."""

# Like Ubuntu's: bubblewrap may set a jail up, and what runs in it gets no capability.
RESTRICTION = """
abi <abi/4.0>,
profile bwrap /usr/bin/bwrap flags=(attach_disconnected) {
  capability, mount, umount, pivot_root, userns, network, unix, signal, ptrace,
  /{,**} rwlkm, /** px -> jailed,
}
profile jailed flags=(attach_disconnected) { file, mount, network, unix, signal, deny capability, }
"""

SCRIPT = """
exec 3>&1 >&2
sudo apt-get -q update; sudo apt-get -q install -y --no-install-recommends apparmor
sudo install -D /bin/dash {program}
sudo apparmor_parser -r restriction
try() {{
    {program} -c 'bwrap --unshare-all --uid 0 --cap-add ALL --ro-bind / / mount -t tmpfs a /mnt' &&
        echo mounted >&3 || echo refused >&3
}}
try
sudo apparmor_parser -r profile
try
{program} -c 'cat /proc/self/attr/current' >&3
"""


def test_the_profile_keeps_capabilities_for_bubblewraps_children(vmctl):
    (installed,) = (vmctl.checkout / "build/packaging").glob("vmctl_*")
    vmctl.write("profile", installed.read_text())
    vmctl.write("restriction", RESTRICTION)
    script = SCRIPT.format(program="/usr/local/bin/vmctl")
    said = vmctl.sh(script, "--allow", "@apt", timeout=1800)
    assert said == f"refused\nmounted\n{installed.name} (enforce)\n"
