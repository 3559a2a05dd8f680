/* Finds the repositories that a session touched, and stores what it did to them. */
#include "project/git/moves.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "project/journal/worker.h"
#include "project/layout.h"

/* The stored file is a digest, and then a GVariant of this type. */
#define STORED_TYPE "a(aybuubaayaaay)"
#define MOVE_FIELDS (sizeof (VmctlGitMove) / sizeof (char *))
#define MOVES_PATH VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_MOVES

/* Adds a repository with the folder and the flags of @given, and no moves yet. */
static VmctlRepository *
add_repository (VmctlWorker *worker, VmctlRepository given)
{
  VmctlRepository *repository = g_memdup2 (&given, sizeof given);

  repository->folder = g_intern_string (given.folder);
  repository->entries = g_ptr_array_new ();
  repository->moves = g_array_new (FALSE, TRUE, sizeof (VmctlGitMove));
  repository->heads = g_hash_table_new (g_str_hash, g_str_equal);
  g_ptr_array_add (worker->repositories, repository);
  g_hash_table_insert (worker->repositories_by_folder, (gpointer) repository->folder, repository);
  return repository;
}

gboolean
vmctl_repository_is_gits_alone (const VmctlRepository *repository)
{
  return repository != NULL
         && (!repository->made || strstr (repository->folder, "/.git/") != NULL
             || g_str_has_suffix (repository->folder, "/.git"));
}

gboolean
vmctl_repository_has_new_values (const VmctlRepository *repository)
{
  VMCTL_FOREACH (const VmctlEntry, entry, repository->entries)
    if (entry->stored.after.mode != 0
        && !vmctl_state_untouched (&entry->stored.before, &entry->stored.after))
      return TRUE;
  return FALSE;
}

const char *
vmctl_repository_inside (const VmctlRepository *repository, const char *path)
{
  const char *rest = path + strlen (repository->folder);

  return *rest != '\0' ? rest + 1 : rest;
}

VmctlRepository *
vmctl_moves_find (VmctlWorker *worker, const char *path, VmctlGitKind *kind)
{
  g_autofree char *folder = g_strdup (path);

  *kind = VMCTL_GIT_FOREIGN;
  for (char *end = folder + strlen (folder); end != NULL; end = strrchr (folder, '/'))
    {
      *end = '\0';

      VmctlRepository *repository = g_hash_table_lookup (worker->repositories_by_folder, folder);

      if (repository != NULL && path[end - folder] != '\0')
        *kind = vmctl_git_kind (path + (end - folder) + 1);
      if (repository != NULL)
        return repository;
    }
  return NULL;
}

gboolean
vmctl_moves_whole_worktree (VmctlWorker *worker, const VmctlRepository *repository,
                            const char *name)
{
  gsize length = vmctl_git_checkout_length (name);
  g_autofree char *folder =
      length > 0 ? g_strdup_printf ("%s/%.*s", repository->folder, (int) length - 1, name) : NULL;
  const VmctlEntry *entry = length > 0 ? vmctl_journal_find (worker->journal, folder) : NULL;

  return entry != NULL && (entry->first->stored.before.mode == 0 || entry->stored.after.mode == 0);
}

static void
consider (VmctlWorker *worker, const char *folder)
{
  VmctlGitKind kind;
  VmctlState project;

  /* A folder among a repository's refs or logs is no repository, whatever it looks like. */
  if (vmctl_moves_find (worker, folder, &kind) != NULL && kind != VMCTL_GIT_FOREIGN)
    return;

  VmctlGitOrigin origin = vmctl_git_origin (worker->journal, worker->work, folder);

  if (origin == VMCTL_GIT_NO_REPOSITORY)
    origin = vmctl_git_origin (worker->journal, worker->target, folder);

  /* An export of format 1 comes with neither the folders nor a list of its repositories. */
  if (origin == VMCTL_GIT_NO_REPOSITORY
      && (g_str_has_suffix (folder, "/.git") || g_str_equal (folder, VMCTL_AREA_REPOSITORY))
      && vmctl_state_read (worker->work, VMCTL_AREA_PROJECT, &project) && project.mode == 0)
    origin = VMCTL_GIT_FOUND;
  if (origin != VMCTL_GIT_NO_REPOSITORY)
    add_repository (worker,
                    (VmctlRepository){ folder, origin == VMCTL_GIT_MADE, VMCTL_GIT_ALL_UNITS });
}

/* Finds the repositories above the journal's paths, outer ones first. */
static void
discover (VmctlWorker *worker)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH (VmctlEntry, entry, worker->entries)
    for (const char *slash = entry->path; (slash = strchr (slash, '/')) != NULL; slash++)
      {
        char *folder = g_strndup (entry->path, (gsize) (slash - entry->path));

        if (g_hash_table_add (seen, folder))
          consider (worker, folder);
      }
}

