/* Reads objects through `git cat-file --batch`, and finds paths in their trees. */
#include "project/git/trees.h"

#include "base/fd.h"
#include "base/program.h"
#include "project/loops.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MAX_HEADER 128
#define MAX_TAG_DEPTH 10
#define READ_SECONDS 10
/* A repository that has made git hang is left alone for this long. */
#define PAUSE_SECONDS 60
/* Of all that one VmctlTrees remembers. */
#define MAX_VERSIONS 1000000

struct VmctlObjectReader
{
  VmctlGit *git;
  GPid child; /* Or 0. */
  int channel;
  gint64 paused_until;
};

VmctlObjectReader *
vmctl_object_reader_new (VmctlGit *git)
{
  return g_memdup2 (&(VmctlObjectReader){ git, .channel = -1 }, sizeof (VmctlObjectReader));
}

void
vmctl_object_reader_rest (VmctlObjectReader *reader)
{
  vmctl_close (&reader->channel);
  if (reader->child != 0 && kill (reader->child, SIGKILL) == 0)
    TEMP_FAILURE_RETRY (waitpid (reader->child, NULL, 0));
  reader->child = 0;
}

void
vmctl_object_reader_free (VmctlObjectReader *reader)
{
  vmctl_object_reader_rest (reader);
  g_free (reader);
}

static gboolean
start (VmctlObjectReader *reader)
{
  vmctl_autofd int theirs = -1;

  if (reader->child == 0 && vmctl_socket_pair (SOCK_STREAM, &reader->channel, &theirs, NULL))
    reader->child = vmctl_git_start (reader->git, theirs, VMCTL_ARGV ("cat-file", "--batch"));
  return reader->child != 0;
}

static gboolean
receive (VmctlObjectReader *reader, char *data, gsize size, gint64 deadline)
{
  for (ssize_t count = 0; size > 0; data += count, size -= (gsize) count)
    if (!vmctl_wait_readable (reader->channel, deadline, NULL, NULL)
        || (count = recv (reader->channel, data, size, 0)) <= 0)
      return FALSE;
  return TRUE;
}

/* FALSE if git must be started anew. Sets *@type and *@content unless the object is missing. */
static gboolean
ask (VmctlObjectReader *reader, const VmctlGitId *id, gint64 deadline, char **type,
     GBytes **content)
{
  g_autofree char *request = g_strconcat (vmctl_git_id_print (id).text, "\n", NULL);
  char header[MAX_HEADER] = "";

  if (!start (reader) || send (reader->channel, request, strlen (request), MSG_NOSIGNAL) < 0)
    return FALSE;
  /* Git's answer begins with the id, and a space. */
  if (!receive (reader, header, strlen (request), deadline))
    return FALSE;
  for (gsize i = strlen (request); header[i - 1] != '\n'; i++)
    if (i == sizeof header - 1 || !receive (reader, header + i, 1, deadline))
      return FALSE;

  g_auto (GStrv) words = g_strsplit (header, " ", 3);

  if (g_strv_length (words) < 3)
    return TRUE;

  guint64 size = g_ascii_strtoull (words[2], NULL, 10);
  g_autofree char *data = size <= VMCTL_GIT_MAX_BLOB ? g_malloc (size + 1) : NULL;

  if (data == NULL || !receive (reader, data, size + 1, deadline))
    return FALSE;
  data[size] = '\0';
  *type = g_strdup (words[1]);
  *content = g_bytes_new_take (g_steal_pointer (&data), size);
  return TRUE;
}

/* The content has a 0 after it. */
static GBytes *
read_any (VmctlObjectReader *reader, const VmctlGitId *id, char **type)
{
  gint64 deadline = vmctl_deadline (READ_SECONDS);
  g_autoptr (GBytes) content = NULL;

  /* Twice, since git is ended when its time is up, and may have been started long ago. */
  for (int attempt = 0; attempt < 2 && id->size != 0; attempt++)
    {
      if (g_get_monotonic_time () < reader->paused_until
          || ask (reader, id, deadline, type, &content))
        break;
      vmctl_object_reader_rest (reader);
      if (g_get_monotonic_time () >= deadline)
        reader->paused_until = vmctl_deadline (PAUSE_SECONDS);
    }
  if (content == NULL)
    return NULL;

  VmctlGitId actual = vmctl_git_id_of (*type, content, id->size);

  return vmctl_git_id_equal (&actual, id) ? g_steal_pointer (&content) : NULL;
}

GBytes *
vmctl_object_read (VmctlObjectReader *reader, const VmctlGitId *id, const char *type)
{
  g_autofree char *found = NULL;
  g_autoptr (GBytes) content = read_any (reader, id, &found);

  return content != NULL && g_str_equal (found, type) ? g_steal_pointer (&content) : NULL;
}

gboolean
vmctl_object_find_tree (VmctlObjectReader *reader, VmctlGitId id, VmctlGitFile *tree)
{
  for (int depth = 0; depth < MAX_TAG_DEPTH; depth++)
    {
      g_autofree char *type = NULL;
      g_autoptr (GBytes) content = read_any (reader, &id, &type);

      if (content == NULL)
        return FALSE;

      const char *text = g_bytes_get_data (content, NULL);

      /* A commit's first line names its tree, and a tag's its object. */
      if (g_str_equal (type, "commit") || g_str_equal (type, "tag"))
        id = vmctl_git_id_parse (text != NULL && strchr (text, ' ') != NULL ? strchr (text, ' ') + 1
                                                                            : NULL);
      *tree = g_str_equal (type, "blob") ? (VmctlGitFile){ 0 } : (VmctlGitFile){ S_IFDIR, id };
      if (!g_str_equal (type, "tag"))
        return id.size != 0;
    }
  return FALSE;
}

