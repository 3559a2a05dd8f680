/* The project's files that a dev container is made from. */
#include "container/sources.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "project/rules.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A larger file is known by its size and its times, so that a start hashes little. */
#define MAX_READ_SIZE VMCTL_MIB
/* What may hold a key is approved without being printed. */
#define SECRET_NAMES "/\\.env[^/]*\\z|\\.(env|pem|key)\\z|/(id_\\w+|\\.(npm|net|pypi)rc)\\z"
#define ASSIGNMENT "^[ \\t]*(?:export[ \\t]+)?([\\w.-]+)[ \\t]*=[ \\t]*[\"']?([^\"'\\s]*)"

gboolean
vmctl_sources_are_inside (const VmctlContainerRecipe *recipe, const char *path)
{
  g_autofree char *existing = g_strdup (path);
  g_autofree char *real = NULL;

  if (!vmctl_path_within (path, recipe->project))
    return FALSE;
  while ((real = realpath (existing, NULL)) == NULL && vmctl_path_go_up (existing))
    ;
  return real != NULL && vmctl_path_within (real, recipe->project);
}

static gpointer
fail_outside (const char *path, GError **error)
{
  g_autofree char *shown = vmctl_text_printable (path);

  return vmctl_fail_null (
      error, INVALID_DATA,
      "%s leads out of the project, where a dev container may read nothing\nMove "
      "it into the project, or start in a folder that holds both.",
      shown);
}

char *
vmctl_sources_locate (const VmctlContainerRecipe *recipe, const char *folder, const char *name,
                      GError **error)
{
  g_autofree char *path = g_canonicalize_filename (name, folder);

  return vmctl_sources_are_inside (recipe, path) ? g_steal_pointer (&path)
                                                 : fail_outside (path, error);
}

/* Gives an O_PATH descriptor. A link that appears after the check is not followed. */
static int
open_inside (const VmctlContainerRecipe *recipe, const char *path, struct stat *status,
             GError **error)
{
  g_autofree char *real = realpath (path, NULL);
  g_autofree char *folder = real != NULL ? g_path_get_dirname (real) : NULL;

  if (real != NULL && !vmctl_path_within (real, recipe->project))
    {
      fail_outside (path, error);
      return -1;
    }

  vmctl_autofd int parent = real != NULL ? vmctl_open_real_dir (folder) : -1;
  vmctl_autofd int fd =
      parent >= 0 ? openat (parent, strrchr (real, '/') + 1, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;

  if (fd < 0 || fstat (fd, status) < 0)
    vmctl_set_errno_error (error, "can't read %s", path);
  else if (!S_ISREG (status->st_mode))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "%s is not a plain file\nRemove it, or put one there.", path);
  else if (faccessat (AT_FDCWD, vmctl_fd_path (fd).text, R_OK, AT_EACCESS) < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "you may not read %s\nChange its mode or its owner.", path);
  else
    return g_steal_fd (&fd);
  return -1;
}

static GString *
read_inside (const VmctlContainerRecipe *recipe, const char *path, GError **error)
{
  struct stat status = { 0 };
  vmctl_autofd int fd = open_inside (recipe, path, &status, error);

  if (fd >= 0 && status.st_size > MAX_READ_SIZE)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s is larger than 1M\nCheck that it is the file you meant.", path);
  return fd >= 0 ? vmctl_read_file (vmctl_fd_path (fd).text, MAX_READ_SIZE, error) : NULL;
}

/* @identity is a digest, or else has a space in it. */
static gboolean
enter (VmctlContainerRecipe *recipe, const char *path, const char *identity, const char *shown,
       GError **error)
{
  const char *name = vmctl_container_recipe_shorten (recipe, path);

  if (json_object_has_member (recipe->approved, name))
    return g_str_equal (json_object_get_string_member (recipe->approved, name), identity)
           || vmctl_fail (error, BUSY, "%s changed while it was read\nTry again.", path);
  if (!g_utf8_validate (path, -1, NULL))
    return vmctl_fail (error, INVALID_DATA, "the name of %s is not UTF-8\nRename it.", path);
  if (recipe->files->len >= VMCTL_CONTAINER_MAX_ENTRIES)
    return vmctl_fail (error, INVALID_DATA,
                       "the dev container is made of more than %d files, such as %s\nMove those "
                       "that its build doesn't need.",
                       VMCTL_CONTAINER_MAX_ENTRIES, path);
  json_object_set_string_member (recipe->approved, name, identity);
  g_ptr_array_add (recipe->files, vmctl_file_text_copy (&(VmctlFileText){ path, shown }));
  return TRUE;
}

static gboolean
enter_content (VmctlContainerRecipe *recipe, const char *path, const GString *content,
               const char *shown, GError **error)
{
  g_autofree char *digest = vmctl_digest (content->str, content->len);

  return enter (recipe, path, digest, shown, error);
}

