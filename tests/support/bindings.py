"""Runs Python that uses the library from a main loop, in a process of the test user's own."""

import textwrap

PRELUDE = """
import fcntl, json, os, struct, threading
import gi
gi.require_version("Json", "1.0")
gi.require_version("Vmctl", "1.0")
from gi.repository import Gio, GLib, Json, Vmctl

client = Vmctl.Client.new(None)
cancellable = Gio.Cancellable()

def begin(source, name, *args, cancellable=None):
    results = []
    getattr(source, name + "_async")(*args, cancellable, lambda _, result: results.append(result))

    def finish():
        while not results:
            GLib.MainContext.default().iteration(True)
        return getattr(source, name + "_finish")(results[0])

    return finish

def fails(finish, code):
    try:
        finish()
    except GLib.Error as error:
        return error.matches(Gio.io_error_quark(), getattr(Gio.IOErrorEnum, code))

def in_main_thread(value):
    return threading.current_thread() is threading.main_thread() and value

def new_options(*command, **flags):
    options = Vmctl.Options.new()
    options.set_command(command)
    for name, value in flags.items():
        options.add(name, value)
    return options
"""


def run_python(user, script):
    built = str(user.program.parent)
    argv = ["/usr/bin/python3", "-c", PRELUDE + textwrap.dedent(script)]
    process = user.popen(argv, env={"LD_LIBRARY_PATH": built, "GI_TYPELIB_PATH": built})
    result = user.finish(process)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
