/* Keeps the content of secret files out of the patches that are handed on to other people. */
#include "history/secret-files.h"

#include "base/glob.h"
#include "base/program.h"
#include "project/hiding.h"
#include "project/layout.h"
#include "project/mixed/tokens.h"
#include "project/share-settings.h"
#include "project/stored-share.h"

/* The view searches no larger file for keys either. */
#define MAX_KEY_PATCH (128 << 10)
/* A mixed file's larger patch is left out, which bounds the search for its tokens. */
#define MAX_MIXED_PATCH (1 << 20)

/* A hunk that begins within a block of base64, whose first line would tell whether it is a key. */
#define MIDDLE_OF_KEY                                                                              \
  "(?m) ^@@\\ -(?![01]\\b) [^\\n]*+ \\n (?: [\\ \\t]*+ (?=[^\\n]{0,76}[a-z]) "                     \
  "(?=[^\\n]{0,76}[A-Z]) [A-Za-z0-9+/]{64,76}+ \\r?\\n ){3}"
/* A line of /etc/shadow or of an htpasswd file. */
#define PASSWORD_HASH "(?m) ^[\\w.$-]{1,64}+ :!{0,2}\\$\\w{1,12}\\$ [\\w./$=,+]{8}"

/* No risk rule flags the system's own password files as credentials, nor the removal of one. */
#define SYSTEM_FILES                                                                               \
  "/etc/*shadow*", "/var/backups/*shadow*", "/etc/security/opasswd*", "/etc/apt/auth.conf*",       \
      "/etc/apt/auth.conf.d/*", "/etc/ssh/ssh_host_*_key"

/* Each is stricter than the one before. */
typedef enum
{
  ORDINARY,
  MIXED,
  SECRET,
} Kind;

struct VmctlSecretFiles
{
  VmctlMask *mask;
  VmctlRules *as_shared; /* With the session's --hide and --unhide. NULL if it has no share. */
  GPtrArray *lists;      /* VmctlRules with only the lists of project.yaml, then and now. */
  GPtrArray *formats;    /* A GRegex for each kind of content that makes a file secret. */
};

void
vmctl_secret_files_free (VmctlSecretFiles *self)
{
  g_clear_pointer (&self->as_shared, vmctl_rules_free);
  g_ptr_array_unref (self->lists);
  g_ptr_array_unref (self->formats);
  g_free (self);
}

static gboolean
add_formats (VmctlSecretFiles *self, const char *const *formats, GError **error)
{
  for (; *formats != NULL; formats++)
    {
      GRegex *compiled = vmctl_hiding_compile_format (*formats, G_REGEX_OPTIMIZE, error);

      if (compiled == NULL)
        return FALSE;
      g_ptr_array_add (self->formats, compiled);
    }
  return TRUE;
}

VmctlSecretFiles *
vmctl_secret_files_new (const VmctlEvidence *evidence, VmctlMask *mask, GError **error)
{
  /* With a damaged share, the diff has none of the project's changes. */
  g_autoptr (VmctlShare) then = vmctl_share_load (evidence->record->dir, NULL, NULL);
  g_autoptr (VmctlShare) now = vmctl_share_new ();
  g_autoptr (VmctlSecretFiles) self = g_new0 (VmctlSecretFiles, 1);

  self->mask = mask;
  self->lists = g_ptr_array_new_with_free_func ((GDestroyNotify) vmctl_rules_free);
  self->formats = g_ptr_array_new_with_free_func ((GDestroyNotify) g_regex_unref);
  if (!vmctl_share_load_rules (evidence->store, now, error)
      || !add_formats (self, (const char *const *) now->rules.key_formats, error)
      || !add_formats (self, VMCTL_ARGV (MIDDLE_OF_KEY, PASSWORD_HASH), error))
    return NULL;
  g_ptr_array_add (self->lists, vmctl_rules_new (now));
  if (then != NULL)
    {
      self->as_shared = vmctl_rules_new (then);
      g_ptr_array_add (self->lists, vmctl_rules_new (&(VmctlShare){ .rules = then->rules }));
    }
  return g_steal_pointer (&self);
}

/* Only the patch of a whole file can show that one with a key's name is a mere certificate. */
static gboolean
may_be_private_key (const VmctlChange *change, const char *patch)
{
  return (change->change != VMCTL_CHANGE_ADDED && change->change != VMCTL_CHANGE_DELETED)
         || strstr (patch, "PRIVATE KEY") != NULL;
}

