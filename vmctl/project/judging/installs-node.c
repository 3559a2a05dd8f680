/* Examines node_modules. No manager keeps a digest of each file there, but each writes a record as
 * its last step. So a file is the manager's if its package was put in place, and the file was last
 * changed before the record that followed. */
#include "project/judging/installs.h"

#include "base/files.h"
#include "base/program.h"
#include "project/journal/install-ends.h"
#include "project/judging/document.h"
#include "project/judging/surroundings.h"

#define FOLDER "node_modules"

/* From the folder that holds node_modules. The first is npm's. */
static const char *const records[] = { FOLDER "/.package-lock.json",
                                       FOLDER "/.modules.yaml",
                                       FOLDER "/.pnpm/lock.yaml",
                                       FOLDER "/.yarn-integrity",
                                       FOLDER "/.yarn-state.yml",
                                       ".yarn/install-state.gz",
                                       NULL };
/* These hold a folder for each version, with a node_modules in it. */
static const char *const stores[] = { ".pnpm", ".store", ".bun", ".deno", NULL };
static const char *const caches[] = { ".cache",  ".vite",  ".vite-temp", ".vitest",  ".tmp",
                                      ".prisma", ".astro", ".nitro",     ".ignored", NULL };

static void
add_npms_record (VmctlInstalls *installs, VmctlInstallRoot *root, const char *path)
{
  g_autofree char *text = vmctl_around_read_left (installs->worker, path);
  g_autoptr (JsonNode) record = vmctl_document_read_json (text);
  int above = (int) (strlen (path) - strlen (records[0]));
  const char *key = NULL;
  JsonNode *package = NULL;

  root->record = vmctl_around_find_written (installs->worker, path);
  root->is_exact = TRUE;
  VMCTL_FOREACH_MEMBER (key, package, vmctl_node_member (record, "packages"))
    g_hash_table_insert (root->listed, g_strdup_printf ("%.*s%s", above, path, key), NULL);
}

