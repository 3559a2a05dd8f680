/* Finds a project's dev containers. */
#include "container/find.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "project/rules.h"

#define FOLDER ".devcontainer"
#define FILE_NAME "devcontainer.json"
#define USUAL_FILES VMCTL_ARGV (FOLDER "/" FILE_NAME, "." FILE_NAME)

static void
add_if_present (GStrvBuilder *found, const char *project, const char *name)
{
  g_autofree char *path = vmctl_path (project, name);

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    g_strv_builder_add (found, name);
}

GStrv
vmctl_devcontainers_find (const char *project)
{
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();
  g_autofree char *folder = vmctl_path (project, FOLDER);
  g_auto (GStrv) names = vmctl_list_dir (folder, "");

  for (const char *const *name = USUAL_FILES; *name != NULL; name++)
    add_if_present (found, project, *name);
  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *inner = vmctl_path (FOLDER, *name, FILE_NAME);

      add_if_present (found, project, inner);
    }
  return g_strv_builder_end (found);
}

static gboolean
is_yes (const char *value)
{
  return g_regex_match_simple ("^(true|yes|on)\\z", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
vmctl_devcontainer_is_wanted (const char *value)
{
  return value != NULL
         && !g_regex_match_simple ("^(false|no|off|)\\z", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The file that @name is, or holds. NULL if there is none. */
static char *
find_at (const char *folder, const char *name)
{
  g_autofree char *path = g_canonicalize_filename (name, folder);

  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path) : NULL;
  for (const char *const *inner = VMCTL_ARGV (FILE_NAME, FOLDER "/" FILE_NAME, "." FILE_NAME);
       *inner != NULL; inner++)
    {
      g_autofree char *file = vmctl_path (path, *inner);

      if (g_file_test (file, G_FILE_TEST_EXISTS))
        return g_steal_pointer (&file);
    }
  return NULL;
}

/* The user's shell may name the project through a link. Links inside the project are kept. */
static char *
respell (const char *project, const char *path)
{
  for (const char *rest = path; (rest = strchr (rest + 1, '/')) != NULL;)
    {
      g_autofree char *start = g_strndup (path, (gsize) (rest - path));
      g_autofree char *real = realpath (start, NULL);

      if (real != NULL && vmctl_path_within (real, project))
        return g_strconcat (real, rest, NULL);
    }
  return g_strdup (path);
}

static void
list_choices (GStrv found, GError **error)
{
  for (; *found != NULL; found++)
    {
      g_autofree char *shown = vmctl_text_printable (*found);

      vmctl_error_append (error, "  --devcontainer %s", shown);
    }
}

char *
vmctl_devcontainer_choose (const char *project, const char *folder, const char *value,
                           GError **error)
{
  g_auto (GStrv) found = vmctl_devcontainers_find (project);
  g_autofree char *named = vmctl_path (project, FOLDER);

  for (const char *const *start = VMCTL_ARGV (folder, project, named);
       *start != NULL && !is_yes (value); start++)
    {
      g_autofree char *path = find_at (*start, value);

      if (path != NULL)
        return respell (project, path);
    }
  if (!is_yes (value))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "there is no dev container at %s\n%s", value,
                 *found != NULL ? "The project has these:" : "Name its " FILE_NAME ".");
  else if (*found == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 "%s has no " FOLDER "/" FILE_NAME "\nName the file, or run in an image with "
                 "--image REF.",
                 project);
  else if (found[1] == NULL || g_strv_contains (USUAL_FILES, *found))
    return vmctl_path (project, *found);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "the project has several dev containers\nChoose one:");
  list_choices (found, error);
  return NULL;
}
