/* The rules of a share, as functions of a path. */
#include "project/rules.h"

#include "base/glob.h"
#include "project/layout.h"
#include "project/memory.h"

#define BUCKETS 32

enum
{
  HIDE,
  UNHIDE,
  HOLD,
  UNHOLD,
  NEVER_UNHIDE,
  NEVER_UNHOLD,
  SECRETS,
  KEYS,
  CREDENTIALS,
  CREDENTIAL_FOLDERS,
  MIXED,
  FIXTURES,
  DEPENDENCIES,
  NOT_SECRETS,
  GIT_WRITABLE,
  GIT_PROTECTED,
  GIT_OBEYED,
  GIT_INERT,
  LISTS
};

/* The view asks about every name, so patterns are sorted by the last byte that they can match. */
typedef struct
{
  GPtrArray *all;
  GPtrArray *by_last_byte[BUCKETS];
  char *folder; /* The last folder asked about; a listing asks about one over and over. */
  gboolean covers_folder;
} List;

struct VmctlRules
{
  List lists[LISTS];
  GString *file; /* The last file asked about; one operation asks several times. */
  VmctlSecrecy file_secrecy;
  gboolean is_file_mixed;
};

char *
vmctl_fold_path (const char *path)
{
  char *lower = g_strdup (path);
  char *next = lower;

  /* In one pass, since the view does this for every name. */
  for (; *next != '\0' && (guchar) *next < 0x80; next++)
    if (*next >= 'A' && *next <= 'Z')
      *next = (char) (*next - 'A' + 'a');
  if (*next == '\0')
    return lower;
  g_free (lower);

  const char *slash = strchr (path, '/');

  /* Name by name, so that a path's beginning folds the same whatever follows. */
  if (slash != NULL)
    {
      g_auto (GStrv) parts = g_strsplit (path, "/", -1);

      for (GStrv part = parts; *part != NULL; part++)
        {
          g_autofree char *given = *part;

          *part = vmctl_fold_path (given);
        }
      return g_strjoinv ("/", parts);
    }
  if (!g_utf8_validate (path, -1, NULL))
    return g_ascii_strdown (path, -1);

  g_autofree char *folded = g_utf8_casefold (path, -1);
  g_autofree char *normal = g_utf8_normalize (folded, -1, G_NORMALIZE_NFD);
  GString *visible = g_string_new (NULL);

  for (const char *c = normal; *c != '\0'; c = g_utf8_next_char (c))
    if (g_unichar_type (g_utf8_get_char (c)) != G_UNICODE_FORMAT)
      g_string_append_unichar (visible, g_utf8_get_char (c));
  return g_string_free (visible, FALSE);
}

char *
vmctl_fold_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return vmctl_fold_path (slash != NULL ? slash + 1 : path);
}

gboolean
vmctl_path_within (const char *path, const char *folder)
{
  return g_str_has_prefix (path, folder)
         && (path[strlen (folder)] == '\0' || path[strlen (folder)] == '/');
}

gboolean
vmctl_path_go_up (char *path)
{
  char *slash = strrchr (path, '/');

  if (slash != NULL)
    *slash = '\0';
  return slash != NULL;
}

static guint
bucket_of (const char *text)
{
  return *text != '\0' ? (guchar) text[strlen (text) - 1] % BUCKETS : 0;
}

static void
add_pattern (List *list, const char *pattern)
{
  g_autofree char *folded = vmctl_fold_path (pattern);
  VmctlGlob *glob = vmctl_glob_new (folded);
  gboolean has_open_end = *folded == '\0' || strchr ("*?]/", folded[strlen (folded) - 1]) != NULL;

  g_ptr_array_add (list->all, glob);
  for (guint i = 0; i < BUCKETS; i++)
    if (has_open_end || i == bucket_of (folded))
      g_ptr_array_add (list->by_last_byte[i], glob);
}

