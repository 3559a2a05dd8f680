/* Reads the user's own git configuration, and writes the guest's. */
#include "session/user-git.h"

#include "base/files.h"
#include "base/program.h"
#include "ipc/wire.h"
#include "net/compose.h"
#include "project/folder.h"
#include "project/rules.h"

#include <glib-unix.h>
#include <pwd.h>

#define MAX_LIST_SIZE (1 << 20)
#define MAX_LINKS 40

/* One setting, as `git config --list` gives it. */
typedef struct
{
  const char *scope;
  const char *origin;
  const char *key;
  const char *value;
} Entry;

/* The global ignores, or the global attributes. */
typedef struct
{
  const char *key;
  const char *name;  /* Of the file that git reads by default, in its configuration folder. */
  const char *given; /* NULL if the key is not set. */
} List;

typedef struct
{
  const char *project;
  GStrv allowed;
  GString *config; /* The guest's. */
  List lists[2];
  const char *hooks_path;
  gboolean has_lfs;
  gboolean skips_smudge;
  gboolean follows_projects_include; /* From here on, a guest may have chosen the files. */
} Reading;

/* Git is asked in the project, since an includeIf may give some folders other settings. What it has
 * printed counts even if it then fails, since the repository's own settings come last. */
static GBytes *
list_settings (const char *project)
{
  g_autoptr (GSubprocess) git = g_subprocess_newv (
      VMCTL_ARGV ("git", "-C", project != NULL ? project : "/", "config", "--list", "--includes",
                  "--null", "--show-scope", "--show-origin"),
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
  GBytes *output = NULL;

  return git != NULL && g_subprocess_communicate (git, NULL, NULL, &output, NULL, NULL)
             ? output
             : g_bytes_new (NULL, 0);
}

static void
append_quoted (GString *config, const char *text, gsize length)
{
  g_string_append_c (config, '"');
  for (gsize i = 0; i < length; i++)
    {
      if (strchr ("\"\\\n", text[i]) != NULL)
        g_string_append_c (config, '\\');
      g_string_append_c (config, text[i] == '\n' ? 'n' : text[i]);
    }
  g_string_append_c (config, '"');
}

static void
set (GString *config, const char *key, const char *value)
{
  const char *first = strchr (key, '.');
  const char *last = strrchr (key, '.');

  g_string_append_printf (config, "\n[%.*s%s", (int) (first - key), key, first < last ? " " : "");
  if (first < last)
    append_quoted (config, first + 1, (gsize) (last - first - 1));
  g_string_append_printf (config, "]\n\t%s = ", last + 1);
  append_quoted (config, value, strlen (value));
  g_string_append_c (config, '\n');
}

static gboolean
is_allowed (GStrv allowed, const Entry *entry)
{
  for (; *allowed != NULL; allowed++)
    {
      const char *value = strchr (*allowed, '=');
      g_autofree char *key = g_ascii_strdown (*allowed, value != NULL ? value - *allowed : -1);

      if (g_pattern_match_simple (key, entry->key)
          && (value == NULL || g_str_equal (value + 1, entry->value)))
        return TRUE;
    }
  return FALSE;
}

/* Whether @path, or any link on its way, leads into the project. */
static gboolean
passes_through (const char *project, const char *path)
{
  g_autoptr (GString) step = g_string_new (path);

  for (int links = 0; links < MAX_LINKS && !vmctl_folder_holds (project, step->str); links++)
    {
      g_autofree char *target = g_file_read_link (step->str, NULL);
      g_autofree char *folder = g_path_get_dirname (step->str);
      g_autofree char *real = realpath (folder, NULL);

      if (target == NULL || real == NULL)
        return FALSE;

      g_autofree char *next = g_canonicalize_filename (target, real);

      g_string_assign (step, next);
    }
  return TRUE;
}

/* A file of the user's global configuration may lie in the project, as dotfiles do. */
static gboolean
may_be_guests (const Reading *reading, const Entry *entry)
{
  if (reading->project == NULL || !g_str_has_prefix (entry->origin, "file:"))
    return FALSE;

  const char *origin = entry->origin + strlen ("file:");
  g_autofree char *path = vmctl_path (g_path_is_absolute (origin) ? "/" : reading->project, origin);

  return reading->follows_projects_include || passes_through (reading->project, path);
}

static void
take_entry (Reading *reading, const Entry *entry)
{
  /* These two only decide what the guest is given of vmctl's own, and what the user is told. */
  reading->has_lfs |= g_str_equal (entry->key, "filter.lfs.clean");
  if (g_str_equal (entry->key, "core.hookspath"))
    reading->hooks_path = entry->value;

  /* The guest reads the repository's own configuration through the view. */
  if (!g_strv_contains (VMCTL_ARGV ("system", "global", "command"), entry->scope))
    return;
  if (is_allowed (reading->allowed, entry))
    set (reading->config, entry->key, entry->value);
  if (g_str_equal (entry->key, "filter.lfs.smudge"))
    reading->skips_smudge = strstr (entry->value, " --skip") != NULL;
  if (g_str_has_prefix (entry->key, "include"))
    reading->follows_projects_include |= may_be_guests (reading, entry);
  for (gsize i = 0; i < G_N_ELEMENTS (reading->lists); i++)
    if (g_str_equal (entry->key, reading->lists[i].key) && !may_be_guests (reading, entry))
      reading->lists[i].given = entry->value;
}

/* The entries point into @text, which is changed. */
static void
take_entries (Reading *reading, char *text, gsize size)
{
  char *fields[3];
  gsize count = 0;

  for (char *end = NULL; size > 0 && (end = memchr (text, '\0', size)) != NULL; text = end + 1)
    {
      size -= (gsize) (end + 1 - text);
      fields[count++] = text;
      if (count < G_N_ELEMENTS (fields))
        continue;

      char *value = fields[2];
      const char *key = strsep (&value, "\n");

      take_entry (reading, &(Entry){ fields[0], fields[1], key, value != NULL ? value : "true" });
      count = 0;
    }
}

/* Expands "~/" and "~USER/", as git does. */
static char *
expand_home (const char *path)
{
  if (*path != '~')
    return g_strdup (path);

  gsize length = strcspn (path, "/");
  g_autofree char *user = g_strndup (path + 1, length - 1);
  g_autofree struct passwd *account = *user != '\0' ? g_unix_get_passwd_entry (user, NULL) : NULL;

  return vmctl_path (account != NULL ? account->pw_dir : g_get_home_dir (), path + length);
}

static void
pass_on_list (Reading *reading, const List *list, VmctlNetwork *network)
{
  g_autofree char *path = list->given != NULL
                              ? expand_home (list->given)
                              : vmctl_path (g_get_user_config_dir (), "git", list->name);

  /* Git looks for such a file in each checkout. */
  if (!g_path_is_absolute (path))
    {
      set (reading->config, list->key, path);
      return;
    }

  g_autofree char *real = realpath (path, NULL);

  if (real == NULL || !g_file_test (real, G_FILE_TEST_IS_REGULAR))
    return;
  /* The view decides what the guest reads in the project, and no link there is followed out. */
  if (reading->project != NULL && passes_through (reading->project, path))
    {
      if (vmctl_path_within (real, reading->project))
        set (reading->config, list->key, real);
      return;
    }

  g_autoptr (GString) text = vmctl_read_file (real, MAX_LIST_SIZE, NULL);
  g_autofree char *place = vmctl_path ("~/.config/git", list->name);
  g_autofree char *copy = vmctl_path (VMCTL_GUEST_HOME, place + 1);

  if (text == NULL)
    return;
  vmctl_network_add_file (network, copy, text->str, FALSE);
  set (reading->config, list->key, place);
}

/* The filter is named even to a guest that lacks git-lfs, whose git would otherwise record raw
 * files in place of pointers. A user without LFS has only pointers, and checkouts that never fail
 * for want of a download. */
static void
pass_on_lfs (Reading *reading)
{
  if (!reading->has_lfs)
    {
      set (reading->config, "lfs.skipDownloadErrors", "true");
      return;
    }
  set (reading->config, "filter.lfs.required", "true");
  set (reading->config, "filter.lfs.clean", "git-lfs clean -- %f");
  set (reading->config, "filter.lfs.smudge",
       reading->skips_smudge ? "git-lfs smudge --skip -- %f" : "git-lfs smudge -- %f");
  set (reading->config, "filter.lfs.process",
       reading->skips_smudge ? "git-lfs filter-process --skip" : "git-lfs filter-process");
}

char *
vmctl_user_git_pass_on (const char *project, GStrv allowed, VmctlNetwork *network)
{
  g_autoptr (GString) config = g_string_new (NULL);
  Reading reading = {
    .project = project,
    .allowed = allowed,
    .config = config,
    .lists = { { "core.excludesfile", "ignore" }, { "core.attributesfile", "attributes" } },
  };
  gsize size = 0;
  g_autofree char *text = g_bytes_unref_to_data (list_settings (project), &size);

  take_entries (&reading, text, size);
  for (gsize i = 0; i < G_N_ELEMENTS (reading.lists); i++)
    pass_on_list (&reading, &reading.lists[i], network);
  if (project != NULL)
    pass_on_lfs (&reading);
  if (config->len > 0)
    vmctl_network_add_file (network, VMCTL_GUEST_HOME "/.gitconfig", config->str, TRUE);
  return reading.hooks_path != NULL ? expand_home (reading.hooks_path) : NULL;
}
