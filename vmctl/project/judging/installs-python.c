/* Examines virtual environments and site-packages. Each package has a RECORD there, with the digest
 * of each of its files. */
#include "project/judging/installs.h"

#include "base/glob.h"
#include "base/program.h"
#include "project/judging/surroundings.h"
#include "project/layout.h"

#define RECORD ".dist-info/RECORD"
#define SETTINGS "/pyvenv.cfg"
/* The scripts that activate an environment are all written at once. */
#define SCRIPTS_MICROSECONDS G_USEC_PER_SEC

/* What venv, virtualenv and uv write, from the environment's top. */
static const char *const scaffolding[] = { SETTINGS,
                                           "/.gitignore",
                                           "/CACHEDIR.TAG",
                                           "/.lock",
                                           "/lib64",
                                           "/bin/[Aa]ctivate*",
                                           "/bin/deactivate*",
                                           "/bin/pydoc.bat",
                                           "/lib*/*/site-packages/_virtualenv.p*",
                                           "/lib*/*/site-packages/*.virtualenv",
                                           NULL };

/* Lists each file in the @text of the RECORD at @path as "DIGEST,TIME,PACKAGE". The time is the
 * record's, or 0 if its package is gone. */
static void
add_record (VmctlInstallRoot *root, const char *path, const char *text, gint64 time)
{
  g_autofree char *folder = g_strconcat ("/", path, NULL);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  vmctl_path_go_up (folder);

  g_autofree char *package = g_path_get_basename (folder);

  package[strcspn (package, "-")] = '\0';
  vmctl_path_go_up (folder);
  for (GStrv line = lines; *line != NULL; line++)
    {
      char *size = strrchr (*line, ',');
      char *digest = size != NULL ? memrchr (*line, ',', (gsize) (size - *line)) : NULL;

      if (digest == NULL || digest == *line)
        continue;
      *size = *digest = digest[-(**line == '"')] = '\0';
      digest++;

      g_autofree char *file = g_canonicalize_filename (*line + (**line == '"'), folder);

      g_hash_table_insert (
          root->listed, g_strdup (file + 1),
          g_strdup_printf ("%s,%" G_GINT64_FORMAT ",%s",
                           g_str_has_prefix (digest, "sha256=") ? strchr (digest, '=') + 1 : "",
                           time, package));
    }
}

/* Reads the records of the packages that the guest removed, and then of those that it installed. A
 * record that was written without its package's metadata is itself an edit. */
static void
load (VmctlInstalls *installs, VmctlInstallRoot *root)
{
  g_autofree char *prefix = g_strconcat (root->path, "/", NULL);
  g_autoptr (GPtrArray) entries = vmctl_installs_list_entries (installs, prefix);

  root->is_loaded = TRUE;
  for (int is_left = FALSE; is_left <= TRUE; is_left++)
    VMCTL_FOREACH (const VmctlEntry, entry, entries)
      {
        const char *path = entry->path + strlen (VMCTL_AREA_PROJECT "/");

        if (!g_str_has_suffix (path, RECORD)
            || vmctl_installs_find_written (installs, path, strlen (path) - strlen ("RECORD"),
                                            "METADATA")
                   == NULL)
          continue;

        g_autofree char *text = is_left ? vmctl_around_read_left (installs->worker, path)
                                        : vmctl_around_read_found (installs->worker, path);

        add_record (root, path, text, is_left ? vmctl_installs_time (entry) : 0);
      }
}

/* Where the folder of the environment that holds @path ends, or else that of site-packages; or 0.
 */
static gsize
find_top (VmctlInstalls *installs, const char *path)
{
  gsize packages = MAX (vmctl_installs_find_folder (path, "site-packages"),
                        vmctl_installs_find_folder (path, "dist-packages"));

  for (const char *slash = path; (slash = strchr (slash + 1, '/')) != NULL;)
    if (vmctl_installs_has (installs, path, (gsize) (slash - path), SETTINGS))
      {
        const VmctlEntry *settings =
            vmctl_installs_find_written (installs, path, (gsize) (slash - path), SETTINGS);

        /* An environment may have been made in a folder that has other files. */
        return packages > 0 || strchr (slash + 1, '/') == NULL || settings == NULL
                       || vmctl_installs_find_written (installs, path, (gsize) (slash - path), "")
                              != NULL
                   ? (gsize) (slash - path)
                   : 0;
      }
  return packages;
}

