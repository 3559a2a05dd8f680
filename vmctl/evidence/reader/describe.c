/* Turns each entry of a walk into a VmctlChange, with the traits that the risk rules ask about. */
#include "base/program.h"
#include "evidence/patch.h"
#include "evidence/reader/reader.h"

#define MAX_PATCH (4u << 20)
#define PATCH_BUDGET (128u << 20)

struct Describer
{
  const GPtrArray *writes;
  gboolean patch;
  DescribeFunc send;
  GStrv whole;
  Packages *packages;
  GString *heads[2]; /* The old and the new content of the next entry. */
  gsize patched;     /* The size of all patches so far. */
  VmctlMask *mask;   /* Finds tokens and keys; may be NULL. */
};

Describer *
describer_new (const VmctlReaderSetup *setup, gboolean patch, DescribeFunc send)
{
  Describer describer = { setup->writes, patch, send, .packages = packages_new () };
  g_autoptr (GStrvBuilder) whole = g_strv_builder_new ();

  g_strv_builder_add_many (whole, PACKAGES_FILES, TRAITS_FILES, NULL);
  VMCTL_FOREACH (VmctlOwnWrite, write, setup->writes)
    g_strv_builder_add (whole, write->path);
  if (setup->mask != NULL)
    describer.mask = vmctl_mask_new (setup->mask, NULL);
  describer.whole = g_strv_builder_end (whole);
  return g_memdup2 (&describer, sizeof describer);
}

void
describer_free (Describer *describer)
{
  g_clear_pointer (&describer->heads[0], free_string);
  g_clear_pointer (&describer->heads[1], free_string);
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

static VmctlFileType
type_of (const Side *side)
{
  return S_ISREG (side->mode)                           ? VMCTL_FILE_REGULAR
         : S_ISDIR (side->mode)                         ? VMCTL_FILE_FOLDER
         : S_ISLNK (side->mode)                         ? VMCTL_FILE_LINK
         : S_ISCHR (side->mode) || S_ISBLK (side->mode) ? VMCTL_FILE_DEVICE
         : S_ISFIFO (side->mode)                        ? VMCTL_FILE_PIPE
         : S_ISSOCK (side->mode)                        ? VMCTL_FILE_SOCKET
                                                        : VMCTL_FILE_UNKNOWN;
}

static char *
mode_of (const Side *side)
{
  return g_strdup_printf ("%04o", side->mode & ALLPERMS);
}

static char *
owner_of (const Side *side)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT, side->uid, side->gid);
}

/* Gives the names of the extended attributes that are new, gone or different. */
static GStrv
list_changed_attributes (const Entry *entry)
{
  g_auto (GStrv) old = g_strsplit (entry->before.attributes, "\n", -1);
  g_auto (GStrv) new = g_strsplit (entry->after.attributes, "\n", -1);
  GStrv names = g_new0 (char *, READER_MAX_WORDS + 1);
  guint count = 0;

  for (int pass = 0; pass < 2; pass++)
    for (GStrv line = pass == 0 ? new : old;
         *line != NULL &&**line != '\0' && count < READER_MAX_WORDS; line++)
      {
        g_autofree char *name = g_strndup (*line, strcspn (*line, "="));

        if (!g_strv_contains ((const char *const *) (pass == 0 ? old : new), *line)
            && !g_strv_contains ((const char *const *) names, name))
          names[count++] = g_steal_pointer (&name);
      }
  return names;
}

/* Fills in what differs in a modified file, and the old values. */
static void
add_differences (VmctlChange *change, const Entry *entry, gboolean content_differs)
{
  const Side *old = &entry->before;
  const Side *now = &entry->after;
  g_autoptr (GStrvBuilder) what = g_strv_builder_new ();

  if (add_if (what, "type", (old->mode & S_IFMT) != (now->mode & S_IFMT)))
    change->old_type = type_of (old);
  else if (add_if (what, "target", !g_str_equal (old->target, now->target)))
    change->old_target = g_strdup (old->target);
  else
    add_if (what, "content",
            content_differs || (type_of (now) == VMCTL_FILE_DEVICE && old->size != now->size));
  if (add_if (what, "mode", (old->mode & ALLPERMS) != (now->mode & ALLPERMS)))
    change->old_mode = mode_of (old);
  if (add_if (what, "owner", old->uid != now->uid || old->gid != now->gid))
    change->old_owner = owner_of (old);
  add_if (what, "attributes", !g_str_equal (old->attributes, now->attributes));
  change->what = g_strv_builder_end (what);
}

