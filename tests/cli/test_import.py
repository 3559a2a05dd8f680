"""Images that are refused before anything opens them."""

import os

import pytest

from disks import run


@pytest.mark.parametrize(
    "options, message",
    [
        ("-b other -F raw", "has a backing file"),
        ("-o data_file=other,data_file_raw=on", "has an outside data file"),
        ("--object secret,id=s,data=x -o encrypt.format=aes,encrypt.key-secret=s", "is encrypted"),
    ],
)
def test_an_image_that_is_not_all_there(fresh, options, message):
    fresh.write("other", bytes(1 << 20))
    run("qemu-img", "create", "-f", "qcow2", *options.split(), "image", "1M", cwd=fresh.project)
    said = fresh.run("template", "import", "mine", "image", status=1).stderr
    assert message in said and "qemu-img convert" in said
    assert os.listdir(fresh.home) == []


def test_what_is_no_image(fresh):
    fresh.host("mkfifo pipe; touch empty")
    for name in "pipe", "empty", ".":
        said = fresh.run("template", "import", "mine", name, status=1, timeout=30).stderr
        assert "not a disk image" in said
    assert "No such file" in fresh.run("template", "import", "mine", "nope", status=1).stderr
    assert "not a valid" in fresh.run("template", "import", "../a", "empty", status=2).stderr
    assert os.listdir(fresh.home) == []


@pytest.mark.parametrize(
    "recipe, message",
    [
        ("image: a.qcow2", "not a whole path"),
        ("image: /a.qcow2\npackages: [git]", "'packages' can't go with 'image'"),
    ],
)
def test_a_wrong_recipe(fresh, recipe, message):
    result = fresh.finish(fresh.spawn("template", "build", fresh.write("mine.yaml", recipe)))
    assert result.returncode != 0 and message in result.stderr
