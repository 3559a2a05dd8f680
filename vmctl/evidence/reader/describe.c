/* Turns each entry of a walk into a VmctlChange, and has the judge find its traits. */
#include "base/program.h"
#include "evidence/patch.h"
#include "evidence/reader/judge.h"

#define MAX_PATCH (4u << 20)
#define PATCH_BUDGET (128u << 20)

struct Describer
{
  gboolean patch;
  GStrv whole;
  const VmctlReaderSetup *setup;
  DescribeFunc send;
  VmctlContentTests *tests;
  VmctlMask *mask; /* Finds tokens and keys; may be NULL. */
  System *system;
  Judge *judge;  /* Of that system's files. */
  gsize patched; /* The size of all patches so far. */

  /* What has come for the next entry. */
  GString *heads[2]; /* The old and the new content. */
  GString *source;
  gboolean has_source;
  GChecksum *sum; /* Of content beyond the head. */
};

static void
begin_system (Describer *describer, const char *prefix)
{
  describer->system = system_new (describer->setup, prefix, describer->heads[0]);
  describer->judge =
      judge_new (describer->system, describer->tests, describer->mask, describer->send);
}

static void
end_system (Describer *describer)
{
  judge_free (describer->judge);
  system_free (describer->system);
}

Describer *
describer_new (const VmctlReaderSetup *setup, gboolean patch, DescribeFunc send, GError **error)
{
  Describer describer = { patch, NULL, setup, send,
                          vmctl_content_tests_new (setup->traits, error) };
  g_autoptr (GStrvBuilder) whole = g_strv_builder_new ();

  if (describer.tests == NULL)
    return NULL;
  describer.mask = setup->mask != NULL ? vmctl_mask_new (setup->mask, NULL) : NULL;
  begin_system (&describer, NULL);
  g_strv_builder_add_many (whole, DPKG_FILES, APK_FILES, LIBRARY_FILES, ACCOUNT_FILES,
                           AUTHORITY_FILES, CONTAINER_BUNDLES, NULL);
  VMCTL_FOREACH (VmctlOwnWrite, write, setup->writes)
    {
      const char *rest = setup->parts->len > 0 ? system_find_in_guest_home (write->path) : NULL;
      g_autofree char *in_any_home = rest != NULL ? g_strconcat ("*", rest, NULL) : NULL;

      g_strv_builder_add (whole, rest != NULL ? in_any_home : write->path);
    }
  describer.whole = g_strv_builder_end (whole);
  return g_memdup2 (&describer, sizeof describer);
}

static void
forget_content (Describer *describer)
{
  g_clear_pointer (&describer->heads[0], free_string);
  g_clear_pointer (&describer->heads[1], free_string);
  g_clear_pointer (&describer->source, free_string);
  g_clear_pointer (&describer->sum, g_checksum_free);
  describer->has_source = FALSE;
}

void
describer_free (Describer *describer)
{
  forget_content (describer);
  g_strfreev (describer->whole);
  end_system (describer);
  vmctl_content_tests_free (describer->tests);
  g_clear_pointer (&describer->mask, vmctl_mask_free);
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
                 side_number (fields, side, "mtime"),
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
add_differences (VmctlChange *change, const Entry *entry)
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
            entry->content_differs
                || (type_of (now) == VMCTL_FILE_DEVICE && old->size != now->size));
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
  g_autofree char *path = g_strconcat (describer->system->prefix, entry->path, NULL);

  vmctl_patch_append (
      patch, entry->before.exists ? &(VmctlPatchSide){ path, entry->before.mode, old } : NULL,
      entry->after.exists ? &(VmctlPatchSide){ path, entry->after.mode, new } : NULL);
  if (patch->len == 0 || patch->len > MAX_PATCH)
    return NULL;
  describer->patched += patch->len;
  return g_string_free (g_steal_pointer (&patch), FALSE);
}

