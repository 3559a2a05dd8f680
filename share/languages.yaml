# What `vmctl eval` runs. The code is the read-only `file`, and `command` is a shell's words for
# running it in /work. A languages.yaml in your configuration folder adds to these, or replaces them.
python:
  file: /code/main.py
  command: python3 -u /code/main.py
javascript:
  file: /code/main.js
  command: >-
    node --no-warnings --experimental-permission --allow-fs-read=/code --allow-fs-read=/package.json
    --allow-fs-read=/work --allow-fs-write=/work --allow-fs-read=/tmp --allow-fs-write=/tmp
    /code/main.js
shell:
  file: /code/main.sh
  command: bash /code/main.sh
c:
  file: /code/main.c
  command: sh -c 'cc -O1 -o /tmp/main /code/main.c -lm && exec /tmp/main'
wasm:
  file: /code/main.wasm
  command: >-
    node --no-warnings --experimental-permission --allow-wasi --allow-fs-read=/code -e '
    const wasi = new (require("wasi").WASI)({
    version: "preview1", args: ["main.wasm"], preopens: {".": "/work", "/work": "/work"}});
    const code = new WebAssembly.Module(require("fs").readFileSync("/code/main.wasm"));
    process.exitCode = wasi.start(new WebAssembly.Instance(code, wasi.getImportObject()))'