static Kind
judge_path (VmctlSecretFiles *self, const char *path, gboolean may_be_key, gboolean on_disk)
{
  if (path == NULL)
    return ORDINARY;
  if (on_disk)
    path = vmctl_disk_path_within (path);

  g_autofree char *in_view = g_strconcat (VMCTL_AREA_PROJECT "/", path + (*path == '/'), NULL);
  VmctlSecrecy secret = VMCTL_HIDDEN_BY_NAME | (may_be_key ? VMCTL_HIDDEN_IF_MARKED : 0);
  Kind kind = ORDINARY;

  for (const char *const *glob = VMCTL_ARGV (SYSTEM_FILES); on_disk && *glob != NULL; glob++)
    if (vmctl_glob_match (*glob, path, FALSE))
      return SECRET;
  if (!on_disk && self->as_shared != NULL
      && vmctl_rules_secrecy (self->as_shared, in_view, FALSE) == VMCTL_HIDDEN)
    return SECRET;
  VMCTL_FOREACH (VmctlRules, rules, self->lists)
    {
      if (vmctl_rules_secrecy (rules, in_view, FALSE) & secret)
        return SECRET;
      if (vmctl_rules_is_mixed (rules, in_view))
        kind = MIXED;
    }
  return kind;
}

/* The rule "credential" goes by content. If that alone made a file secret, a made-up token would
 * keep a reader from seeing what else the file was flagged for. */
static Kind
judge_flags (const VmctlChange *change)
{
  Kind kind = ORDINARY;
  gboolean has_others = FALSE;

  VMCTL_FOREACH (VmctlFlag, flag, change->flags)
    if (g_str_equal (flag->rule, "credential"))
      kind = MIXED;
    else if (g_str_has_prefix (flag->rule, "credential"))
      return SECRET;
    else
      has_others |= flag->level >= VMCTL_LEVEL_MEDIUM;
  return kind == MIXED && !has_others ? SECRET : kind;
}

/* The file's own text in @patch, line for line. A header's lines are empty, and so are the hunks'
 * first lines unless @with_ranges. Adds to @margins, unless it is NULL, what each line has lost. */
static char *
strip_margins (const char *patch, gboolean with_ranges, GPtrArray *margins)
{
  gsize comment = g_str_has_prefix (patch, "# ") ? strlen ("# ") : 0;
  GString *text = g_string_new (NULL);
  gboolean in_hunk = FALSE;

  for (const char *line = patch, *end = NULL; *line != '\0'; line = end + (*end == '\n'))
    {
      end = strchrnul (line, '\n');

      const char *sign = line + MIN (comment, (gsize) (end - line));

      in_hunk = *sign == '@' || (in_hunk && *sign != 'd');

      const char *start = *sign == '@' && with_ranges                      ? sign
                          : in_hunk && sign < end && strchr (" +-", *sign) ? sign + 1
                                                                           : end;

      g_string_append_c (g_string_append_len (text, start, end - start), '\n');
      if (margins != NULL)
        g_ptr_array_add (margins, g_strndup (line, (gsize) (start - line)));
    }
  return g_string_free (text, FALSE);
}

/* NULL if the search fails. */
static char *
mask_tokens (const char *patch)
{
  g_autoptr (GPtrArray) margins = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = strip_margins (patch, FALSE, margins);
  g_autofree char *masked = vmctl_tokens_mask_part (text, "[redacted: secret]");
  const char *line = masked;

  if (masked == NULL)
    return NULL;

  GString *result = g_string_new (NULL);

  VMCTL_FOREACH (const char, margin, margins)
    {
      const char *next = strchr (line, '\n') + 1;

      g_string_append_len (g_string_append (result, margin), line, next - line);
      line = next;
    }
  return g_string_free (result, FALSE);
}

static gboolean
has_format (const VmctlSecretFiles *self, const char *text)
{
  VMCTL_FOREACH (GRegex, format, self->formats)
    if (g_regex_match (format, text, 0, NULL))
      return TRUE;
  return FALSE;
}

/* Whether @patch has a key that the mask would leave in it. */
static gboolean
has_unmasked_key (const VmctlSecretFiles *self, const char *patch)
{
  g_autofree char *text =
      strlen (patch) <= MAX_KEY_PATCH ? strip_margins (patch, TRUE, NULL) : NULL;

  if (text == NULL || !has_format (self, text))
    return FALSE;

  g_autoptr (VmctlChange) masked = vmctl_change_copy (&(VmctlChange){ "", .patch = patch });

  vmctl_mask_value (self->mask, &vmctl_change_type, masked);

  g_autofree char *rest = strip_margins (masked->patch, TRUE, NULL);

  return has_format (self, rest);
}

char *
vmctl_secret_files_censor (VmctlSecretFiles *self, const VmctlChange *change, const char *patch,
                           gboolean on_disk)
{
  if (strstr (patch, "@@ -") == NULL)
    return g_strdup (patch);

  gboolean may_be_key = may_be_private_key (change, patch);
  Kind by_path = judge_path (self, change->path, may_be_key, on_disk);
  Kind by_old_path = judge_path (self, change->from, may_be_key, on_disk);
  Kind by_flags = on_disk ? judge_flags (change) : ORDINARY;
  Kind kind = MAX (MAX (by_path, by_old_path), by_flags);

  if (kind == SECRET || (kind == MIXED && strlen (patch) > MAX_MIXED_PATCH)
      || has_unmasked_key (self, patch))
    return NULL;
  return kind == MIXED ? mask_tokens (patch) : g_strdup (patch);
}