/* The link by which an environment names the Python that made it. */
static gboolean
is_interpreter (VmctlInstalls *installs, const VmctlInstalled *file, const char *inside)
{
  const VmctlEntry *entry = file->delta->entry;
  VmctlWorker *worker = installs->worker;
  g_autoptr (GBytes) bytes =
      S_ISLNK (file->delta->after->mode) && g_str_has_prefix (inside, "/bin/")
          ? vmctl_worker_read_bytes (
              vmctl_journal_find (worker->journal, entry->path) == entry ? worker : worker->held,
              entry, file->delta->after, PATH_MAX)
          : NULL;
  const char *target = bytes != NULL ? g_bytes_get_data (bytes, NULL) : NULL;

  return target != NULL && vmctl_glob_match ("py[tp]*", target, FALSE)
         && (strchr (target, '/') == NULL
             || (vmctl_glob_match ("/**/bin/*", target, FALSE) && *target == '/'
                 && strstr (target, "/tmp/") == NULL));
}

static gboolean
is_scaffolding (VmctlInstalls *installs, VmctlInstalled *file, const char *inside)
{
  gsize top = (gsize) (inside - file->path);
  const VmctlEntry *sibling = vmctl_installs_find_written (
      installs, file->path, top,
      g_str_has_suffix (inside, ".csh") ? "/bin/activate.fish" : "/bin/activate.csh");

  /* Without the others, one of these was not written by the tool that makes environments. */
  if (sibling == NULL || vmctl_installs_find_written (installs, file->path, top, SETTINGS) == NULL)
    return FALSE;
  for (const char *const *name = scaffolding; *name != NULL; name++)
    if (vmctl_glob_match (*name, inside, FALSE))
      return g_str_equal (inside, "/.lock")
             || vmctl_installs_time (file->delta->entry)
                    <= vmctl_installs_time (sibling) + SCRIPTS_MICROSECONDS;
  file->is_interpreter = is_interpreter (installs, file, inside);
  return file->is_interpreter;
}

/* Python compiles a module again if its cache is stale, unless the cache says not to check. */
static gboolean
is_cache (const char *path)
{
  return g_str_has_suffix (path, ".pyc") && strstr (path, "/__pycache__/") != NULL;
}

static char *
guess_package (const char *inside)
{
  const char *folder = strstr (inside, "-packages/");
  const char *name = folder != NULL ? strchr (folder, '/') + 1 : NULL;

  return name != NULL && !g_str_has_prefix (name, "__pycache__/")
             ? g_strndup (name, strcspn (name, "/-."))
             : NULL;
}

gboolean
vmctl_installs_examine_python (VmctlInstalls *installs, VmctlInstalled *file)
{
  gsize modules = vmctl_installs_find_folder (file->path, "node_modules");
  g_autofree char *outside = modules > 0 ? g_strndup (file->path, modules) : NULL;
  gsize top = find_top (installs, outside != NULL ? outside : file->path);

  if (top == 0)
    return FALSE;
  file->root = vmctl_installs_get_root (installs, file->path, top, "Python");
  if (!file->root->is_loaded)
    load (installs, file->root);

  const char *listed = g_hash_table_lookup (file->root->listed, file->path);
  g_auto (GStrv) fields = listed != NULL ? g_strsplit (listed, ",", 3) : NULL;
  const VmctlEntry *settings = vmctl_installs_find_written (installs, file->path, top, SETTINGS);
  const VmctlState *after = file->delta->after;

  file->package = fields != NULL ? g_strdup (fields[2]) : guess_package (file->path);
  if (is_cache (file->path) || (after->mode == 0 && (fields != NULL || settings != NULL)))
    file->standing = VMCTL_STANDING_INSTALLED;
  /* The record is written last, so only a later file needs its digest checked. */
  else if (fields != NULL)
    file->standing =
        vmctl_installs_time (file->delta->entry) <= g_ascii_strtoll (fields[1], NULL, 10)
                || vmctl_installs_has_digest (installs, file, fields[0])
            ? VMCTL_STANDING_INSTALLED
            : VMCTL_STANDING_EDITED;
  else
    file->standing = is_scaffolding (installs, file, file->path + top)
                             || g_str_equal (file->path + top, "/.lock")
                         ? VMCTL_STANDING_GENERATED
                         : vmctl_installs_stray (file);
  return TRUE;
}
