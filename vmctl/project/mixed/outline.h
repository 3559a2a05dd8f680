/* The outline of a settings file: where each setting lies, and in which scope. It knows two
 * syntaxes. One is JSON with comments. The other is lines, with [sections] and indentation, which
 * serves for INI, TOML, YAML and Java's properties. */
#pragma once

#include <glib.h>

typedef struct VmctlPart VmctlPart;

/* A setting, a scope of settings, or a comment. An array is one setting. */
struct VmctlPart
{
  /* Stands for its name, for the scopes around it, and for how many namesakes come before it. So
   * it finds the same part in another version of the file. */
  char *id;
  char *name; /* Both without quotes. */
  char *value;
  gsize start; /* With all that it holds, and without a comma or the end of its last line. */
  gsize end;
  gsize indent;
  gboolean is_scope;
  gboolean is_section;
  gboolean is_comment; /* The name is the comment, and the parent is always the root. */
  VmctlPart *parent;
  VmctlPart *first; /* Its children and its siblings, but for comments. */
  VmctlPart *last;
  VmctlPart *previous;
  VmctlPart *next;
};

typedef struct
{
  const char *text;
  gboolean is_json;
  gboolean is_xml;  /* Each line is a part. */
  gboolean is_cut;  /* The file has too many parts, and the rest are missing. */
  GPtrArray *parts; /* In the order of their starts. The first is the root. */
  GHashTable *by_id;
} VmctlOutline;

/* Borrows @text. What is not valid JSON is read as lines. */
VmctlOutline *vmctl_outline_new (const char *text);
void vmctl_outline_free (VmctlOutline *outline);

/* The innermost part that holds the byte at @offset. */
const VmctlPart *vmctl_outline_at (const VmctlOutline *outline, gsize offset);

/* What @outline has for the @part of another outline, or NULL. */
const VmctlPart *vmctl_outline_find (const VmctlOutline *outline, const VmctlPart *part);

/* The first child of @scope with that name, or NULL. */
const VmctlPart *vmctl_part_child (const VmctlPart *scope, const char *name);

/* Whether @regex matches the name of @part, or that of a scope around it. */
gboolean vmctl_part_is_under (const VmctlPart *part, const GRegex *regex);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlOutline, vmctl_outline_free)
