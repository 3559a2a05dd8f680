/* Says what differs in each entry of a walk, and what is notable about it. */
#include "base/json.h"
#include "base/program.h"
#include "evidence/patch.h"
#include "evidence/reader/entry.h"

#define MAX_PATCH (4u << 20)
#define PATCH_BUDGET (128u << 20)
#define MAX_ATTRIBUTES 64

struct Describer
{
  JsonArray *setup;
  gboolean patch;
  DescribeFunc send;
  GStrv whole;
  Packages *packages;
  GString *heads[2];
  gsize patched;
  VmctlMask *mask; /* Finds tokens and keys; may be NULL. */
};

Describer *
describer_new (JsonObject *setup, gboolean patch, DescribeFunc send)
{
  JsonArray *files = vmctl_json_array (setup, "files");
  Describer describer = { files != NULL ? json_array_ref (files) : json_array_new (), patch, send,
                          .packages = packages_new () };
  g_autoptr (GStrvBuilder) whole = g_strv_builder_new ();

  g_strv_builder_add_many (whole, PACKAGES_FILES, TRAITS_FILES, NULL);
  for (guint i = 0; i < json_array_get_length (describer.setup); i++)
    g_strv_builder_add (
        whole, vmctl_json_string (json_array_get_object_element (describer.setup, i), "path"));
  if (vmctl_json_object (setup, "rules") != NULL)
    describer.mask = vmctl_mask_new (setup, NULL);
  describer.whole = g_strv_builder_end (whole);
  return g_memdup2 (&describer, sizeof describer);
}

static void
drop_head (GString **head)
{
  if (*head != NULL)
    g_string_free (g_steal_pointer (head), TRUE);
}

void
describer_free (Describer *describer)
{
  drop_head (&describer->heads[0]);
  drop_head (&describer->heads[1]);
  json_array_unref (describer->setup);
  g_strfreev (describer->whole);
  g_clear_pointer (&describer->mask, vmctl_mask_free);
  packages_free (describer->packages);
  g_free (describer);
}

const char *const *
describer_get_whole (Describer *describer)
{
  return (const char *const *) describer->whole;
}

static const char *
side_field (VmctlBytes fields, const char *side, const char *name)
{
  char key[32];

  g_stpcpy (g_stpcpy (key, side), name);

  const char *value = vmctl_fields_get (fields, key);

  return value != NULL ? value : "";
}

static gint64
side_number (VmctlBytes fields, const char *side, const char *name)
{
  return g_ascii_strtoll (side_field (fields, side, name), NULL, 10);
}

static Side
read_side (VmctlBytes fields, const char *side, GString *head)
{
  gint64 size = side_number (fields, side, "size");

  return (Side){ *side_field (fields, side, "mode") != '\0',
                 (guint32) side_number (fields, side, "mode"),
                 side_number (fields, side, "uid"),
                 side_number (fields, side, "gid"),
                 size,
                 side_field (fields, side, "target"),
                 side_field (fields, side, "attributes"),
                 head,
                 head != NULL && (gint64) head->len == size ? head : NULL };
}

static const char *
type_of (const Side *side)
{
  switch (side->mode & S_IFMT)
    {
    case S_IFREG:
      return "file";
    case S_IFDIR:
      return "folder";
    case S_IFLNK:
      return "link";
    case S_IFCHR:
    case S_IFBLK:
      return "device";
    case S_IFIFO:
      return "pipe";
    case S_IFSOCK:
      return "socket";
    default:
      return "unknown";
    }
}

static void
add_mode (VmctlBuffer *fields, const char *key, const Side *side)
{
  char text[8];

  g_snprintf (text, sizeof text, "%04o", side->mode & ALLPERMS);
  vmctl_fields_add (fields, key, text);
}

static void
add_owner (VmctlBuffer *fields, const char *key, const Side *side)
{
  char text[48];

  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT, side->uid, side->gid);
  vmctl_fields_add (fields, key, text);
}

/* The names of those that are new, gone or different. */
static void
add_attribute_names (VmctlBuffer *fields, const Entry *entry)
{
  g_auto (GStrv) old = g_strsplit (entry->before.attributes, "\n", -1);
  g_auto (GStrv) new = g_strsplit (entry->after.attributes, "\n", -1);
  g_autoptr (GHashTable) named = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (int pass = 0; pass < 2; pass++)
    for (GStrv line = pass == 0 ? new : old;
         *line != NULL &&**line != '\0' && g_hash_table_size (named) < MAX_ATTRIBUTES; line++)
      {
        g_autofree char *name = g_strndup (*line, strcspn (*line, "="));

        if (!g_strv_contains ((const char *const *) (pass == 0 ? old : new), *line)
            && g_hash_table_add (named, g_strdup (name)))
          vmctl_fields_add (fields, "attribute", name);
      }
}

/* Each is a trait too. */
static gboolean
add_what (VmctlBuffer *fields, const char *what, gboolean differs)
{
  if (differs)
    {
      vmctl_fields_add (fields, "what", what);
      vmctl_fields_add (fields, "trait", what);
    }
  return differs;
}

