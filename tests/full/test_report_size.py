"""After a real `npm install` and one edit, the report and the export are small, and show it."""

import os
import shutil
import subprocess

from browser import Browser
from direct import Direct

WORK = "npm install --no-audit --no-fund --ignore-scripts {}; echo 'check(user)' >>src/auth.js"
EDIT_IS_AT = """[...document.querySelectorAll('.plus')]
    .find(line => line.innerText == '+check(user)').getBoundingClientRect().bottom"""


def prepare(user):
    user.write("package.json", '{"name": "shop", "version": "1.0.0"}')
    user.write("src/auth.js", "allow(user)\n")


def check(user, files):
    changes = user.json("session", "diff", "last", "--only", "project")["project"]
    assert len(changes) > files
    user.run("session", "report", "last", "-o", "../report.html")
    user.run("session", "export", "last", "-o", "../s.tar.zst")
    page, export = (user.project.parent / name for name in ("report.html", "s.tar.zst"))
    print(f"{len(changes)} changes: report {page.stat().st_size}, export {export.stat().st_size}")
    assert page.stat().st_size < 1_000_000 and export.stat().st_size < 10_000_000
    with Browser() as browser:
        browser.open(page)
        assert browser.evaluate(EDIT_IS_AT) < 600
    assert len(user.run("session", "diff", "last", "--only", "project").stdout.splitlines()) < 20


def test_in_a_vm(vmctl):
    prepare(vmctl)
    vmctl.sh(WORK.format("express@4"), "--allow", "@npm", timeout=1800)
    check(vmctl, 500)


def test_with_many_packages_and_no_vm(fresh):
    user = Direct(fresh)
    prepare(user)
    npm = shutil.which("npm")
    registry = subprocess.check_output([npm, "config", "get", "registry"], text=True).strip()
    user.env["PATH"] += f":{os.path.dirname(npm)}"
    user.write(".npmrc", f"registry={registry}\n")
    user.guest(WORK.format("express eslint@9 webpack jest@29"), "unprivate=node_modules")
    check(user, 8000)
