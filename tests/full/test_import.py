"""Works in an imported cloud image, and tries those that need a look inside to refuse."""

import contextlib
import subprocess
import threading

from disks import diff, fill, levels, run
from images import FSTAB, MODULES, as_qcow2, look_into, make_image, small_system

CLOUD_PACKAGES = """
    apparmor ca-certificates cloud-guest-utils cloud-init cloud-initramfs-growroot dbus grub-pc-bin
    linux-image-cloud-amd64 netplan.io openssh-server sudo systemd-resolved systemd-sysv
    systemd-timesyncd tzdata udev unattended-upgrades zstd
"""

# What a cloud's image has, and a built template hasn't.
CLOUD_SETUP = """
    useradd --uid 1000 --create-home debian; echo theirs >/home/debian/note
    systemctl enable systemd-networkd; echo uninitialized >/etc/machine-id
    printf 'manage_etc_hosts: true\ndatasource_list: [Ec2]\n' >/etc/cloud/cloud.cfg.d/99_cloud.cfg
"""

# As Fedora has it, with the system's folders in subvolumes.
SUBVOLUMES = """
    run
    mkfs btrfs /dev/sda1 label:cloud-root
    mount /dev/sda1 /
    btrfs-subvolume-create /root
    btrfs-subvolume-create /home
    tar-in tree.tar /root
    write /home/note apart
"""
SUBVOLUME_TABLE = """LABEL=cloud-root / btrfs subvol=root 0 0
LABEL=cloud-root /home btrfs subvol=home 0 0
LABEL=BOOT /boot ext4 defaults 0 0
"""


@contextlib.contextmanager
def mounted(*mounts):
    """Only the tests' mount namespace sees them."""
    with contextlib.ExitStack() as stack:
        for arguments in mounts:
            run("mount", *arguments)
            stack.callback(run, "umount", "--lazy", arguments[-1])
        yield


def boots_by_itself(image):
    qemu = ["qemu-system-x86_64", "-nographic", "-nic", "none", "-m", "512", "-snapshot"]
    qemu += ["-drive", f"file={image},if=virtio"]
    with subprocess.Popen(qemu, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as vm:
        limit = threading.Timer(600, vm.kill)
        limit.start()
        booted = any(b"Welcome to" in line and b"Debian" in line for line in vm.stdout)
        limit.cancel()
        vm.kill()
    return booted


def test_a_cloud_image_on_a_host_without_mmdebstrap(new_user, root):
    user = new_user()
    work, host = user.mkdir(user.top / "work"), user.mkdir(user.top / "host")
    tree = work / "tree"
    options = (
        "--variant=minbase",
        "--dpkgopt=force-unsafe-io",
        f"--include={','.join(CLOUD_PACKAGES.split())}",
    )
    run(
        "mmdebstrap",
        *options,
        f'--customize-hook=chroot "$1" sh -ec "{CLOUD_SETUP}"',
        "trixie",
        tree,
    )
    (tree / "etc/resolv.conf").unlink()
    (tree / "etc/resolv.conf").symlink_to("../run/systemd/resolve/stub-resolv.conf")
    run("cp", "-a", tree / "boot", host)
    run("cp", "-a", tree / "usr/lib/modules", user.mkdir(host / "lib"))
    image = as_qcow2(make_image(tree, 2048))
    assert boots_by_itself(image)

    with mounted(("--bind", "/dev/null", "/usr/bin/mmdebstrap"), ("-t", "tmpfs", "none", "/boot")):
        assert "template import base" in user.run("start", "--", "true", status=125).stderr
        assert "chmod" in user.run("template", "import", "base", image, status=1).stderr
        with mounted(
            ("--bind", host / "boot", "/boot"),
            ("-t", "overlay", "-o", f"lowerdir={host}/lib:/usr/lib", "overlay", "/usr/lib"),
        ):
            shown = user.json("template", "import", "base", image, timeout=3600)
        assert "netplan.io" in [package["name"] for package in shown["installed"]]
        image.unlink()

        user.define("build-allow: ['@apt']\ncloud-init: 'runcmd: [touch /provisioned]'")
        user.write("from-host", "shared\n")
        script = """
            cat from-host ~/note; ls /provisioned; echo made >made; nproc
            echo '* * * * * root true' | sudo tee /etc/crontab /boot/planted >/dev/null
            systemctl is-system-running
        """
        said = user.sh(script, "--cpus", "2", timeout=3600)
        assert said == "shared\ntheirs\n/provisioned\n2\nrunning\n"
        changes = diff(user, "last")
        assert changes["disk_summary"]["engine"] == "ext4"
        assert levels(changes)["/etc/crontab"] == "high"
        assert "/boot/planted" in [change["path"] for change in changes["disk"]]
        user.run("session", "undo", "last")
        assert user.sh("ls; test ! -e /boot/planted") == "from-host\n"
        assert {check["check"]: check["status"] for check in user.json("doctor")}[
            "templates"
        ] == "warning"


def test_images_that_cannot_be_templates(built, new_user):
    user = new_user().borrow_images(built)

    def refusal(image):
        return user.run("template", "import", "mine", image, status=1).stderr

    def system(name, **options):
        return small_system(user.mkdir(user.top / name) / "tree", **options)

    bare = system("bare")
    (bare / "bin/cloud-init").unlink()
    assert "it has no cloud-init" in refusal(make_image(bare))
    lacking = system("lacking", modules=MODULES.replace("virtiofs", ""))
    assert "its kernel, 6.10, lacks virtiofs" in refusal(make_image(lacking))
    partial = make_image(system("partial"), fstab=FSTAB + "LABEL=gone /var xfs defaults 0 0\n")
    assert "its /var is on LABEL=gone" in refusal(partial)
    run("gzip", "-1", partial)
    assert "Unpack a compressed file" in refusal(f"{partial}.gz")
    assert "it is damaged" in refusal(user.write("cut.qcow2", b"QFI\xfb" + bytes(1000)))
    assert [template["name"] for template in user.json("template", "ls")] == ["base", "desktop"]


def test_subvolumes_are_brought_together(built, new_user):
    user = new_user().borrow_images(built)
    tree = small_system(user.mkdir(user.top / "work") / "tree")
    fill(tree, {"home/covered": ""})
    image = make_image(tree, 256, SUBVOLUME_TABLE)
    user.run("template", "import", "mine", user.write("empty", bytes(1 << 20)), status=1)
    (appliance,) = user.data.glob("layers/*/appliance/built")
    run("tar", "-C", tree, "-cf", tree.with_suffix(".tar"), ".")
    env = {
        "LIBGUESTFS_BACKEND": "direct",
        "LIBGUESTFS_PATH": str(appliance),
        "LIBGUESTFS_BACKEND_SETTINGS": "force_tcg",
        "PATH": "/usr/bin",
    }
    run(
        "guestfish",
        "--format=raw",
        "-a",
        image,
        input=SUBVOLUMES.encode(),
        cwd=tree.parent,
        env=env,
    )

    user.run("template", "import", "mine", image)
    assert look_into(user, "mine", "cat /home/note", "cat /boot/vmlinuz-6.9") == [
        "apart",
        "the old kernel",
    ]