static void
read_repository (VmctlWorker *worker, GVariant *stored)
{
  g_autofree const char **heads = NULL;
  g_autoptr (GVariantIter) moves = NULL;
  const char **texts = NULL;
  VmctlRepository read = { 0 };

  g_variant_get (stored, "(^&aybuub^a&ayaaay)", &read.folder, &read.made, &read.unknown,
                 &read.wrecked, &read.outdated, &heads, &moves);

  VmctlRepository *repository = add_repository (worker, read);

  for (const char **head = heads; *head != NULL; head++)
    g_hash_table_add (repository->heads, (gpointer) g_intern_string (*head));
  while (g_variant_iter_loop (moves, "^a&ay", &texts))
    {
      const char *fields[MOVE_FIELDS] = { 0 };

      for (gsize i = 0; i < MOVE_FIELDS && texts[i] != NULL; i++)
        fields[i] = *texts[i] != '\0' ? g_intern_string (texts[i]) : NULL;
      if (fields[0] != NULL)
        g_array_append_vals (repository->moves, fields, 1);
    }
}

static gboolean
read_stored (VmctlWorker *worker)
{
  g_autoptr (GString) file = vmctl_read_file (MOVES_PATH, VMCTL_GIB, NULL);
  gsize size =
      file != NULL && file->len > sizeof (VmctlDigest) ? file->len - sizeof (VmctlDigest) : 0;
  g_autoptr (GBytes) bytes = g_bytes_new (size > 0 ? file->str + sizeof (VmctlDigest) : NULL, size);
  VmctlDigest digest = vmctl_digest_of (g_bytes_get_data (bytes, NULL), size);

  if (size == 0 || !vmctl_digest_equal (&digest, file->str))
    {
      if (file != NULL)
        vmctl_worker_note_damage (worker, VMCTL_JOURNAL_MOVES);
      return FALSE;
    }

  g_autoptr (GVariant) all = g_variant_new_from_bytes (G_VARIANT_TYPE (STORED_TYPE), bytes, FALSE);

  for (gsize i = 0; i < g_variant_n_children (all); i++)
    {
      g_autoptr (GVariant) one = g_variant_get_child_value (all, i);

      read_repository (worker, one);
    }
  return TRUE;
}

void
vmctl_moves_load (VmctlWorker *worker, gint64 seconds)
{
  gint64 deadline = vmctl_deadline (seconds);

  worker->repositories = g_ptr_array_new ();
  worker->repositories_by_folder = g_hash_table_new (g_str_hash, g_str_equal);
  if (!read_stored (worker))
    discover (worker);
  VMCTL_FOREACH (VmctlEntry, entry, worker->journal->all)
    {
      VmctlGitKind kind;
      VmctlRepository *repository = vmctl_moves_find (worker, entry->path, &kind);

      if (kind < VMCTL_GIT_UNITS)
        g_ptr_array_add (repository->entries, entry);
      if (repository != NULL && g_str_has_suffix (entry->path, ".pack"))
        repository->repacked |=
            vmctl_journal_find (worker->journal, entry->path)->stored.after.mode != 0;
    }
  VMCTL_FOREACH (VmctlRepository, repository, worker->repositories)
    if (repository->unknown != 0)
      vmctl_moves_replay (worker, repository, deadline);
}

static GVariant *
write_repository (const VmctlRepository *repository)
{
  g_autofree gpointer *heads = g_hash_table_get_keys_as_array (repository->heads, NULL);
  GVariantBuilder moves;

  g_variant_builder_init (&moves, G_VARIANT_TYPE ("aaay"));
  VMCTL_FOREACH_ELEMENT (VmctlGitMove, move, repository->moves)
    {
      const char *fields[MOVE_FIELDS];

      memcpy (fields, move, sizeof fields);
      for (gsize field = 0; field < MOVE_FIELDS; field++)
        fields[field] = fields[field] != NULL ? fields[field] : "";
      g_variant_builder_add_value (&moves, g_variant_new_bytestring_array (fields, MOVE_FIELDS));
    }
  return g_variant_new ("(^aybuub^aayaaay)", repository->folder, repository->made,
                        repository->unknown, repository->wrecked, repository->outdated, heads,
                        &moves);
}

gboolean
vmctl_moves_save (VmctlWorker *worker, GError **error)
{
  GVariantBuilder builder;

  if (worker->repositories->len == 0)
    return TRUE;
  g_variant_builder_init (&builder, G_VARIANT_TYPE (STORED_TYPE));
  VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
    g_variant_builder_add_value (&builder, write_repository (repository));

  g_autoptr (GVariant) all = g_variant_ref_sink (g_variant_builder_end (&builder));
  VmctlDigest digest = vmctl_digest_of (g_variant_get_data (all), g_variant_get_size (all));
  g_autoptr (GString) file = g_string_new_len ((const char *) &digest, sizeof digest);

  g_string_append_len (file, g_variant_get_data (all), (gssize) g_variant_get_size (all));
  return vmctl_write_file (MOVES_PATH, file->str, (gssize) file->len, error);
}