/* Docker takes a file with a stray byte in a comment, so only one with a 0 in it is no text. */
static char *
decode (const GString *content, GError **error)
{
  g_autofree char *valid =
      strlen (content->str) == content->len ? g_utf8_make_valid (content->str, -1) : NULL;

  return valid != NULL ? vmctl_text_decode (valid, strlen (valid), error)
                       : vmctl_text_decode (content->str, content->len, error);
}

char *
vmctl_sources_read (VmctlContainerRecipe *recipe, const char *path, GError **error)
{
  g_autoptr (GString) content = read_inside (recipe, path, error);
  g_autofree char *text = content != NULL ? decode (content, error) : NULL;

  if (content != NULL && text == NULL)
    g_prefix_error (error, "%s: ", path);
  return text != NULL && enter_content (recipe, path, content, text, error)
             ? g_steal_pointer (&text)
             : NULL;
}

static gboolean
add_file (VmctlContainerRecipe *recipe, const char *path, GError **error)
{
  struct stat status = { 0 };
  vmctl_autofd int fd = open_inside (recipe, path, &status, error);
  g_autofree char *size = vmctl_format_size (status.st_size);
  g_autofree char *summary = g_strdup_printf ("(%s that is not shown)", size);

  if (fd < 0)
    return FALSE;
  if (status.st_size > MAX_READ_SIZE)
    {
      g_autofree char *stamp = g_strdup_printf ("%ld %ld.%ld", status.st_size,
                                                status.st_ctim.tv_sec, status.st_ctim.tv_nsec);

      return enter (recipe, path, stamp, summary, error);
    }

  g_autoptr (GString) content = vmctl_read_file (vmctl_fd_path (fd).text, MAX_READ_SIZE, error);
  g_autofree char *text =
      content != NULL && !g_regex_match_simple (SECRET_NAMES, path, G_REGEX_RAW, 0)
          ? decode (content, NULL)
          : NULL;

  return content != NULL
         && enter_content (recipe, path, content, text != NULL ? text : summary, error);
}

static gboolean
is_entered (const VmctlContainerRecipe *recipe, const char *path)
{
  return json_object_has_member (recipe->approved, vmctl_container_recipe_shorten (recipe, path));
}

gboolean
vmctl_sources_add (VmctlContainerRecipe *recipe, const char *path, GError **error)
{
  if (is_entered (recipe, path) || g_strv_contains ((const char *const *) recipe->folders, path))
    return TRUE;
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return add_file (recipe, path, error);
  if (!vmctl_sources_are_inside (recipe, path))
    return fail_outside (path, error) != NULL;
  /* The limit also ends a walk through links that lead round in circles. */
  vmctl_container_recipe_add (recipe, &recipe->folders, path);
  if (recipe->is_too_large)
    return vmctl_fail (error, INVALID_DATA,
                       "the dev container is made of too much, such as %s\nMove what its build "
                       "doesn't need.",
                       path);

  g_auto (GStrv) names = vmctl_list_dir (path, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *inner = vmctl_path (path, *name);

      if (!vmctl_sources_add (recipe, inner, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_sources_add_own (VmctlContainerRecipe *recipe, const char *folder, const char *name,
                       GError **error)
{
  /* A pattern stands for the folder that it searches. */
  g_autofree char *start = g_strndup (name, strcspn (name, "*?["));
  g_autofree char *searched =
      name[strlen (start)] != '\0' ? g_path_get_dirname (start) : g_strdup (name);
  g_autofree char *path = g_canonicalize_filename (searched, folder);
  g_autofree char *framed = g_strconcat (path, "/", NULL);

  return !vmctl_path_within (path, recipe->project)
         || strstr (framed + strlen (recipe->project), "/.devcontainer/") == NULL
         || !g_file_test (path, G_FILE_TEST_EXISTS) || vmctl_sources_add (recipe, path, error);
}

gboolean
vmctl_sources_add_env_file (VmctlContainerRecipe *recipe, const char *folder, const char *name,
                            JsonObject *values, GError **error)
{
  g_autofree char *path =
      vmctl_sources_locate (recipe, folder, name, values == NULL ? error : NULL);

  /* Compose's own .env need not be there, and may be a virtual environment or a link elsewhere. */
  if (path == NULL)
    return values != NULL;
  if (values == NULL)
    vmctl_container_recipe_add (recipe, &recipe->env_files,
                                vmctl_container_recipe_shorten (recipe, path));
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || (values == NULL && is_entered (recipe, path)))
    return TRUE;

  g_autoptr (GString) content = read_inside (recipe, path, error);
  g_autofree char *text = content != NULL ? decode (content, NULL) : NULL;
  g_autoptr (GRegex) assignment = g_regex_new (ASSIGNMENT, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GString) shown = g_string_new ("(the values are not shown)\n");
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (assignment, text != NULL ? text : "", 0, &match);
       g_match_info_matches (match); g_match_info_next (match, NULL))
    {
      g_auto (GStrv) parts = g_match_info_fetch_all (match);

      g_string_append_printf (shown, "%s=\n", parts[1]);
      if (values != NULL)
        json_object_set_string_member (values, parts[1], parts[2]);
    }
  return content != NULL && enter_content (recipe, path, content, shown->str, error);
}
