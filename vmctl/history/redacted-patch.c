/* Masks a diff for a report or a redacted export, so that its patches leak nothing and do no harm.
 */
#include "base/text.h"
#include "history/redacted.h"
#include "history/secret-files.h"

/* A hunk's header repeats an earlier line, cut off at 80 bytes. From this length on that may be a
 * piece of a token or a line of a private key, neither of which a mask would know. */
#define MAX_HEADING 60

#define SECRET_FILE                                                                                \
  "the file may hold secrets, so only the session and a full export have its patch"
#define BINARY_FILE "a binary file can't be masked, so only a full export has it"

/* Each has room of its own, so that an install crowds out nothing that matters. */
typedef enum
{
  FOLDED,
  PLAIN,
  FLAGGED,
  N_WEIGHTS
} Weight;

typedef struct
{
  VmctlMask *mask;
  VmctlRedactionUse use;
  VmctlSecretFiles *secret_files; /* NULL for the diff of a redacted export. */
  gsize room[N_WEIGHTS];
} Redaction;

static gsize
line_length (const char *line)
{
  gsize length = strcspn (line, "\n");

  return length + (line[length] == '\n');
}

/* A patch that `git apply` would refuse comes with "# " before each line. */
static const char *
skip_comment (const char *line)
{
  return g_str_has_prefix (line, "# ") ? line + strlen ("# ") : line;
}

static char *
drop_long_headings (const char *patch)
{
  GString *kept = g_string_new (NULL);

  for (const char *line = patch; *line != '\0'; line += line_length (line))
    {
      const char *end = line + line_length (line);
      const char *text = skip_comment (line);
      const char *heading =
          g_str_has_prefix (text, "@@ ") ? g_strstr_len (text + 2, end - text - 2, "@@") : NULL;

      if (heading != NULL && end - heading > MAX_HEADING)
        g_string_append (g_string_append_len (kept, line, heading - line), "@@\n");
      else
        g_string_append_len (kept, line, end - line);
    }
  return g_string_free (kept, FALSE);
}

/* `git apply` refuses all of its input at a hunk that belongs to no file. So what was left out or
 * masked can't be passed over unnoticed either. */
static GString *
begin_note (const VmctlChange *change, const char *why)
{
  g_autofree char *path = vmctl_text_printable (change->path);
  GString *note = g_string_new (NULL);

  g_string_printf (note, "# %s: %s\n@@ -1 +1 @@ redacted\n", path, why);
  return note;
}

/* Keeps the hunks for reading. The names go, since quoting may have hidden a secret in them from
 * the mask. Context gets a bar, since `patch` would find an indented patch in it. */
static GString *
disarm (const VmctlChange *change)
{
  GString *note = begin_note (change, "something in it is masked, so it can't be applied");
  gboolean in_hunk = FALSE;

  for (const char *line = change->patch; *line != '\0'; line += line_length (line))
    {
      line = skip_comment (line);

      gboolean begins_hunk = g_str_has_prefix (line, "@@ ");
      gsize dropped = begins_hunk ? strlen ("@@ ") : *line == ' ';

      in_hunk = begins_hunk || (in_hunk && !g_str_has_prefix (line, "diff --git "));
      if (in_hunk)
        g_string_append (note, begins_hunk ? "@@ at " : strchr ("+-\\", *line) == NULL ? "|" : "");
      else if (g_str_has_prefix (line, "old mode ") || g_str_has_prefix (line, "new ")
               || g_str_has_prefix (line, "deleted "))
        g_string_append (note, "# ");
      else
        continue;
      g_string_append_len (note, line + dropped, (gssize) (line_length (line) - dropped));
    }
  if (note->str[note->len - 1] != '\n')
    g_string_append_c (note, '\n');
  return note;
}

/* Why the patch of @change is left out; or NULL, and then the patch has taken its room. */
static const char *
find_objection (Redaction *self, const VmctlChange *change)
{
  gsize *room = &self->room[change->flags->len > 0                            ? FLAGGED
                            : change->fold != NULL || change->routine != NULL ? FOLDED
                                                                              : PLAIN];
  gsize size = strlen (change->patch);

  /* A report has room of its own, and shows no binary patch unless that is a comment. */
  if (strstr (change->patch, "\n# GIT binary patch\n") != NULL)
    return BINARY_FILE;
  if (self->use == VMCTL_FOR_REPORT)
    return NULL;
  if (strstr (change->patch, "\nGIT binary patch\n") != NULL)
    return BINARY_FILE;
  if (size > *room)
    return "only a full export has room for this patch";
  *room -= size;
  return NULL;
}

static void
redact_change (Redaction *self, VmctlChange *change, gboolean on_disk)
{
  const char *objection = change->patch != NULL ? find_objection (self, change) : NULL;
  g_autofree char *patch = (char *) g_steal_pointer (&change->patch);
  g_autofree char *path = g_strdup (change->path);
  g_autofree char *from = g_strdup (change->from);
  g_autofree char *exact = patch != NULL && objection == NULL ? drop_long_headings (patch) : NULL;

  change->patch = exact != NULL && self->secret_files != NULL
                      ? vmctl_secret_files_censor (self->secret_files, change, exact, on_disk)
                      : g_strdup (exact);
  if (exact != NULL && change->patch == NULL)
    objection = SECRET_FILE;
  vmctl_mask_value (self->mask, &vmctl_change_type, change);
  if (patch == NULL || (objection == NULL && self->use == VMCTL_FOR_REPORT)
      || (objection == NULL && g_strcmp0 (change->patch, exact) == 0
          && g_str_equal (change->path, path) && g_strcmp0 (change->from, from) == 0))
    return;

  GString *note = objection != NULL ? begin_note (change, objection) : disarm (change);

  g_free ((char *) change->patch);
  change->patch = g_string_free (note, FALSE);
}

/* Redacts the changes in *@list, and moves them to @aside. */
static void
redact_list (Redaction *self, GPtrArray **list, gboolean on_disk, GQueue *aside)
{
  if (*list != NULL)
    VMCTL_FOREACH (VmctlChange, change, *list)
      redact_change (self, change, on_disk);
  g_queue_push_tail (aside, g_steal_pointer (list));
}

gboolean
vmctl_redact_diff (const VmctlEvidence *evidence, VmctlMask *mask, VmctlRedactionUse use,
                   VmctlDiff *diff, GError **error)
{
  g_autoptr (VmctlSecretFiles) secret_files = NULL;

  if (evidence->redacted == NULL
      && (secret_files = vmctl_secret_files_new (evidence, mask, error)) == NULL)
    return FALSE;

  Redaction self = {
    mask, use, secret_files, { [FOLDED] = 1 << 20, [PLAIN] = 12 << 20, [FLAGGED] = 12 << 20 }
  };
  GQueue aside = G_QUEUE_INIT;

  redact_list (&self, &diff->project, FALSE, &aside);
  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    redact_list (&self, &commit->changes, FALSE, &aside);
  redact_list (&self, &diff->disk, TRUE, &aside);

  /* The changes stay aside while all else is masked, so that they are not searched twice. */
  vmctl_mask_value (mask, &vmctl_diff_type, diff);
  diff->project = g_queue_pop_head (&aside);
  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    commit->changes = g_queue_pop_head (&aside);
  diff->disk = g_queue_pop_head (&aside);
  return TRUE;
}
