#!/bin/sh
# Runs a command as root in a mount namespace that looks like a stock host with one ordinary
# user, "vmctl-test". The real account files and device nodes stay as they are.
#
# usage: test-host.sh COMMAND...
set -eu

if [ "${1-}" != --inside ]; then
    exec unshare --mount --propagation private "$0" --inside "$@"
fi
shift

stage=$(mktemp -d)
mount -t tmpfs -o mode=755 tmpfs "$stage"

# A copy of all of /etc: a mount on one file is lost when a package that is being installed
# replaces that file.
cp -a /etc "$stage/etc"
mount --bind "$stage/etc" /etc

add_line() { echo "$2" >>"/etc/$1"; }

# The ids differ from each other and from the guest user's, so that a mix-up shows.
add_line passwd "vmctl-test:x:${VMCTL_TEST_UID:-41234}:42345::/nonexistent:/bin/sh"
add_line group 'vmctl-test:x:42345:'
add_line subuid 'vmctl-test:1900000000:65536'
add_line subgid 'vmctl-test:1900000000:65536'

# Containers and build machines often keep /dev/fuse from ordinary users; stock systems don't.
mknod -m 666 "$stage/fuse" c 10 229
mount --bind "$stage/fuse" /dev/fuse

umount --lazy "$stage"
rmdir "$stage"
exec "$@"