static VmctlChange *
describe (Describer *describer, const Entry *entry, const char *problem)
{
  const Side *latest = entry->after.exists ? &entry->after : &entry->before;
  VmctlChange *change = g_new0 (VmctlChange, 1);

  change->path = g_strdup (entry->path);
  change->change = !entry->before.exists ? VMCTL_CHANGE_ADDED
                   : entry->after.exists ? VMCTL_CHANGE_MODIFIED
                                         : VMCTL_CHANGE_DELETED;
  change->type = type_of (latest);
  change->mode = mode_of (latest);
  change->owner = owner_of (latest);
  change->size = (VmctlMaybe){ S_ISREG (latest->mode), latest->size };
  change->target = S_ISLNK (latest->mode) ? g_strdup (latest->target) : NULL;
  change->problem = g_strdup (problem);
  if (change->change == VMCTL_CHANGE_MODIFIED)
    add_differences (change, entry);
  if (!g_str_equal (entry->before.attributes, entry->after.attributes))
    change->attributes = list_changed_attributes (entry);
  if (describer->patch)
    change->patch = make_patch (describer, entry, has_same_content (entry));
  return change;
}

/* Starts the digest that a package manager has for the file, if one may have any. */
static void
start_sum (Describer *describer, const char *path)
{
  GString *head = describer->heads[1];
  GChecksumType type = G_CHECKSUM_MD5;

  if (describer->sum != NULL || head == NULL || !judge_wants_digest (describer->judge, path, &type))
    return;
  describer->sum = g_checksum_new (type);
  g_checksum_update (describer->sum, (const guchar *) head->str, (gssize) head->len);
}

static void
take_entry (Describer *describer, VmctlBytes found)
{
  Entry entry = { vmctl_fields_get (found, "path"),
                  read_side (found, "before-", describer->heads[0]),
                  read_side (found, "after-", describer->heads[1]),
                  .ctime = vmctl_fields_number (found, "ctime"),
                  .is_rewritten = vmctl_fields_number (found, "content") != 0,
                  .has_source = describer->has_source,
                  .source = describer->source };

  if (entry.path == NULL || entry.path[0] != '/')
    return;
  if (vmctl_fields_number (found, "same") != 0)
    {
      judge_take_context (describer->judge, &entry);
      return;
    }
  entry.content_differs = entry.is_rewritten || vmctl_fields_number (found, "appended") != 0;
  if (has_same_content (&entry))
    entry.before = read_side (found, "before-", describer->heads[1]);
  if (entry.after.content != NULL)
    start_sum (describer, entry.path);
  entry.digest = describer->sum != NULL ? g_checksum_get_string (describer->sum) : NULL;
  judge_take (describer->judge, &entry,
              describe (describer, &entry, vmctl_fields_get (found, "problem")));
}

static void
take_part (Describer *describer, VmctlBytes found)
{
  const GPtrArray *parts = describer->setup->parts;
  guint64 number = (guint64) vmctl_fields_number (found, "part");
  const VmctlDiskPart *part =
      vmctl_fields_get (found, "part") != NULL && number < parts->len ? parts->pdata[number] : NULL;

  if (part == NULL || g_str_equal (part->target, "/"))
    {
      judge_finish (describer->judge);
      end_system (describer);
      begin_system (describer, part != NULL ? part->prefix : NULL);
    }
  else
    describer->system->is_in_volume = g_str_has_suffix (part->sources[0], "/_data");
}

void
describer_take (WalkRecord record, VmctlBytes payload, void *data)
{
  Describer *describer = data;
  GString **text =
      record == WALK_SOURCE ? &describer->source : &describer->heads[record == WALK_AFTER];

  describer->has_source |= record == WALK_SOURCE || record == WALK_UNREAD_SOURCE;
  if (record == WALK_BEFORE || record == WALK_AFTER || record == WALK_SOURCE)
    {
      g_clear_pointer (text, free_string);
      *text = g_string_new_len (payload.data, (gssize) payload.size);
    }
  else if (record == WALK_PATH)
    {
      g_autofree char *path = g_strndup (payload.data, payload.size);

      start_sum (describer, path);
    }
  else if (record == WALK_MORE && describer->sum != NULL)
    g_checksum_update (describer->sum, (const guchar *) payload.data, (gssize) payload.size);
  else if (record == WALK_ENTRY || record == WALK_PART)
    {
      (record == WALK_ENTRY ? take_entry : take_part) (describer, payload);
      forget_content (describer);
    }
  else if (record == WALK_END)
    judge_finish (describer->judge);
}
