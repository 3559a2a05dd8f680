/* Looks for mixed files with tokens near a project's top, where a guest may have written. */
#include "project/mixed/nearby.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/layout.h"
#include "project/mixed/outline.h"
#include "project/rules.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

/* A start must not take longer for a huge project. */
#define MAX_DEPTH 2
#define MAX_FOLDERS 100
#define MAX_NAMES 1000
#define MAX_FILES 32
#define MAX_SIZE 65536
#define MAX_DESCRIBED 3
#define MAX_DESCRIBED_NAME 80

typedef struct
{
  const VmctlShare *share;
  VmctlRules *rules;
  GPtrArray *folders; /* Those that are still to be listed, and the others. */
  GPtrArray *files;
  guint names;
  guint reads;
} Search;

static void
free_file (gpointer data)
{
  VmctlNearbyFile *file = data;

  vmctl_cleaned_free (file->cleaned);
  g_free (file->path);
  g_free (file);
}

static void
read_file (Search *search, int dir, const char *name, const char *path)
{
  if (!vmctl_rules_is_mixed (search->rules, path)
      || (vmctl_rules_secrecy (search->rules, path, FALSE) & VMCTL_HIDDEN_BY_NAME))
    return;

  vmctl_autofd int fd = openat (dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0 || !S_ISREG (status.st_mode) || status.st_size > MAX_SIZE
      || search->reads++ >= MAX_FILES)
    return;

  g_autofree char *data = g_malloc (MAX_SIZE);
  ssize_t size = read (fd, data, MAX_SIZE);
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, (gsize) MAX (size, 0));
  g_autoptr (VmctlCleaned) cleaned = vmctl_tokens_clean (bytes);

  if (cleaned != NULL && cleaned->tokens->len > 0)
    g_ptr_array_add (search->files,
                     g_memdup2 (&(VmctlNearbyFile){ g_strdup (strchr (path, '/') + 1),
                                                    g_steal_pointer (&cleaned) },
                                sizeof (VmctlNearbyFile)));
}

static gboolean
is_worth_listing (const Search *search, const char *path)
{
  g_autofree char *inner = vmctl_path (path, "x");
  guint depth = 0;

  for (const char *c = path; *c != '\0'; c++)
    depth += *c == '/';
  return depth <= MAX_DEPTH && !g_str_has_suffix (path, "/.git") && !g_str_has_suffix (path, "/.")
         && !g_str_has_suffix (path, "/..") && !vmctl_rules_is_dependency (search->rules, inner)
         && !g_strv_contains ((const char *const *) search->share->mount_points,
                              strchr (path, '/') + 1);
}

static void
search_folder (Search *search, const char *folder)
{
  g_autofree char *host =
      g_strconcat (search->share->project, folder + strcspn (folder, "/"), NULL);
  vmctl_autofd int place = vmctl_open_real_dir (host);
  int fd = openat (place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *dir = fd >= 0 ? fdopendir (fd) : NULL;
  const struct dirent *entry = NULL;

  if (dir == NULL)
    return;
  /* These are asked for by name, since a registry must work however full the folder is. */
  for (const char *const *name = vmctl_nearby_registry_files; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);

      read_file (search, fd, *name, path);
    }
  while (search->names++ < MAX_NAMES && (entry = readdir (dir)) != NULL)
    {
      g_autofree char *path = vmctl_path (folder, entry->d_name);

      if (entry->d_type != DT_DIR && !g_strv_contains (vmctl_nearby_registry_files, entry->d_name))
        read_file (search, fd, entry->d_name, path);
      if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
          && is_worth_listing (search, path))
        g_ptr_array_add (search->folders, g_steal_pointer (&path));
    }
  closedir (dir);
}

const char *const vmctl_nearby_registry_files[] = { ".npmrc", ".yarnrc", ".yarnrc.yml",
                                                    "bunfig.toml", NULL };

GPtrArray *
vmctl_nearby_list (const VmctlShare *share)
{
  g_autoptr (VmctlRules) rules = vmctl_rules_new (share);
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  Search search = { share, rules, folders, g_ptr_array_new_with_free_func (free_file) };

  if (share->project != NULL)
    g_ptr_array_add (folders, g_strdup (VMCTL_AREA_PROJECT));
  for (guint i = 0; i < MIN (folders->len, MAX_FOLDERS); i++)
    search_folder (&search, folders->pdata[i]);
  return search.files;
}

char *
vmctl_nearby_describe (const VmctlNearbyFile *file)
{
  const GArray *tokens = file->cleaned->tokens;
  g_autoptr (VmctlOutline) outline = vmctl_outline_new (file->cleaned->text);
  GString *text = g_string_append (g_string_new (file->path), " (");

  for (guint i = 0; i < MIN (tokens->len, MAX_DESCRIBED); i++)
    {
      const VmctlPart *part = vmctl_outline_at (outline, g_array_index (tokens, VmctlToken, i).at);
      gboolean has_name =
          !outline->is_xml && *part->name != '\0' && strlen (part->name) <= MAX_DESCRIBED_NAME;

      g_string_append_printf (text, "%s%s", i > 0 ? ", " : "",
                              part->is_comment ? "a comment"
                              : has_name       ? part->name
                                               : "a value");
    }
  if (tokens->len > MAX_DESCRIBED)
    g_string_append_printf (text, " and %u more", tokens->len - MAX_DESCRIBED);
  return g_string_free (g_string_append_c (text, ')'), FALSE);
}