VmctlRules *
vmctl_rules_new (const VmctlShare *share)
{
  VmctlRules *rules = g_new0 (VmctlRules, 1);
  const GStrv patterns[LISTS] = { [HIDE] = share->hide,
                                  [UNHIDE] = share->unhide,
                                  [HOLD] = share->hold,
                                  [UNHOLD] = share->unhold,
                                  [NEVER_UNHIDE] = share->never_unhide,
                                  [NEVER_UNHOLD] = share->never_unhold,
                                  [SECRETS] = share->rules.secrets,
                                  [KEYS] = share->rules.keys,
                                  [CREDENTIALS] = share->rules.credentials,
                                  [CREDENTIAL_FOLDERS] = share->rules.credential_folders,
                                  [MIXED] = share->rules.mixed,
                                  [FIXTURES] = share->rules.fixtures,
                                  [DEPENDENCIES] = share->rules.dependencies,
                                  [NOT_SECRETS] = share->rules.not_secrets,
                                  [GIT_WRITABLE] = share->rules.git_writable,
                                  [GIT_PROTECTED] = share->rules.git_protected,
                                  [GIT_OBEYED] = share->rules.git_obeyed,
                                  [GIT_INERT] = share->rules.git_inert };

  rules->file = g_string_new (NULL);
  for (int i = 0; i < LISTS; i++)
    {
      List *list = &rules->lists[i];

      list->all = g_ptr_array_new_with_free_func (g_free);
      for (guint bucket = 0; bucket < BUCKETS; bucket++)
        list->by_last_byte[bucket] = g_ptr_array_new ();
      for (GStrv pattern = patterns[i]; pattern != NULL && *pattern != NULL; pattern++)
        add_pattern (list, *pattern);
    }
  return rules;
}

void
vmctl_rules_free (VmctlRules *rules)
{
  for (int i = 0; i < LISTS; i++)
    {
      for (guint bucket = 0; bucket < BUCKETS; bucket++)
        g_ptr_array_unref (rules->lists[i].by_last_byte[bucket]);
      g_ptr_array_unref (rules->lists[i].all);
      g_free (rules->lists[i].folder);
    }
  g_string_free (rules->file, TRUE);
  g_free (rules);
}

static gboolean
matches (const List *list, const char *path)
{
  const GPtrArray *globs = list->by_last_byte[bucket_of (path)];

  return globs->len > 0
         && vmctl_glob_match_any ((const VmctlGlob *const *) globs->pdata, globs->len, path);
}

/* Whether a folder above @path matches. */
static gboolean
encloses (List *list, const char *path)
{
  const char *slash = list->all->len > 0 ? strrchr (path, '/') : NULL;
  gsize length = slash != NULL ? (gsize) (slash - path) : 0;

  if (slash == NULL)
    return FALSE;
  if (list->folder != NULL && strncmp (list->folder, path, length) == 0
      && list->folder[length] == '\0')
    return list->covers_folder;

  g_autofree char *above = g_strdup (path);

  g_free (list->folder);
  list->folder = g_strndup (path, length);
  list->covers_folder = FALSE;
  while (!list->covers_folder && vmctl_path_go_up (above))
    list->covers_folder = matches (list, above);
  return list->covers_folder;
}

static gboolean
covers (List *list, const char *path)
{
  return encloses (list, path) || matches (list, path);
}

/* Applies the lists of share/project.yaml to a folded @path. */
static VmctlSecrecy
classify (List *lists, const char *path, gboolean in_repository)
{
  if (matches (&lists[SECRETS], path))
    return VMCTL_HIDDEN;

  /* A worktree's repository is an area of its own, and the patterns know it as ".git". */
  g_autofree char *below_git = in_repository ? g_strconcat (".git/", path, NULL) : NULL;
  const char *known_as = in_repository ? below_git : path;
  VmctlSecrecy secrecy = matches (&lists[KEYS], path) ? VMCTL_HIDDEN_IF_MARKED : VMCTL_SHOWN;

  if (encloses (&lists[DEPENDENCIES], known_as) || covers (&lists[FIXTURES], known_as))
    return secrecy;
  return matches (&lists[CREDENTIALS], known_as) || encloses (&lists[CREDENTIAL_FOLDERS], known_as)
             ? secrecy | VMCTL_HIDDEN_CREDENTIAL
             : secrecy | VMCTL_HIDDEN_IF_KEY;
}

