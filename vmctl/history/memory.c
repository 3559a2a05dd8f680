/* Reads and clears what an agent remembers. A guest may be writing there meanwhile, but the view
 * lets it make no link and no special file. */
#include "history/memory.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "model/change.h"
#include "project/memory.h"
#include "project/repository.h"
#include "project/rules.h"

#include <fts.h>

static char *
locate (VmctlStore *store, const char *agent, const char *project)
{
  g_autofree char *objection = NULL;
  g_autofree char *repository = vmctl_repository_find_outside (store, project, &objection);

  return vmctl_memory_locate (store, agent, project, repository);
}

/* The nearest folder, from @folder up to the top of its checkout, in which @agent has worked. With
 * none, it is @folder. */
static char *
find_project (VmctlStore *store, const char *agent, const char *folder)
{
  g_autofree char *top = vmctl_repository_find_top (store, folder);
  g_autofree char *project = g_strdup (folder);

  for (gboolean more = top != NULL; more && vmctl_path_within (project, top);
       more = vmctl_path_go_up (project))
    {
      g_autofree char *dir = locate (store, agent, project);

      if (g_file_test (dir, G_FILE_TEST_IS_DIR))
        return g_steal_pointer (&project);
    }
  return g_strdup (folder);
}

static int
by_name (const FTSENT **one, const FTSENT **other)
{
  return strcmp ((*one)->fts_name, (*other)->fts_name);
}

static gboolean
add_note (VmctlMemory *memory, const char *file, GError **error)
{
  g_autoptr (GString) text = vmctl_read_file (file, VMCTL_MEMORY_MAX_BYTES, error);
  g_autofree char *path =
      g_strconcat (VMCTL_MEMORY_PREFIX, file + strlen (memory->folder) + 1, NULL);

  if (text == NULL)
    return FALSE;

  gint64 size = (gint64) text->len;
  /* This also replaces a zero byte, which would hide the rest of the note. */
  g_autofree char *valid = g_utf8_make_valid (text->str, size);

  g_ptr_array_add (memory->notes, vmctl_note_copy (&(VmctlNote){ path, size, valid }));
  return TRUE;
}

static gboolean
add_notes (VmctlMemory *memory, GError **error)
{
  FTS *walk =
      fts_open ((char *[]){ (char *) memory->folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
  const FTSENT *entry = NULL;
  gboolean is_read = TRUE;

  while (is_read && walk != NULL && (entry = fts_read (walk)) != NULL)
    if (entry->fts_info == FTS_F && entry->fts_level > 0)
      is_read = add_note (memory, entry->fts_path, error);
  g_clear_pointer (&walk, fts_close);
  return is_read;
}

/* The folder itself stays, since a running session has it mounted. */
static gboolean
empty_folder (const char *dir, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, *name);

      if (!vmctl_remove_tree (path, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_memory_exists (VmctlStore *store, const char *agent)
{
  g_autofree char *all = vmctl_memory_dir (store, agent);

  return g_file_test (all, G_FILE_TEST_IS_DIR);
}

static gboolean
check_known (VmctlStore *store, const char *agent, GError **error)
{
  g_autofree char *known = vmctl_memory_exists (store, agent)
                               ? g_strdup (agent)
                               : vmctl_store_find_file (store, "agent", agent, error);

  return known != NULL;
}

VmctlMemory *
vmctl_memory_read (VmctlStore *store, const char *agent, const char *folder, gboolean clears,
                   GError **error)
{
  if (!vmctl_check_name ("agent", agent, error) || !check_known (store, agent, error))
    return NULL;

  g_autofree char *real = realpath (folder, NULL);
  g_autofree char *whole = g_canonicalize_filename (real != NULL ? real : folder, NULL);
  g_autofree char *project = find_project (store, agent, whole);
  g_autofree char *dir = locate (store, agent, project);
  g_autoptr (VmctlMemory) memory = vmctl_memory_copy (&(VmctlMemory){ agent, project, dir });

  if (real == NULL && !g_file_test (dir, G_FILE_TEST_IS_DIR))
    return vmctl_fail_null (error, NOT_FOUND,
                            "there is no folder %s, and no memory of one\nName the project with "
                            "--project DIR.",
                            folder);
  /* What can't be read must not stand in the way of clearing it. */
  if (!add_notes (memory, clears ? NULL : error) && !clears)
    return NULL;
  return !clears || empty_folder (dir, error) ? g_steal_pointer (&memory) : NULL;
}

gboolean
vmctl_memory_forget_all (VmctlStore *store, const char *agent, gboolean *had_any, GError **error)
{
  g_autofree char *all = vmctl_memory_dir (store, agent);
  g_auto (GStrv) digests = vmctl_list_dir (all, "");

  for (GStrv digest = digests; *digest != NULL; digest++)
    {
      g_autofree char *dir = vmctl_path (all, *digest);

      *had_any |= vmctl_memory_weigh (dir) > 0;
    }
  return vmctl_remove_tree (all, error);
}
