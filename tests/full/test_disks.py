"""The disk engines beside virt-diff, on other file systems, and under a flood of files."""

import os
import resource
import time

import pytest

from disks import (
    SYSTEM,
    Store,
    change_at_random,
    change_in_containers,
    diff,
    fill,
    make_ext4,
    random_files,
    run,
    store_with_containers,
    virt_diff,
)


@pytest.mark.parametrize("seed", [11, 12])
def test_both_engines_agree_with_virt_diff(fresh, built, seed):
    files = random_files(seed)
    store = Store(fresh, files)
    store.borrow_appliance(built)
    edit = store.edit()
    expected = change_at_random(edit, files, seed)
    session = store.end(edit)
    for engine in ("ext4", "guestfs"):
        changes = diff(fresh, session, "--engine", engine)["disk"]
        assert {each["path"]: each["change"] for each in changes} == expected
    assert virt_diff(fresh, session, store.layer / "appliance/built") == expected


def test_both_engines_read_containers_alike(fresh, built):
    store = store_with_containers(fresh)
    store.borrow_appliance(built)
    edit = store.edit()
    expected = change_in_containers(edit)
    session = store.end(edit)
    quick, thorough = (
        diff(fresh, session, "--patch", "--engine", name)["disk"] for name in ("ext4", "guestfs")
    )
    assert {each["path"]: each["change"] for each in thorough} == expected and quick == thorough


def test_guestfs_reads_and_copies_from_a_partition_that_ext4_cannot(fresh, built):
    store = Store(fresh)
    store.borrow_appliance(built)
    edit = store.edit()
    edit.write("/etc/ld.so.preload", "x\n")
    edit.flush()
    for image in (store.clean, edit.image):
        image.write_bytes(bytes(1 << 20) + image.read_bytes())
        run("/sbin/sfdisk", image, input=b"start=2048\n")
    run("qemu-img", "convert", "-O", "qcow2", store.clean, store.layer / "disk.qcow2")
    session = store.end(edit)
    assert [each["path"] for each in diff(fresh, session)["disk"]] == ["/etc/ld.so.preload"]
    fresh.run("session", "cp", f"{session}:/etc", "etc")
    assert (fresh.project / "etc/ld.so.preload").read_text() == "x\n"


def test_a_file_system_that_no_kernel_mounts_is_an_error(fresh, built):
    store = Store(fresh)
    store.borrow_appliance(built)
    edit = store.edit()
    edit.invert(1024 + 56)
    assert "too damaged" in fresh.run("session", "diff", store.end(edit), status=1).stderr


def test_a_million_files_do_not_hide_the_one_that_matters(fresh, capsys):
    shape = ("-N", "1100000")
    store = Store(fresh, size="2G", options=shape)
    edit = store.edit()
    tree = store.work / "flood"
    fill(tree, SYSTEM | {"usr/bin/tool": "replaced"})
    for folder in range(1000):
        (tree / f"tmp/{folder}").mkdir()
        for name in range(1000):
            os.mknod(f"{tree}/tmp/{folder}/{name}", 0o644)
    make_ext4(edit.image, tree, "2G", *shape)
    session = store.end(edit)
    began = time.monotonic()
    result = diff(fresh, session, "--fail-on", "high", status=3)
    seconds, peak = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    with capsys.disabled():
        print(f"\na million files: {seconds:.0f} s, {peak >> 10} MiB, {len(result['disk'])} listed")
    summary = result["disk_summary"]
    assert summary["changes"] == 1001001 == len(result["disk"]) + summary["omitted"]
    assert result["disk"][-1]["flags"][0]["rule"] == "system-program"
    assert peak < 2 << 20