static int
earliest_first (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

/* Reads what the guest wrote of the records of @root, whose path ends in node_modules. */
static void
load (VmctlInstalls *installs, VmctlInstallRoot *root)
{
  int above = (int) (strlen (root->path) - strlen (FOLDER));

  root->is_loaded = TRUE;
  for (const char *const *name = records; *name != NULL; name++)
    {
      g_autofree char *path = g_strdup_printf ("%.*s%s", above, root->path, *name);
      g_autoptr (GPtrArray) marks = vmctl_installs_list_entries (installs, path);

      if (name > records)
        vmctl_installs_add_record (installs, root, path);
      else if (vmctl_installs_time (vmctl_around_find_written (installs->worker, path)) != 0)
        add_npms_record (installs, root, path);
      VMCTL_FOREACH (const VmctlEntry, mark, marks)
        if (vmctl_install_end_parse (mark->path) != 0)
          g_array_append_vals (root->ends, &(gint64){ vmctl_install_end_parse (mark->path) }, 1);
    }
  g_array_sort (root->ends, earliest_first);

  /* Bun keeps no record but the project's lockfile, which it may leave as it is. */
  g_autofree char *lockfile = g_strdup_printf ("%.*sbun.lock", above, root->path);
  g_autofree char *text =
      root->record == NULL ? vmctl_around_read_left (installs->worker, lockfile) : NULL;
  g_autoptr (JsonNode) lock = text != NULL ? vmctl_document_read_yaml (text) : NULL;
  const char *key = NULL;
  JsonNode *package = NULL;

  VMCTL_FOREACH_MEMBER (key, package, vmctl_node_member (lock, "packages"))
    g_hash_table_insert (root->listed, g_strdup (key + (*key == '@')), NULL);
}

/* The root whose records cover @own. For a member of a workspace, that is the workspace's. */
static const VmctlInstallRoot *
find_records (VmctlInstalls *installs, VmctlInstallRoot *own)
{
  g_autofree char *folder = g_strdup (own->path);

  for (gboolean is_below_top = TRUE; is_below_top;)
    {
      is_below_top = vmctl_path_go_up (folder);

      g_autofree char *path = is_below_top ? vmctl_path (folder, FOLDER) : g_strdup (FOLDER);
      VmctlInstallRoot *root = vmctl_installs_get_root (installs, path, strlen (path), "npm");

      if (!root->is_loaded)
        load (installs, root);
      if (root->record != NULL || g_hash_table_size (root->listed) > 0)
        return root;
    }
  return own;
}

/* Where the name at the start of @text ends. It may have a scope. */
static gsize
name_length (const char *text)
{
  gsize length = strcspn (text, "/");

  return *text == '@' && text[length] == '/' ? length + 1 + strcspn (text + length + 1, "/")
                                             : length;
}

static gboolean
begins_with_one (const char *text, const char *const *names)
{
  g_autofree char *first = g_strndup (text, strcspn (text, "/"));

  return g_strv_contains (names, first);
}

static gboolean
is_late (const VmctlInstallRoot *root, const VmctlEntry *entry)
{
  return root->record != NULL ? vmctl_installs_time (entry) > vmctl_installs_time (root->record)
                              : g_hash_table_size (root->listed) == 0;
}

/* Whether the link at @file leads to a program that its package declares under that name. */
static gboolean
is_declared (VmctlInstalls *installs, const VmctlInstalled *file, const char *bin)
{
  g_autofree char *target = vmctl_around_read_left (installs->worker, file->path);
  const char *name = bin + strlen (".bin/");

  if (target == NULL || *target == '/')
    return FALSE;
  /* In a workspace, it may lead to a member or to the top's node_modules. */
  if (!g_str_has_prefix (target, "../") || target[strlen ("../")] == '.')
    return g_str_has_prefix (target, "../");

  const char *package = target + strlen ("../");
  const char *inside = package + name_length (package);
  g_autofree char *folder = g_strdup_printf ("%.*s%.*s", (int) (bin - file->path), file->path,
                                             (int) (inside - package), package);
  g_autofree char *path = vmctl_path (folder, "package.json");
  g_autofree char *text = vmctl_around_read_left (installs->worker, path);
  g_autoptr (JsonNode) manifest = vmctl_document_read_json (text);
  JsonNode *programs = vmctl_node_member (manifest, "bin");
  const char *program = vmctl_node_text (
      vmctl_node_text (programs) == NULL ? vmctl_node_member (programs, name) : programs);

  /* A package that is itself a link has no manifest at this path. */
  if (text == NULL)
    return vmctl_around_has (installs->worker, folder);
  if (program == NULL)
    return vmctl_node_member (vmctl_node_member (manifest, "directories"), "bin") != NULL;

  g_autofree char *declared = g_canonicalize_filename (program, "/");

  return g_str_equal (declared, inside);
}

static VmctlStanding
examine_program (VmctlInstalls *installs, const VmctlInstallRoot *root, const VmctlInstalled *file,
                 const char *bin)
{
  guint32 mode = file->delta->after->mode;

  /* pnpm writes scripts in place of links. */
  return mode == 0
                 || (!is_late (root, file->delta->entry)
                     && (S_ISLNK (mode) ? is_declared (installs, file, bin) : !root->is_exact))
             ? VMCTL_STANDING_INSTALLED
             : vmctl_installs_stray (file);
}

/* Whether an install ended after @placed, and @file was written after that. */
static gboolean
is_written_between (const VmctlInstallRoot *root, const VmctlInstalled *file, gint64 placed)
{
  const gint64 *ends = (const gint64 *) (gpointer) root->ends->data;
  guint low = 0;

  for (guint high = root->ends->len; low < high;)
    if (ends[low + (high - low) / 2] < placed)
      low += (high - low) / 2 + 1;
    else
      high = low + (high - low) / 2;
  /* The last end is the record's own, and other records may follow it. */
  return low + 1 < root->ends->len
         && MIN (vmctl_installs_time (file->delta->entry),
                 vmctl_time_to_microseconds (file->delta->after->mtime))
                > ends[low];
}

/* Whether the manifest of the package whose folder ends at @end has another version than before. */
static gboolean
has_new_version (VmctlInstalls *installs, const VmctlInstalled *file, gsize end)
{
  g_autofree char *path = g_strdup_printf ("%.*s/package.json", (int) end, file->path);

  if (!g_hash_table_contains (installs->texts, path))
    {
      g_autofree char *found = vmctl_around_read_found (installs->worker, path);
      g_autofree char *left = vmctl_around_read_left (installs->worker, path);
      g_autoptr (JsonNode) before = vmctl_document_read_json (found);
      g_autoptr (JsonNode) after = vmctl_document_read_json (left);
      const char *version = vmctl_node_get (after, "version");

      g_hash_table_insert (
          installs->texts, g_strdup (path),
          g_strcmp0 (vmctl_node_get (before, "version"), version) != 0 ? g_strdup (version) : NULL);
    }
  return g_hash_table_lookup (installs->texts, path) != NULL;
}

static gboolean
is_listed (const VmctlInstallRoot *root, const char *path, const char *name)
{
  g_autofree char *key =
      root->is_exact ? g_strndup (path, (gsize) (name - path) + name_length (name))
                     : g_strndup (name + (*name == '@'), name_length (name) - (*name == '@'));

  return g_hash_table_contains (root->listed, key);
}

/* In the path of @file, @name is that of its package, and @outer that of the outermost package. */
static VmctlStanding
examine_package (VmctlInstalls *installs, const VmctlInstallRoot *root, const VmctlInstalled *file,
                 const char *outer, const char *name)
{
  const VmctlEntry *entry = file->delta->entry;
  gsize end = (gsize) (name - file->path) + name_length (name);
  const VmctlEntry *folder = vmctl_installs_find_written (installs, file->path, end, "");
  const VmctlEntry *manifest =
      vmctl_installs_find_written (installs, file->path, end, "/package.json");
  /* Yarn 1 brings a package up to date within its folder. */
  const VmctlEntry *placing =
      manifest != NULL
              && (folder == NULL || (!root->is_exact && has_new_version (installs, file, end)))
          ? manifest
          : folder;

  if (folder == NULL
      && (manifest == NULL || root->is_exact || !has_new_version (installs, file, end)))
    return manifest != NULL && manifest->stored.after.mode == 0 && entry->stored.after.mode == 0
               ? VMCTL_STANDING_INSTALLED
               : VMCTL_STANDING_EDITED;
  if (entry->stored.after.mode == 0)
    return VMCTL_STANDING_INSTALLED;
  if (!is_listed (root, file->path, name)
      && !(is_listed (root, file->path, outer) && !is_late (root, placing)))
    return vmctl_installs_stray (file);
  /* In a copy of a whole node_modules, the record may come before the packages. */
  if (root->record != NULL && is_late (root, placing)
      && placing->first->offset > root->record->offset && placing->first->stored.before.mode == 0
      && root->record->first->stored.before.mode == 0)
    return VMCTL_STANDING_GENERATED;
  if (root->record == NULL)
    return VMCTL_STANDING_GENERATED;
  return is_late (root, entry) || is_written_between (root, file, vmctl_installs_time (placing))
             ? VMCTL_STANDING_EDITED
             : VMCTL_STANDING_INSTALLED;
}

gboolean
vmctl_installs_examine_node (VmctlInstalls *installs, VmctlInstalled *file)
{
  gsize top = vmctl_installs_find_folder (file->path, FOLDER);

  if (top == 0)
    return FALSE;
  file->root = vmctl_installs_get_root (installs, file->path, top, "npm");

  const VmctlInstallRoot *root = find_records (installs, file->root);
  const char *name = file->path + top + 1;
  const char *inner = begins_with_one (name, stores) ? strstr (name, "/" FOLDER "/") : NULL;
  const char *outer = name = inner != NULL ? inner + strlen ("/" FOLDER "/") : name;

  while (g_str_has_prefix (name + name_length (name), "/" FOLDER "/"))
    name += name_length (name) + strlen ("/" FOLDER "/");
  if (g_str_has_prefix (name, ".bin/"))
    file->standing = examine_program (installs, root, file, name);
  else if (*name == '.')
    file->standing = begins_with_one (name, caches) ? VMCTL_STANDING_GENERATED
                     : file->delta->after->mode == 0
                             || g_str_has_prefix (name, ".pnpm-workspace-state")
                             || (!is_late (root, file->delta->entry)
                                 && (name != outer || strchr (name, '/') == NULL
                                     || begins_with_one (name, stores)))
                         ? VMCTL_STANDING_INSTALLED
                         : vmctl_installs_stray (file);
  else
    {
      file->package = g_strndup (name, name_length (name));
      file->standing = examine_package (installs, root, file, outer, name);
    }
  return TRUE;
}