static void
add_differences (VmctlBuffer *fields, const Entry *entry, VmctlBytes found)
{
  const Side *old = &entry->before;
  const Side *new = &entry->after;
  gboolean rewritten = vmctl_fields_number (found, "content") != 0;

  if (add_what (fields, "type", (old->mode & S_IFMT) != (new->mode &S_IFMT)))
    vmctl_fields_add (fields, "old_type", type_of (old));
  else if (add_what (fields, "target", !g_str_equal (old->target, new->target)))
    vmctl_fields_add (fields, "old_target", old->target);
  else
    add_what (fields, "content",
              rewritten || vmctl_fields_number (found, "appended")
                  || ((S_ISCHR (new->mode) || S_ISBLK (new->mode)) && old->size != new->size));
  if (add_what (fields, "mode", (old->mode & ALLPERMS) != (new->mode &ALLPERMS)))
    add_mode (fields, "old_mode", old);
  if (add_what (fields, "owner", old->uid != new->uid || old->gid != new->gid))
    add_owner (fields, "old_owner", old);
  add_what (fields, "attributes", !g_str_equal (old->attributes, new->attributes));
  if (rewritten)
    vmctl_fields_add (fields, "trait", "rewritten");
}

/* Binary files are only said to differ: a patch of them is of no use to a reader. */
static GBytes *
text_of (const Side *side)
{
  if (S_ISLNK (side->mode))
    return g_bytes_new_static (side->target, strlen (side->target));
  return side->content != NULL && strlen (side->content->str) == side->content->len
             ? g_bytes_new_static (side->content->str, side->content->len)
             : NULL;
}

static void
add_patch (Describer *describer, VmctlBuffer *fields, const Entry *entry, gboolean same_content)
{
  gboolean has_room = describer->patched < PATCH_BUDGET;
  g_autoptr (GBytes) old = same_content ? g_bytes_new_static ("", 0)
                           : has_room   ? text_of (&entry->before)
                                        : NULL;
  g_autoptr (GBytes) new = same_content ? g_bytes_ref (old)
                           : has_room   ? text_of (&entry->after)
                                        : NULL;
  g_autoptr (GString) patch = g_string_new (NULL);

  vmctl_patch_append (
      patch,
      entry->before.exists ? &(VmctlPatchSide){ entry->path, entry->before.mode, old } : NULL,
      entry->after.exists ? &(VmctlPatchSide){ entry->path, entry->after.mode, new } : NULL);
  if (patch->len == 0 || patch->len > MAX_PATCH)
    return;
  describer->patched += patch->len;
  vmctl_fields_add (fields, "patch", patch->str);
}

static void
describe (Describer *describer, VmctlBytes found)
{
  Entry entry = { vmctl_fields_get (found, "path"),
                  read_side (found, "before-", describer->heads[0]),
                  read_side (found, "after-", describer->heads[1]) };
  const Side *latest = entry.after.exists ? &entry.after : &entry.before;
  const char *problem = vmctl_fields_get (found, "problem");
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (entry.path == NULL || entry.path[0] != '/')
    return;
  vmctl_fields_add (&fields, "path", entry.path);
  vmctl_fields_add (&fields, "change",
                    !entry.before.exists ? "added"
                    : entry.after.exists ? "modified"
                                         : "deleted");
  vmctl_fields_add (&fields, "type", type_of (latest));
  vmctl_fields_add (&fields, "trait", type_of (latest));
  add_mode (&fields, "mode", latest);
  add_owner (&fields, "owner", latest);
  if (S_ISREG (latest->mode))
    vmctl_fields_add_number (&fields, "size", latest->size);
  if (S_ISLNK (latest->mode))
    vmctl_fields_add (&fields, "target", latest->target);
  if (entry.before.exists && entry.after.exists)
    add_differences (&fields, &entry, found);
  if (!g_str_equal (entry.before.attributes, entry.after.attributes))
    add_attribute_names (&fields, &entry);
  traits_add (&fields, describer->mask, &entry);
  packages_note (describer->packages, &entry);
  if (problem != NULL)
    {
      vmctl_fields_add (&fields, "problem", problem);
      vmctl_fields_add (&fields, "trait", "unreadable");
    }
  else if (traits_is_setup (describer->setup, &entry))
    vmctl_fields_add (&fields, "trait", "vmctl");
  else if (packages_explain (describer->packages, &entry))
    {
      vmctl_fields_add (&fields, "trait", "packaged");
      if (traits_is_privileged (&entry.after))
        vmctl_fields_add (&fields, "trait", "packaged-privilege");
    }
  if (describer->patch)
    add_patch (describer, &fields, &entry,
               S_ISREG (entry.before.mode) && S_ISREG (entry.after.mode)
                   && !vmctl_fields_number (found, "content")
                   && !vmctl_fields_number (found, "appended"));
  describer->send (READER_CHANGE, &fields);
}

void
describer_take (WalkRecord record, VmctlBytes payload, void *data)
{
  Describer *describer = data;

  if (record == WALK_BEFORE || record == WALK_AFTER)
    {
      drop_head (&describer->heads[record == WALK_AFTER]);
      describer->heads[record == WALK_AFTER] =
          g_string_new_len (payload.data, (gssize) payload.size);
    }
  else if (record == WALK_ENTRY)
    {
      describe (describer, payload);
      drop_head (&describer->heads[0]);
      drop_head (&describer->heads[1]);
    }
  else if (record == WALK_END)
    packages_send (describer->packages, describer->send);
}
