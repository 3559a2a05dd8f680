"""A guest uses a name that the host has just removed, while the removal is replayed there."""

# For each line, watches the file, waits for its removal, and prints what the call then gives.
PROBE = """
import ctypes, errno, os, random, sys, time
CALLS = {
    "read": lambda name: os.close(os.open(name, os.O_RDONLY)),
    "create": lambda name: os.close(os.open(name, os.O_CREAT | os.O_RDWR)),
    # A folder can't be linked, so this asks whether the name is free, and leaves it so.
    "claim": lambda name: os.link(".", name),
}
random.seed(1)
libc = ctypes.CDLL(None)
watcher = libc.inotify_init()
for line in sys.stdin:
    call, name = line.split()
    assert libc.inotify_add_watch(watcher, name.encode(), 0x800) > 0
    print(flush=True)
    sys.stdin.readline()
    seen, end = set(), time.monotonic() + 0.15
    time.sleep(random.uniform(0.04, 0.07) if call == "create" else 0)
    while not seen or time.monotonic() < end:
        try:
            seen.add(CALLS[call](name) or "done")
        except OSError as error:
            seen.add(errno.errorcode[error.errno])
    print(*seen, flush=True)
"""
AS_ON_A_DISK = {"read": {"ENOENT"}, "create": {"done"}, "claim": {"EPERM"}}
ROUNDS = 6


def prepare(user):
    """Call before the session starts. A replay of their making would hold the files open."""
    user.write("probe.py", PROBE)
    for number in range(ROUNDS):
        for call in AS_ON_A_DISK:
            user.write(f"{call}{number}", "")


def race(user, guest):
    """`guest` is a process that runs probe.py. Gives the results of each call."""

    def ask(line):
        guest.stdin.write(line.encode() + b"\n")
        guest.stdin.flush()
        return guest.stdout.readline().decode().split()

    seen = {call: set() for call in AS_ON_A_DISK}
    for number in range(ROUNDS):
        for call, results in seen.items():
            name = f"{call}{number}"
            ask(f"{call} {name}")
            (user.project / name).unlink()
            results.update(ask("removed"))
    result = user.finish(guest)
    assert result.returncode == 0, result.stderr
    return seen