const char *
vmctl_tree_next (GBytes *tree, gsize id_size, gsize *at, VmctlGitFile *file)
{
  gsize size = 0;
  const char *data = g_bytes_get_data (tree, &size);
  const char *end = *at < size ? memchr (data + *at, '\0', size - *at) : NULL;
  const char *space = end != NULL ? strchr (data + *at, ' ') : NULL;

  if (space == NULL || (gsize) (end + 1 - data) + id_size > size)
    return NULL;

  guint32 mode = (guint32) g_ascii_strtoull (data + *at, NULL, 8);

  *file = (VmctlGitFile){ vmctl_git_mode (mode), vmctl_git_id_new (end + 1, id_size) };
  *at = (gsize) (end + 1 - data) + id_size;
  return space + 1;
}

/* One name in all versions of a folder. */
typedef struct
{
  GArray *files;
  guint count; /* Of the folder's versions that have the name. */
} Name;

typedef struct
{
  GHashTable *names;
  guint count; /* Of the versions that were read, with "no folder" as one. */
} Folder;

struct VmctlTrees
{
  VmctlObjectReader *reader;
  GStrv commits;
  GHashTable *folders; /* By path; the top's is "". */
  gsize versions;
};

static void
free_name (gpointer name)
{
  g_array_unref (((Name *) name)->files);
  g_free (name);
}

static void
free_folder (gpointer folder)
{
  g_hash_table_unref (((Folder *) folder)->names);
  g_free (folder);
}

VmctlTrees *
vmctl_trees_new (VmctlObjectReader *reader, const char *const *commits)
{
  VmctlTrees trees = { reader, g_strdupv ((GStrv) commits),
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_folder) };

  return g_memdup2 (&trees, sizeof trees);
}

void
vmctl_trees_free (VmctlTrees *trees)
{
  g_strfreev (trees->commits);
  g_hash_table_unref (trees->folders);
  g_free (trees);
}

static GArray *
new_files (void)
{
  return g_array_new (FALSE, FALSE, sizeof (VmctlGitFile));
}

/* Gives whether @file was new. */
static gboolean
add_file (GArray *files, const VmctlGitFile *file)
{
  VMCTL_FOREACH_ELEMENT (const VmctlGitFile, other, files)
    if (vmctl_git_file_equal (other, file))
      return FALSE;
  g_array_append_vals (files, file, 1);
  return TRUE;
}

static GArray *
find_tops (VmctlTrees *trees)
{
  GArray *tops = new_files ();
  VmctlGitFile tree;

  for (GStrv commit = trees->commits; *commit != NULL; commit++)
    if (vmctl_object_find_tree (trees->reader, vmctl_git_id_parse (*commit), &tree))
      add_file (tops, &tree);
  return tops;
}

static void
add_version (VmctlTrees *trees, Folder *folder, const VmctlGitFile *version)
{
  g_autoptr (GBytes) tree = S_ISDIR (version->mode) && trees->versions < MAX_VERSIONS
                                ? vmctl_object_read (trees->reader, &version->id, "tree")
                                : NULL;
  const char *text = NULL;
  VmctlGitFile file;

  folder->count += tree != NULL || !S_ISDIR (version->mode) ? 1 : 0;
  for (gsize at = 0;
       tree != NULL && (text = vmctl_tree_next (tree, version->id.size, &at, &file)) != NULL;)
    {
      Name *name = g_hash_table_lookup (folder->names, text);

      if (name == NULL)
        g_hash_table_insert (folder->names, g_strdup (text),
                             name = g_memdup2 (&(Name){ new_files () }, sizeof *name));
      name->count++;
      trees->versions += add_file (name->files, &file) ? 1 : 0;
    }
}

static const Folder *
find_folder (VmctlTrees *trees, const char *path)
{
  Folder *folder = g_hash_table_lookup (trees->folders, path);

  if (folder != NULL)
    return folder;

  g_autoptr (GArray) versions = vmctl_trees_find (trees, path);

  folder = g_new0 (Folder, 1);
  folder->names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_name);
  VMCTL_FOREACH_ELEMENT (const VmctlGitFile, version, versions)
    add_version (trees, folder, version);
  g_hash_table_insert (trees->folders, g_strdup (path), folder);
  return folder;
}

GArray *
vmctl_trees_find (VmctlTrees *trees, const char *path)
{
  if (*path == '\0')
    return find_tops (trees);

  const char *slash = strrchr (path, '/');
  g_autofree char *above = g_strndup (path, slash != NULL ? (gsize) (slash - path) : 0);
  const Folder *folder = find_folder (trees, above);
  const Name *name = g_hash_table_lookup (folder->names, slash != NULL ? slash + 1 : path);
  GArray *files = name != NULL ? g_array_copy (name->files) : new_files ();

  if ((name != NULL ? name->count : 0) < folder->count)
    g_array_append_vals (files, &(VmctlGitFile){ 0 }, 1);
  return files;
}
