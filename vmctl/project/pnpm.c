/* What pnpm needs beyond a mark. A guest may have written any of the files that are read here. */
#include "project/pnpm.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/glob.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"
#include "ipc/wire.h"

#include <fcntl.h>

/* A lock file lists the members before the packages, which make up most of it. */
#define MAX_READ (2 << 20)
#define STORE VMCTL_GUEST_HOME "/.local/share/pnpm/store"

/* By default, pnpm wants its store on the project's file system, and so puts it into the project.
 * Up to version 10 it reads the file, and later ones read the variable. */
void
vmctl_pnpm_keep_store_at_home (VmctlNetwork *network)
{
  VmctlGuestFile file = { VMCTL_GUEST_HOME "/.config/pnpm/rc", "\nstore-dir=" STORE "\n", TRUE };

  g_ptr_array_add (network->files, vmctl_guest_file_copy (&file));
  vmctl_strv_add (&network->env, "pnpm_config_store_dir=" STORE);
}

/* The beginning of a file, or "". */
static char *
read_start (const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);
  vmctl_autofd int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  char *text = g_malloc (fd >= 0 ? MAX_READ + 1 : 1);
  ssize_t count = fd >= 0 ? read (fd, text, MAX_READ) : 0;

  text[MAX (count, 0)] = '\0';
  return text;
}

gboolean
vmctl_pnpm_is_expected (const char *folder)
{
  g_autofree char *manifest = read_start (folder, "package.json");

  if (*manifest == '\0')
    return FALSE;
  for (const char *const *name = VMCTL_ARGV ("node_modules", "package-lock.json", "yarn.lock",
                                             "npm-shrinkwrap.json", "bun.lock", "bun.lockb");
       *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);

      if (g_file_test (path, G_FILE_TEST_EXISTS))
        return FALSE;
    }
  if (strstr (manifest, "\"packageManager\"") != NULL)
    return g_regex_match_simple ("\"packageManager\"\\s*:\\s*\"pnpm@", manifest, G_REGEX_RAW, 0);

  g_autofree char *program = g_find_program_in_path ("pnpm");

  return program != NULL;
}

/* The file is read by its lines, since parsing it as YAML would delay the start. */
GStrv
vmctl_pnpm_list_locked (const char *folder)
{
  g_autofree char *text = read_start (folder, "pnpm-lock.yaml");
  g_autoptr (GStrvBuilder) members = g_strv_builder_new ();
  gboolean is_in_list = FALSE;

  for (char *rest = text, *line = NULL; (line = strsep (&rest, "\r\n")) != NULL;)
    {
      char *colon = is_in_list ? strrchr (line, ':') : NULL;

      if (*line != ' ' && *line != '\0')
        is_in_list = g_str_equal (line, "importers:");
      else if (colon != NULL && strspn (line, " ") == 2)
        {
          int quotes = strchr ("'\"", line[2]) != NULL;

          colon[-quotes] = '\0';
          g_strv_builder_add (members, line + 2 + quotes);
        }
    }
  return g_strv_builder_end (members);
}

GStrv
vmctl_pnpm_list_patterns (const char *folder)
{
  g_autofree char *text = read_start (folder, "pnpm-workspace.yaml");
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, folder, NULL);
  g_autoptr (GStrvBuilder) patterns = g_strv_builder_new ();
  gsize count = 0;
  const yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      const yaml_node_t *list = yaml_document_get_node (yaml, pairs[i].value);

      if (g_strcmp0 (vmctl_yaml_text_at (yaml, pairs[i].key), "packages") != 0
          || list->type != YAML_SEQUENCE_NODE)
        continue;
      for (const yaml_node_item_t *item = list->data.sequence.items.start;
           item < list->data.sequence.items.top; item++)
        if (vmctl_yaml_text_at (yaml, *item) != NULL)
          g_strv_builder_add (patterns, vmctl_yaml_text_at (yaml, *item));
    }
  return g_strv_builder_end (patterns);
}

gboolean
vmctl_pnpm_is_member (GStrv patterns, const char *path)
{
  g_autofree char *manifest = vmctl_path (path, "package.json");
  gboolean is_member = FALSE;

  for (; *patterns != NULL; patterns++)
    {
      gboolean excludes = **patterns == '!';
      g_autofree char *joined = vmctl_path ("/", *patterns + excludes, "package.json");
      g_autofree char *pattern = g_canonicalize_filename (joined, "/");

      if (!vmctl_glob_match (pattern, manifest, FALSE))
        continue;
      if (excludes)
        return FALSE;
      is_member = TRUE;
    }
  return is_member;
}