/* Binary files are only said to differ: a binary patch is of no use to a person. */
static GBytes *
text_of (const Side *side)
{
  if (S_ISLNK (side->mode))
    return g_bytes_new_static (side->target, strlen (side->target));
  return side->content != NULL && strlen (side->content->str) == side->content->len
             ? g_bytes_new_static (side->content->str, side->content->len)
             : NULL;
}

static char *
make_patch (Describer *describer, const Entry *entry, gboolean same_content)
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
    return NULL;
  describer->patched += patch->len;
  return g_string_free (g_steal_pointer (&patch), FALSE);
}

static GStrv
list_traits (Describer *describer, const VmctlChange *change, const Entry *entry,
             gboolean is_rewritten)
{
  g_autoptr (GStrvBuilder) traits = g_strv_builder_new ();

  g_strv_builder_add (traits, vmctl_file_types[change->type]);
  if (change->what != NULL)
    g_strv_builder_addv (traits, (const char **) change->what);
  add_if (traits, "rewritten", is_rewritten);
  traits_add (traits, describer->mask, entry);
  if (change->problem != NULL)
    g_strv_builder_add (traits, "unreadable");
  else if (traits_is_setup (describer->writes, entry))
    g_strv_builder_add (traits, "vmctl");
  else if (add_if (traits, "packaged", packages_explain (describer->packages, entry)))
    add_if (traits, "packaged-privilege", traits_is_privileged (&entry->after));
  return g_strv_builder_end (traits);
}

static void
describe (Describer *describer, VmctlBytes found)
{
  g_autoptr (GString) old_head = g_steal_pointer (&describer->heads[0]);
  g_autoptr (GString) new_head = g_steal_pointer (&describer->heads[1]);
  Entry entry = { vmctl_fields_get (found, "path"), read_side (found, "before-", old_head),
                  read_side (found, "after-", new_head) };
  const Side *latest = entry.after.exists ? &entry.after : &entry.before;
  gboolean is_rewritten = vmctl_fields_number (found, "content") != 0;
  gboolean content_differs = is_rewritten || vmctl_fields_number (found, "appended") != 0;

  if (entry.path == NULL || entry.path[0] != '/')
    return;

  g_autoptr (VmctlChange) change = g_new0 (VmctlChange, 1);

  change->path = g_strdup (entry.path);
  change->change = !entry.before.exists ? VMCTL_CHANGE_ADDED
                   : entry.after.exists ? VMCTL_CHANGE_MODIFIED
                                        : VMCTL_CHANGE_DELETED;
  change->type = type_of (latest);
  change->mode = mode_of (latest);
  change->owner = owner_of (latest);
  change->size = (VmctlMaybe){ S_ISREG (latest->mode), latest->size };
  change->target = S_ISLNK (latest->mode) ? g_strdup (latest->target) : NULL;
  change->problem = g_strdup (vmctl_fields_get (found, "problem"));
  if (change->change == VMCTL_CHANGE_MODIFIED)
    add_differences (change, &entry, content_differs);
  if (!g_str_equal (entry.before.attributes, entry.after.attributes))
    change->attributes = list_changed_attributes (&entry);
  packages_note (describer->packages, &entry);
  change->traits = list_traits (describer, change, &entry, is_rewritten);
  if (describer->patch)
    change->patch =
        make_patch (describer, &entry,
                    S_ISREG (entry.before.mode) && S_ISREG (entry.after.mode) && !content_differs);
  describer->send (&(VmctlReaderReport){ VMCTL_READER_CHANGE, change });
}

void
describer_take (WalkRecord record, VmctlBytes payload, void *data)
{
  Describer *describer = data;

  if (record == WALK_BEFORE || record == WALK_AFTER)
    {
      g_clear_pointer (&describer->heads[record == WALK_AFTER], free_string);
      describer->heads[record == WALK_AFTER] =
          g_string_new_len (payload.data, (gssize) payload.size);
    }
  else if (record == WALK_ENTRY)
    describe (describer, payload);
  else if (record == WALK_END)
    packages_send (describer->packages, describer->send);
}
