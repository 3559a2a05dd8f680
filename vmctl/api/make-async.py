"""Writes the _async and _finish forms of the public calls, from their declarations and comments.

Each method that can fail gets a pair, unless it takes a function. api/task.c runs the calls.

usage: make-async.py HEADER... async.h|async.c
"""

import pathlib
import re
import sys

# For an argument's type: how a call keeps a copy, and how it frees the copy.
COPIED = {
    "const char *": ("char *", "g_strdup ({})", "g_free"),
    "const char *const *": ("char **", "g_strdupv ((char **) {})", "g_strfreev"),
    "GBytes *": ("GBytes *", "vmctl_bytes_copy ({})", "g_bytes_unref"),
    "VmctlOptions *": ("VmctlOptions *", "vmctl_options_copy ({})", "g_object_unref"),
}
# For a result's type: its value on failure, and how to free a result that nobody collects.
RESULTS = {
    "gboolean ": ("FALSE", ""),
    "int ": ("-1", "vmctl_close (&call->result);"),
    "char *": ("NULL", "g_free (call->result);"),
    "GBytes *": ("NULL", "g_clear_pointer (&call->result, g_bytes_unref);"),
    "JsonNode *": ("NULL", "g_clear_pointer (&call->result, json_node_unref);"),
    "VmctlProcess *": ("NULL", "g_clear_object (&call->result);"),
}
OUT = "int *"

HEADER = """
/**
 * {name}_async:
{argument_docs} * @cancellable: (nullable): cancels the call
 * @callback: (scope async): called in the thread-default main context, once the call is over
 *
 * Begins [method@{link}] in a thread, with copies of the arguments.
 */
VMCTL_PUBLIC {begin};

/**
 * {name}_finish:
 * @result: what the callback was given
{out_docs} *
 * Gives the result or the error of [method@{link}_async].
{result_doc} */
VMCTL_PUBLIC {finish};
"""
SOURCE = """
typedef struct {{ {result}result; {members} }} {name}_call;

static void
{name}_free (gpointer data)
{{
  g_autofree {name}_call *call = data;

  {frees}
}}

static void
{name}_run (gpointer self, gpointer data, GCancellable *cancellable, GError **error)
{{
  {name}_call *call = data;

  call->result = {name} ({passed});
}}

{begin}
{{
  {name}_call call = {{ .result = {failure}, {copies} }};
  GTask *task = g_task_new ({self}, cancellable, callback, user_data);

  g_task_set_source_tag (task, {name}_async);
  g_task_set_task_data (task, g_memdup2 (&call, sizeof call), {name}_free);
  vmctl_task_start (task, {name}_run);
}}

{finish}
{{
  g_return_val_if_fail (g_task_is_valid (result, {self}), {failure});
  g_return_val_if_fail (g_async_result_is_tagged (result, {name}_async), {failure});

  {name}_call *call = g_task_get_task_data (G_TASK (result));
  {result}taken = call->result;

  call->result = {failure};
  {outs}
  return g_task_propagate_boolean (G_TASK (result), error) ? taken : {failure};
}}
"""
FRAMES = {
    ".h": '#pragma once\n\n#include "vmctl/client.h"\n#include "vmctl/changes.h"\n'
    '#include "vmctl/monitor.h"\n\nG_BEGIN_DECLS\n{}\nG_END_DECLS\n',
    ".c": '#include "api/task.h"\n#include "base/fd.h"\n{}',
}


def describe(comment: str, result: str, name: str, parameters: str) -> dict[str, str]:
    """What the templates need to know about one call."""
    (owner, self), *rest = re.findall(r"\s*([^,]*?)(\w+)(?:,|$)", " ".join(parameters.split()))
    given = [(kind, n) for kind, n in rest if n not in ("cancellable", "error") and kind != OUT]
    outs = [n for kind, n in rest if kind == OUT]
    kept = {n: COPIED[kind] if "*" in kind else (kind, "{}", "") for kind, n in given}
    passed = {n: f"({kind}) call->{n}" for kind, n in given} | {n: f"&call->{n}" for n in outs}
    frees = [f"g_clear_pointer (&call->{n}, {free});" for n, (_, _, free) in kept.items() if free]

    def docs(*labels: str) -> str:
        return "".join(re.findall(rf" \* {x}:.*\n(?: \*   .*\n)*", comment)[0] for x in labels)

    return dict(
        name=name,
        self=self,
        result=result,
        failure=RESULTS[result][0],
        link=f"Vmctl.{self.title()}.{name.split('_', 2)[2]}",
        argument_docs=docs(*(f"@{n}" for _, n in given)),
        out_docs=docs(*(f"@{n}" for n in outs)),
        result_doc=docs("Returns") if "Returns:" in comment else "",
        begin=f"void {name}_async ({owner}{self}, {''.join(f'{k}{n}, ' for k, n in given)}"
        "GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)",
        finish=f"{result}{name}_finish ({owner}{self}, GAsyncResult *result, "
        f"{''.join(f'{OUT}{n}, ' for n in outs)}GError **error)",
        members=" ".join([f"{kept[n][0]}{n};" for n in kept] + [f"int {n};" for n in outs]),
        copies=", ".join(f".{n} = {copy.format(n)}" for n, (_, copy, _) in kept.items()),
        frees="\n  ".join(frees + [RESULTS[result][1]]),
        passed=", ".join(["self"] + [passed.get(n, n) for _, n in rest]),
        outs="".join(f"*{n} = call->{n};" for n in outs),
    )


*headers, output = map(pathlib.Path, sys.argv[1:])
calls = re.findall(
    r"^/\*\*\n((?: \*(?: .*)?\n)+) \*/\nVMCTL_PUBLIC ([\w *]+?)(vmctl_\w+) \(([^)]*\*\*error)\);",
    "".join(path.read_text() for path in headers),
    flags=re.M,
)
template = HEADER if output.suffix == ".h" else SOURCE
pairs = "".join(template.format(**describe(*call)) for call in calls if "Func " not in call[3])
text = "/* Written by make-async.py. */\n" + FRAMES[output.suffix].format(pairs)
# An unchanged file keeps its time, so that configuring again rebuilds nothing.
if not output.exists() or output.read_text() != text:
    output.write_text(text)
