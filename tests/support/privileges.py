"""Lets an ordinary user's tests mount things and make networks, in a user namespace."""

import contextlib
import ctypes
import os
import pathlib

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
CAP_NET_ADMIN, CAP_SYS_CHROOT, CAP_SYS_ADMIN = 12, 18, 21
PR_CAP_AMBIENT, RAISE, CLEAR_ALL = 47, 2, 4
CAPABILITY_VERSION = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)
is_entered = False


def check(result):
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def pass_on_capabilities():
    """To the programs that this thread starts, such as `mount` and `ip`."""
    for capability in CAP_NET_ADMIN, CAP_SYS_CHROOT, CAP_SYS_ADMIN:
        check(libc.prctl(PR_CAP_AMBIENT, RAISE, capability, 0, 0))


def enter_user_namespace():
    """Keeps the user's ids. There is no way back, and no template can be built inside."""
    global is_entered
    uid, gid = os.getuid(), os.getgid()
    check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS))
    maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
    for name, text in maps.items():
        pathlib.Path("/proc/self", name).write_text(text)
    # Only an inheritable capability can be passed on. The sets: effective, permitted, inheritable.
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION), (ctypes.c_uint32 * 6)()
    check(libc.capget(header, sets))
    sets[2] = sets[1]
    check(libc.capset(header, sets))
    pass_on_capabilities()
    is_entered = True


@contextlib.contextmanager
def without_capabilities():
    """A program started meanwhile has no more rights than on the user's own host."""
    libc.prctl(PR_CAP_AMBIENT, CLEAR_ALL, 0, 0, 0)
    try:
        yield
    finally:
        if is_entered:
            pass_on_capabilities()
