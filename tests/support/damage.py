"""Ways to damage a stored file, and to edit one as vmctl itself would."""

import hashlib
import json


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "removed": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "one byte changed": flip_a_byte,
}


def other_than(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, str)):
        return value + (1 if isinstance(value, int) else "x")
    if isinstance(value, list):
        return value[1:] if value else ["x"]
    return {**value, "x": "x"} if value is not None else "x"


def edit_field(key):
    def edit(path):
        value = json.loads(path.read_text())
        path.write_text(json.dumps({**value, key: other_than(value[key])}))

    return edit


def drop_fields(*keys):
    def drop(path):
        value = json.loads(path.read_text())
        path.write_text(json.dumps({key: value[key] for key in value if key not in keys}))

    return drop


def ways_to_damage(path):
    """As {name: function of a path}, for a file like this one."""
    ways = dict(DAMAGE) if path.stat().st_size > 0 else {"removed": DAMAGE["removed"]}
    if path.suffix == ".json":
        ways.update({f"{key} edited": edit_field(key) for key in json.loads(path.read_text())})
        ways["check dropped"] = drop_fields("check")
    return ways


def rewrite(path, **fields):
    """Changes fields of a checked file, and gives it the check that goes with them."""
    value = {**json.loads(path.read_text()), **fields}
    del value["check"]
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    path.write_text(json.dumps({**value, "check": hashlib.sha256(text.encode()).hexdigest()}))