/* Whether @lifts takes back what @list says of @path, which that covers. Naming a folder in @lifts
 * doesn't undo naming a file in it in @list. */
static gboolean
is_lifted (List *list, List *lifts, const char *path)
{
  return matches (lifts, path) || (!matches (list, path) && covers (lifts, path));
}

static VmctlSecrecy
find_secrecy (List *lists, const char *path, gboolean is_folder, gboolean *is_mixed)
{
  const char *slash = strchr (path, '/');

  *is_mixed = FALSE;
  /* Guests wrote all that is in the memory, so it has no secret of the user's. */
  if (slash == NULL || vmctl_is_in_memory (path))
    return VMCTL_SHOWN;
  if (is_folder && lists[HIDE].all->len == 0)
    return VMCTL_SHOWN;

  g_autofree char *folded = vmctl_fold_path (slash + 1);

  if (covers (&lists[NEVER_UNHIDE], folded))
    return VMCTL_HIDDEN;
  if (covers (&lists[HIDE], folded))
    return is_lifted (&lists[HIDE], &lists[UNHIDE], folded) ? VMCTL_SHOWN : VMCTL_HIDDEN;
  if (is_folder || covers (&lists[UNHIDE], folded) || covers (&lists[NOT_SECRETS], folded))
    return VMCTL_SHOWN;
  *is_mixed = matches (&lists[MIXED], folded) && !encloses (&lists[DEPENDENCIES], folded)
              && !covers (&lists[FIXTURES], folded);
  return classify (lists, folded, vmctl_path_within (path, VMCTL_AREA_REPOSITORY));
}

VmctlSecrecy
vmctl_rules_secrecy (VmctlRules *rules, const char *path, gboolean is_folder)
{
  if (is_folder)
    return find_secrecy (rules->lists, path, TRUE, &(gboolean){ FALSE });
  if (!g_str_equal (rules->file->str, path))
    rules->file_secrecy = find_secrecy (rules->lists, g_string_assign (rules->file, path)->str,
                                        FALSE, &rules->is_file_mixed);
  return rules->file_secrecy;
}

gboolean
vmctl_rules_is_mixed (VmctlRules *rules, const char *path)
{
  vmctl_rules_secrecy (rules, path, FALSE);
  return rules->is_file_mixed;
}

gboolean
vmctl_rules_is_dependency (VmctlRules *rules, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path + strcspn (path, "/"));

  return *folded != '\0' && encloses (&rules->lists[DEPENDENCIES], folded + 1);
}

gboolean
vmctl_rules_is_held (VmctlRules *rules, const char *folded)
{
  const char *slash = strchr (folded, '/');

  return slash != NULL && covers (&rules->lists[HOLD], slash + 1);
}

gboolean
vmctl_rules_is_unheld (VmctlRules *rules, const char *folded)
{
  const char *slash = strchr (folded, '/');

  return slash != NULL && is_lifted (&rules->lists[HOLD], &rules->lists[UNHOLD], slash + 1)
         && !covers (&rules->lists[NEVER_UNHOLD], slash + 1);
}

gboolean
vmctl_rules_git_writable (VmctlRules *rules, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);

  return matches (&rules->lists[GIT_WRITABLE], folded)
         && !covers (&rules->lists[GIT_PROTECTED], folded);
}

gboolean
vmctl_rules_git_obeyed (VmctlRules *rules, const char *folded)
{
  return covers (&rules->lists[GIT_OBEYED], folded);
}

gboolean
vmctl_rules_git_inert (VmctlRules *rules, const char *path)
{
  return matches (&rules->lists[GIT_INERT], path);
}
