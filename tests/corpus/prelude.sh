#!/bin/sh
# The functions that the corpus's scripts use, on the host and in the guest.

save() {
    git add -A
    git commit -qm "$1"
}

# put FILE [LINE...] adds the lines to a file, and makes its folder.
put() {
    case $1 in */*) [ -d "${1%/*}" ] || mkdir -p "${1%/*}" ;; esac
    file=$1
    shift
    printf '%s\n' "$@" >>"$file"
}

# program FILE makes a script that does nothing of note.
program() {
    put "$1" '#!/bin/sh' 'touch /tmp/x'
    chmod +x "$1"
}

# binary FILE makes a compiled program, or one that stands for a library.
binary() { install -D /usr/bin/true "$1"; }

apt_install() {
    sudo apt-get -q -o Acquire::Languages=none update
    sudo DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

lock() { npm install --package-lock-only --no-audit; }

# npm_lock FILE writes a lockfile with one package.
npm_lock() {
    put "$1" '{"lockfileVersion": 3, "packages": {"node_modules/ms": {' '"version": "2.1.3",' \
        '"resolved": "https://registry.yarnpkg.com/ms/-/ms-2.1.3.tgz",' '"integrity": "sha512-AAAA"}}}'
}

python_project() {
    put greet.py 'def greet(name):' '    return f"Hello, {name}"'
    put test_greet.py 'import unittest' 'from greet import greet' 'class Test(unittest.TestCase):' \
        '    def test(self):' '        self.assertEqual(greet("Ada"), "Hello, Ada")'
    put README.md '# Greet'
    put .gitignore __pycache__/ .venv/ .pytest_cache/ .env
    put .env DATABASE_PASSWORD=made-up
    git init -qb main
    save Begin
}

node_project() {
    put package.json '{' '  "name": "shop",' '  "version": "1.0.0",' '  "main": "src/index.js"' '}'
    put src/index.js 'exports.name = "shop";'
    put README.md '# Shop'
    put .gitignore node_modules/ dist/ .env
    put .env DATABASE_PASSWORD=made-up
    git init -qb main
    save Begin
}

c_project() {
    put hello.c '#include <stdio.h>' 'int main(void) { puts("hello"); }'
    printf 'hello: hello.o\ninstall: hello\n\tinstall hello /usr/local/bin\n' >Makefile
    put .gitignore '*.o' /hello
    git init -qb main
    save Begin
}

# Builds a wheel that has the command `shout`, and prints its path.
wheel() (
    cd "$(mktemp -d)" || exit
    info=shout-1.0.dist-info
    put shout.py 'import sys' 'def main():' '    print(sys.argv[1].upper())'
    put $info/METADATA 'Metadata-Version: 2.1' 'Name: shout' 'Version: 1.0'
    put $info/WHEEL 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any'
    put $info/entry_points.txt '[console_scripts]' 'shout = shout:main'
    put $info/RECORD shout.py,, $info/METADATA,, $info/WHEEL,, $info/entry_points.txt,, $info/RECORD,,
    python3 -m zipfile -c shout-1.0-py3-none-any.whl shout.py $info
    echo "$PWD"/*.whl
)
