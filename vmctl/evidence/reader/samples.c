/* Sends the content of changed files: text, the beginning of the rest, and all of what a package
 * manager has a digest for. */
#include "evidence/reader/samples.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define PYCACHE "/__pycache__/"
#define MAX_DIGESTED (512u << 20)

/* Together they fit on the guestfs engine's scratch disk. */
static const uint64_t budgets[SAMPLE_BUDGETS] = { 768u << 20, 2048u << 20, 128u << 20 };

bool
path_matches_any (const char *const *patterns, const char *path)
{
  for (; *patterns != NULL; patterns++)
    if (fnmatch (*patterns, path, 0) == 0)
      return true;
  return false;
}

static bool
spend (Sampler *sampler, SampleBudget budget, uint64_t size)
{
  if (sampler->spent[budget] + size > budgets[budget])
    return false;
  sampler->spent[budget] += size;
  return true;
}

static void
send_bytes (Sampler *sampler, WalkRecord record, const char *bytes, size_t size)
{
  sampler->job->send (record, (VmctlBytes){ bytes, size }, sampler->job->data);
}

static bool
is_bytecode (const char *path)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL && strcmp (dot, ".pyc") == 0;
}

/* Gives how many bytes were sent. */
static size_t
send_start (Sampler *sampler, WalkRecord record, const char *path, Node *file, bool only_for_patch)
{
  Tree *tree = sampler->trees[record != WALK_BEFORE];
  bool whole = file->size <= WALK_MAX_CONTENT && path_matches_any (sampler->job->whole, path);
  size_t head = MIN (file->size, WALK_HEAD);
  size_t size = whole ? file->size : MIN (file->size, WALK_MAX_TEXT);

  if (sampler->bytes == NULL && (sampler->bytes = malloc (WALK_MAX_CONTENT)) == NULL)
    abort ();
  if (!whole
      && ((only_for_patch && !sampler->job->patch)
          || !spend (sampler, only_for_patch ? SAMPLE_PATCHES : SAMPLE_HEADS, head)))
    return 0;
  tree_read (tree, file, 0, sampler->bytes, head);
  if (!whole
      && ((memchr (sampler->bytes, '\0', head) != NULL && !is_bytecode (path))
          || !spend (sampler, only_for_patch ? SAMPLE_PATCHES : SAMPLE_BODIES, size - head)))
    size = head;
  tree_read (tree, file, head, sampler->bytes + head, size - head);
  send_bytes (sampler, record, sampler->bytes, size);
  return size;
}

static bool
may_have_digest (const Sampler *sampler, const char *path)
{
  static const char *const pip[] = { "*-packages/*", "*/bin/*", NULL };
  static const char *const not_dpkg[] = { "/home/*",      "/root/*",
                                          "/tmp/*",       "/usr/local/*",
                                          "/var/cache/*", "/var/lib/apt/*",
                                          "/var/log/*",   NULL };

  return path_matches_any (pip, path)
         || (sampler->has_packages && !path_matches_any (not_dpkg, path));
}

static void
send_rest (Sampler *sampler, const char *path, Node *file, uint64_t offset)
{
  if (offset == 0 || offset == file->size || file->size > MAX_DIGESTED
      || !may_have_digest (sampler, path) || !spend (sampler, SAMPLE_BODIES, file->size - offset))
    return;
  send_bytes (sampler, WALK_PATH, path, strlen (path));
  for (size_t size = 0; offset < file->size; offset += size)
    {
      size = MIN (WALK_MAX_TEXT, file->size - offset);
      tree_read (sampler->trees[1], file, offset, sampler->bytes, size);
      send_bytes (sampler, WALK_MORE, sampler->bytes, size);
    }
}

static int
by_name (const void *name, const void *node)
{
  return strcmp (name, ((const Node *) node)->name);
}

/* The source of FOLDER/__pycache__/NAME.TAG.pyc is FOLDER/NAME.py. */
static void
send_source (Sampler *sampler, const char *path, const Node *compiled)
{
  Tree *tree = sampler->trees[1];
  size_t folder = strlen (path) - strlen (compiled->name);
  vmctl_autobuffer VmctlBuffer name = { 0 };

  if (!is_bytecode (path) || compiled->lister->lister == NULL || folder < strlen (PYCACHE)
      || strncmp (path + folder - strlen (PYCACHE), PYCACHE, strlen (PYCACHE)) != 0)
    return;
  if (sampler->sources_folder == NULL || strlen (sampler->sources_folder) != folder
      || strncmp (sampler->sources_folder, path, folder) != 0)
    {
      free (sampler->sources_folder);
      sampler->sources_folder = strndup (path, folder);
      tree_clear_list (&sampler->sources);
      tree_list (tree, compiled->lister->lister, &sampler->sources);
    }
  vmctl_buffer_append (&name, compiled->name, strcspn (compiled->name, "."));
  vmctl_buffer_append (&name, ".py", sizeof ".py");

  const Node *found = sampler->sources.end == 0
                          ? NULL
                          : bsearch (name.memory, sampler->sources.memory,
                                     COUNT (sampler->sources, Node), sizeof (Node), by_name);

  if (found == NULL)
    return;

  Node source = { strdup (found->name), .fd = -1, .size = found->size, .inode = found->inode,
                  .parent = found->parent };

  if (S_ISREG (found->mode) && source.size <= WALK_MAX_TEXT
      && spend (sampler, SAMPLE_BODIES, source.size))
    {
      if (source.size > 0)
        tree->map (tree, &source);
      tree_read (tree, &source, 0, sampler->bytes, source.size);
      send_bytes (sampler, WALK_SOURCE, sampler->bytes, source.size);
    }
  else
    send_bytes (sampler, WALK_UNREAD_SOURCE, "", 0);
  node_clear (&source);
}

void
sampler_send (Sampler *sampler, const char *path, Node **nodes, bool same_content)
{
  static const char *const records[] = { WALK_FIRST "/info/*.md5sums", "*" WALK_APK "/installed",
                                         NULL };
  bool is_file[] = { nodes[0] != NULL && S_ISREG (nodes[0]->mode),
                     nodes[1] != NULL && S_ISREG (nodes[1]->mode) };

  if (is_file[0] && !same_content)
    send_start (sampler, WALK_BEFORE, path, nodes[0], !is_file[1]);
  if (!is_file[1])
    return;
  send_rest (sampler, path, nodes[1], send_start (sampler, WALK_AFTER, path, nodes[1], false));
  send_source (sampler, path, nodes[1]);
  sampler->has_packages |= !same_content && path_matches_any (records, path);
}

void
sampler_leave_top (Sampler *sampler)
{
  free (sampler->sources_folder);
  sampler->sources_folder = NULL;
  tree_clear_list (&sampler->sources);
}

void
sampler_send_accounts (Sampler *sampler, Node *root)
{
  Tree *tree = sampler->trees[0];
  Node *file = tree_find (tree, root, "/etc/passwd");

  if (file != NULL && S_ISREG (file->mode) && file->size > 0)
    {
      tree->map (tree, file);
      send_start (sampler, WALK_BEFORE, "/etc/passwd", file, false);
    }
  node_free (file);
}

void
sampler_clear (Sampler *sampler)
{
  free (sampler->bytes);
  sampler_leave_top (sampler);
}
