"""Imports a small partitioned image. The full suite also boots a real one."""

import os
import pathlib

from disks import digest_of
from images import as_qcow2, look_into, make_image, small_system


def test_an_image_becomes_a_template(built, new_user):
    user = new_user().borrow_images(built)
    tree = small_system(user.mkdir(user.top / "a 'b\": c") / "tree")
    (tree / "bin/tr").chmod(0o4755)
    os.link(tree / "bin/sed", tree / "bin/same")
    os.setxattr(tree / "bin/sed", "user.note", b"kept")
    (tree / "etc/resolv.conf").symlink_to("/run/systemd/resolve/stub-resolv.conf")
    image = as_qcow2(make_image(tree))
    digest = digest_of(image)

    shown = user.json("template", "import", "mine", image)
    assert (shown["state"], shown["image"], shown["image_digest"]) == ("ready", str(image), digest)
    assert digest_of(image) == digest
    assert shown["installed"] == [{"name": "tool", "version": "1.0"}]
    assert pathlib.Path(shown["disk"]).with_name("kernel").read_text() == "the new kernel"
    boot, table, resolver, set_id, linked = look_into(
        user,
        "mine",
        "cat /boot/initrd.img-6.10",
        "cat /etc/fstab",
        *(f"stat {path}" for path in ("/etc/resolv.conf", "/usr/bin/tr", "/usr/bin/same")),
    )
    assert (boot, table) == ("its initrd", "/dev/vda / ext4 defaults 0 0\n")
    assert "Type: regular" in resolver and "04755" in set_id
    assert "Links: 2" in linked and '"kept"' in linked

    # An image's list of mirrors opens nothing on the host or its network.
    user.define("template: mine\nallow: ['@apt']", "heir")
    for place, status in (
        ("mirror.test", 0),
        ("host.internal:22", 1),
        ("host.internal:23", 1),
        ("10.0.0.1", 1),
    ):
        user.run("policy", "check", "heir", place, status=status)
    said = user.run("policy", "check", "heir", "a.test", "--allow", "@npm", status=1).stderr
    assert "@npm stands for no host" in said and "~/.npmrc" in said

    assert "--replace" in user.run("template", "import", "mine", image, status=1).stderr
    image.unlink()
    assert "can't open it" in user.run("template", "build", "mine", "--refresh", status=1).stderr
    assert user.json("template", "show", "mine")["layer"] == shown["layer"]
    user.run("template", "rm", "mine")
    assert not os.path.exists(shown["disk"])
