"""Partitioned disk images with a boot loader, laid out as distributions publish theirs."""

import os
import pathlib
import re
import shutil
import struct

from disks import fill, make_ext4, run

SECTOR = 512
MEBIBYTE = 1 << 20
GRUB = pathlib.Path("/usr/lib/grub/i386-pc")
ROOT_ID = "11111111-2222-4333-8444-555555555555"
BOOT_ID = "66666666-7777-4888-8999-000000000000"

# The root comes last on the disk and first in the table, so that it can grow.
TABLE = f"""label: gpt
disk14: start=1MiB, size=3MiB, type=21686148-6449-6E6F-744E-656564454649
disk15: start=4MiB, size=16MiB, type=uefi
disk16: start=20MiB, size=200MiB, uuid={BOOT_ID}
disk1: start=220MiB, uuid={ROOT_ID}
"""

FSTAB = f"""LABEL=cloud-root / ext4 rw,discard,x-systemd.growfs 0 1
PARTUUID={BOOT_ID} /boot ext4 defaults 0 2
LABEL=UEFI /boot/efi vfat umask=0077 0 1
/dev/disk/cloud/scratch /mnt auto defaults,nofail 0 2
"""

MODULES = "virtiofs virtio_blk virtio_net virtio_console isofs ext4"
TOOLS = "sh cat chmod grep ln mkdir rm sed sort tr"


def small_system(tree, modules=MODULES):
    """Enough of a system to be imported, with the host's own programs. It can't boot."""
    for folder in "bin", "lib", "lib64":
        (tree / "usr" / folder).mkdir(parents=True)
        (tree / folder).symlink_to(f"usr/{folder}")
    for tool in TOOLS.split():
        program = shutil.which(tool, path="/usr/bin")
        for path in program, *re.findall(r"/\S+", run("ldd", program, text=True)):
            (tree / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, tree / path[1:])
    programs = {
        "lib/systemd/systemd": "",
        "bin/cloud-init": "",
        "bin/dpkg-query": "printf 'tool\\t1.0\\n'",
        "bin/apt-get": "echo mirror+file:/etc/mirrors/",
    }
    fill(tree, {name: f"#!/bin/sh\n{line}\n" for name, line in programs.items()})
    for name in programs:
        (tree / name).chmod(0o755)
    mirrors = "mirror.test", "host.internal:22", "localhost:23", "10.0.0.1"
    fill(
        tree,
        {
            "etc/debian_version": "13.0\n",
            "etc/mirrors": "".join(f"http://{host}/debian\tpriority:1\n" for host in mirrors),
            "lib/modules/6.9/modules.dep": "",
            "lib/modules/6.10/modules.dep": "".join(f"a/{m}.ko.xz:\n" for m in modules.split()),
            "boot/vmlinuz-6.9": "the old kernel",
            "boot/vmlinuz-6.10": "the new kernel",
            "boot/initrd.img-6.10": "its initrd",
            **{f"{folder}/.keep": "" for folder in ("dev", "proc", "sys", "tmp")},
        },
    )
    return tree


def install_grub(disk, work):
    modules = "biosdisk part_gpt ext2 linux normal serial terminal".split()
    run("grub-mkimage", "-O", "i386-pc", "-p", "(hd0,gpt16)/grub", "-o", work / "core", *modules)
    first, core = bytearray((GRUB / "boot.img").read_bytes()), bytearray(
        (work / "core").read_bytes()
    )
    # Each stage holds the sector of the next.
    struct.pack_into("<Q", first, 0x5C, MEBIBYTE // SECTOR)
    struct.pack_into("<Q", core, 0x1F4, MEBIBYTE // SECTOR + 1)
    with open(disk, "r+b") as image:
        os.pwrite(image.fileno(), first[:440], 0)
        os.pwrite(image.fileno(), core, MEBIBYTE)


def make_image(tree, mebibytes=32, fstab=FSTAB):
    """Takes the tree apart. Gives a raw image beside it, whose root has that size."""
    work, disk = tree.parent, tree.parent / "disk"
    version = max(path.name for path in tree.glob("boot/initrd.img-*")).split("-", 1)[1]
    menu = f"linux /vmlinuz-{version} root=PARTUUID={ROOT_ID} console=ttyS0\n"
    menu += f"initrd /initrd.img-{version}\nboot\n"
    fill(tree, {"etc/fstab": fstab, "boot/grub/grub.cfg": menu})
    (tree / "boot/efi").mkdir()
    (tree / "boot").rename(work / "boot")
    (tree / "boot").mkdir()

    run("truncate", "-s", f"{220 + mebibytes + 1}M", disk)
    run("/sbin/sfdisk", "disk", input=TABLE.encode(), cwd=work)
    run(
        "/sbin/mkfs.vfat",
        "-F16",
        "-s1",
        "-n",
        "UEFI",
        "--offset",
        4 * MEBIBYTE // SECTOR,
        disk,
        16 * 1024,
    )
    for folder, start, size, label in (work / "boot", 20, 200, "BOOT"), (
        tree,
        220,
        mebibytes,
        "cloud-root",
    ):
        make_ext4(
            disk, folder, f"{size}M", "-L", label, "-E", f"offset={start * MEBIBYTE},nodiscard"
        )
    install_grub(disk, work)
    return disk


def as_qcow2(raw):
    run("qemu-img", "convert", "-c", "-O", "qcow2", raw, raw.with_suffix(".qcow2"))
    return raw.with_suffix(".qcow2")


def look_into(user, template, *requests):
    """What debugfs answers about the template's disk."""
    raw = user.top / "template.raw"
    run("qemu-img", "convert", user.json("template", "show", template)["disk"], raw)
    run("/sbin/e2fsck", "-fn", raw)
    answers = [run("/sbin/debugfs", "-R", request, raw, text=True) for request in requests]
    raw.unlink()
    return answers
