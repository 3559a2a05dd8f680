/* Examines a folder "vendor" that Go, Composer, Cargo or Bundler fills. One that has the records of
 * none of them holds the project's own files. */
#include "project/judging/installs.h"

#include "base/files.h"
#include "base/program.h"
#include "project/judging/document.h"
#include "project/judging/surroundings.h"

#define GO_RECORD "/modules.txt"
#define COMPOSER_RECORD "/composer/installed.json"
#define CARGO_RECORD "/.cargo-checksum.json"

/* Where the first @count names after the slash at @start end. */
static gsize
skip_names (const char *path, gsize start, int count)
{
  for (; count > 0 && path[start] == '/'; count--)
    start += 1 + strcspn (path + start + 1, "/");
  return start;
}

/* For a manager that writes @record after the files that it stands for. */
static VmctlStanding
compare_times (const VmctlInstalled *file, const VmctlEntry *record)
{
  return record != NULL && vmctl_installs_time (file->delta->entry) <= vmctl_installs_time (record)
             ? VMCTL_STANDING_INSTALLED
         : file->package != NULL ? VMCTL_STANDING_EDITED
                                 : vmctl_installs_stray (file);
}

/* `go mod vendor` writes everything anew, and then a line "# MODULE VERSION" for each module. */
static void
examine_go (VmctlInstalls *installs, VmctlInstalled *file, gsize top)
{
  VmctlInstallRoot *root = file->root;
  g_autofree char *module = g_strdup (file->path + top + 1);

  if (!root->is_loaded)
    {
      g_autofree char *path = g_strconcat (root->path, GO_RECORD, NULL);
      g_autofree char *text = vmctl_around_read_left (installs->worker, path);
      g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

      root->is_loaded = TRUE;
      root->record = vmctl_around_find_written (installs->worker, path);
      for (GStrv line = lines; *line != NULL; line++)
        if (g_str_has_prefix (*line, "# "))
          g_hash_table_insert (root->listed, g_strndup (*line + 2, strcspn (*line + 2, " ")), NULL);
    }
  while (file->package == NULL && vmctl_path_go_up (module))
    if (g_hash_table_contains (root->listed, module))
      file->package = g_strdup (module);
  file->standing =
      file->package != NULL || file->delta->after->mode == 0 || file->delta->entry == root->record
          ? compare_times (file, root->record)
          : vmctl_installs_stray (file);
}

static void
examine_composer (VmctlInstalls *installs, VmctlInstalled *file, gsize top)
{
  VmctlInstallRoot *root = file->root;
  const char *inside = file->path + top;
  gsize end = skip_names (file->path, top, 2);

  if (!root->is_loaded)
    {
      g_autofree char *path = g_strconcat (root->path, COMPOSER_RECORD, NULL);

      root->is_loaded = TRUE;
      vmctl_installs_add_record (installs, root, path);
    }
  if (file->path[end] == '/' || S_ISLNK (file->delta->after->mode))
    {
      gboolean is_placed = vmctl_installs_find_written (installs, file->path, end, "") != NULL;

      file->package = g_strndup (inside + 1, end - top - 1);
      file->standing = !is_placed                      ? VMCTL_STANDING_EDITED
                       : file->delta->after->mode == 0 ? VMCTL_STANDING_INSTALLED
                       : g_hash_table_contains (root->listed, file->package)
                               || g_str_has_prefix (inside, "/bin/")
                           ? compare_times (file, root->record)
                           : vmctl_installs_stray (file);
      return;
    }

  /* The loader follows the record, and `composer dump-autoload` writes its maps alone. */
  const VmctlEntry *loader =
      vmctl_installs_find_written (installs, file->path, top, "/composer/LICENSE");
  gboolean is_map =
      g_str_has_prefix (inside, "/composer/autoload_") && !g_str_has_suffix (inside, "_real.php");
  gboolean is_composers = g_str_has_prefix (inside, "/composer/")
                          || g_str_has_prefix (inside, "/bin/")
                          || g_str_equal (inside, "/autoload.php");

  file->standing =
      is_map
              || (is_composers && root->record != NULL
                  && (loader == NULL || g_str_has_prefix (inside, "/bin/")
                      || vmctl_installs_time (file->delta->entry) <= MAX (
                             vmctl_installs_time (loader), vmctl_installs_time (root->record))))
          ? VMCTL_STANDING_GENERATED
          : vmctl_installs_stray (file);
}

/* Each crate has a record, which is written after its files. Cargo checks their digests itself. */
static void
examine_cargo (VmctlInstalls *installs, VmctlInstalled *file, gsize top)
{
  gsize end = skip_names (file->path, top, 1);
  gboolean is_placed =
      vmctl_installs_find_written (installs, file->path, end, "/Cargo.toml") != NULL;

  file->package = g_strndup (file->path + top + 1, end - top - 1);
  file->standing = compare_times (
      file,
      is_placed ? vmctl_installs_find_written (installs, file->path, end, CARGO_RECORD) : NULL);
}

/* Below vendor/bundle/ruby/VERSION, a gem's specification is written after its files. */
static void
examine_gems (VmctlInstalls *installs, VmctlInstalled *file, gsize top)
{
  gsize home = skip_names (file->path, top, 3);
  const char *inside = file->path + home;

  if (g_str_has_prefix (inside, "/gems/"))
    {
      const char *name = inside + strlen ("/gems/");

      file->package = g_strndup (name, strcspn (name, "/"));

      g_autofree char *record = g_strconcat ("/specifications/", file->package, ".gemspec", NULL);

      file->standing =
          compare_times (file, vmctl_installs_find_written (installs, file->path, home, record));
    }
  else
    file->standing = file->delta->before->mode == 0 || file->delta->after->mode == 0
                             || vmctl_installs_find_written (installs, file->path,
                                                             skip_names (file->path, home, 1), "")
                                    != NULL
                             || g_str_has_prefix (inside, "/bin/")
                         ? VMCTL_STANDING_GENERATED
                         : VMCTL_STANDING_EDITED;
}

gboolean
vmctl_installs_examine_vendor (VmctlInstalls *installs, VmctlInstalled *file)
{
  const char *path = file->path;
  gsize top = vmctl_installs_find_folder (path, "vendor");
  void (*examine) (VmctlInstalls *, VmctlInstalled *, gsize) = NULL;
  const char *manager = NULL;

  if (top == 0)
    return FALSE;
  if (g_str_has_prefix (path + top, "/bundle/ruby/"))
    {
      examine = examine_gems;
      manager = "Ruby";
    }
  else if (vmctl_installs_has (installs, path, top, GO_RECORD))
    {
      examine = examine_go;
      manager = "Go";
    }
  else if (vmctl_installs_has (installs, path, top, COMPOSER_RECORD))
    {
      examine = examine_composer;
      manager = "PHP";
    }
  else if (vmctl_installs_has (installs, path, skip_names (path, top, 1), CARGO_RECORD))
    {
      examine = examine_cargo;
      manager = "Rust";
    }
  else
    return FALSE;
  file->root = vmctl_installs_get_root (installs, path, top, manager);
  examine (installs, file, top);
  return TRUE;
}
