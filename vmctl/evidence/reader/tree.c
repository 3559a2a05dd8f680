/* The operations on nodes and trees that both engines share. */
#include "evidence/reader/tree.h"

#include "evidence/reader/overlay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

void
node_add_run (Node *file, Run run)
{
  size_t count = COUNT (file->runs, Run);
  Run *last = count > 0 ? &ITEMS (file->runs, Run)[count - 1] : NULL;

  if (run.offset >= file->size || run.length == 0)
    return;
  run.length = MIN (run.length, file->size - run.offset);
  if (last != NULL && run.offset < last->offset + last->length)
    file->problem = "its extents overlap";
  else if (last != NULL && last->physical != 0 && run.offset == last->offset + last->length
           && run.physical == last->physical + last->length)
    last->length += run.length;
  else
    vmctl_buffer_append (&file->runs, &run, sizeof run);
}

static void
append_hex (VmctlBuffer *text, unsigned char byte)
{
  vmctl_buffer_append (text,
                       (char[]){ "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15] }, 2);
}

void
node_note_attribute (VmctlBuffer *found, const char *name, const void *value, size_t size)
{
  VmctlBuffer line = { 0 };

  for (; *name != '\0'; name++)
    if (strchr ("%=\n", *name) == NULL)
      vmctl_buffer_append (&line, name, 1);
    else
      {
        vmctl_buffer_append (&line, "%", 1);
        append_hex (&line, (unsigned char) *name);
      }
  vmctl_buffer_append (&line, "=", 1);
  for (size_t i = 0; i < size; i++)
    append_hex (&line, ((const unsigned char *) value)[i]);
  vmctl_buffer_append (&line, "\n", 2);
  vmctl_buffer_append (found, &line.memory, sizeof line.memory);
}

void
node_note_locks (VmctlBuffer *found, bool is_immutable, bool is_append_only)
{
  if (is_immutable)
    node_note_attribute (found, "chattr.immutable", NULL, 0);
  if (is_append_only)
    node_note_attribute (found, "chattr.append-only", NULL, 0);
}

static int
by_text (const void *a, const void *b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

void
node_set_attributes (Node *node, VmctlBuffer *found)
{
  VmctlBuffer all = { 0 };
  char **lines = ITEMS (*found, char *);

  if (found->end == 0)
    return;
  qsort (lines, COUNT (*found, char *), sizeof *lines, by_text);
  for (size_t i = 0; i < COUNT (*found, char *); i++)
    {
      vmctl_buffer_append (&all, lines[i], strlen (lines[i]));
      free (lines[i]);
    }
  vmctl_buffer_append (&all, "", 1);
  node->attributes = strdup (all.memory);
  vmctl_buffer_clear (&all);
  vmctl_buffer_clear (found);
}

void
node_clear (Node *node)
{
  free (node->name);
  free (node->target);
  free (node->attributes);
  vmctl_buffer_clear (&node->runs);
  if (node->fd >= 0)
    close (node->fd);
  node_free (node->below);
  if (node->owns_lister)
    node_free (node->lister);
  *node = (Node){ .fd = -1 };
}

Node *
node_move (Node *node)
{
  Node *copy = malloc (sizeof *copy);

  if (copy == NULL)
    abort ();
  *copy = *node;
  *node = (Node){ .fd = -1 };
  return copy;
}

void
node_free (Node *node)
{
  if (node != NULL)
    node_clear (node);
  free (node);
}

static bool
same_text (const char *a, const char *b)
{
  return a == NULL || b == NULL ? a == b : strcmp (a, b) == 0;
}

bool
nodes_differ (const Node *a, const Node *b)
{
  return a == NULL || b == NULL || a->problem != NULL || b->problem != NULL || a->mode != b->mode
         || a->uid != b->uid || a->gid != b->gid || !same_text (a->target, b->target)
         || !same_text (a->attributes, b->attributes)
         || ((S_ISCHR (a->mode) || S_ISBLK (a->mode)) && a->size != b->size);
}

static int
by_name (const void *a, const void *b)
{
  return strcmp (((const Node *) a)->name, ((const Node *) b)->name);
}

void
tree_list_own (Tree *tree, Node *folder, VmctlBuffer *nodes)
{
  tree->list (tree, folder, nodes);

  Node *children = ITEMS (*nodes, Node);

  if (nodes->end > 0)
    qsort (children, COUNT (*nodes, Node), sizeof (Node), by_name);
  for (size_t i = 1; i < COUNT (*nodes, Node); i++)
    if (by_name (&children[i - 1], &children[i]) == 0)
      folder->problem = "it holds one name twice";
}

void
tree_list (Tree *tree, Node *folder, VmctlBuffer *nodes)
{
  (folder->is_overlaid ? overlay_list : tree_list_own) (tree, folder, nodes);
  for (size_t i = 0; i < COUNT (*nodes, Node); i++)
    ITEMS (*nodes, Node)[i].lister = folder;
}

static Node *
find_child (Tree *tree, Node *folder, const char *name, size_t length)
{
  VmctlBuffer children = { 0 };
  Node *found = NULL;

  if (S_ISDIR (folder->mode))
    tree_list (tree, folder, &children);
  for (size_t i = 0; i < COUNT (children, Node) && found == NULL && folder->problem == NULL; i++)
    {
      Node *child = &ITEMS (children, Node)[i];

      if (strncmp (child->name, name, length) == 0 && child->name[length] == '\0')
        found = node_move (child);
    }
  tree_clear_list (&children);
  return found;
}

Node *
tree_find (Tree *tree, Node *folder, const char *path)
{
  Node *found = NULL;

  for (size_t length = 0; *path++ == '/'; path += length)
    {
      length = strcspn (path, "/");

      Node *child = find_child (tree, found != NULL ? found : folder, path, length);

      if (child == NULL)
        {
          node_free (found);
          return NULL;
        }
      child->owns_lister = found != NULL;
      found = child;
    }
  return found;
}

void
tree_clear_list (VmctlBuffer *nodes)
{
  for (size_t i = 0; i < COUNT (*nodes, Node); i++)
    node_clear (&ITEMS (*nodes, Node)[i]);
  vmctl_buffer_clear (nodes);
}

void
tree_read (Tree *tree, Node *file, uint64_t offset, char *bytes, size_t size)
{
  const Run *runs = ITEMS (file->runs, Run);
  size_t first = 0;

  memset (bytes, 0, size);
  for (size_t beyond = COUNT (file->runs, Run); first < beyond;)
    {
      size_t middle = (first + beyond) / 2;

      if (runs[middle].offset + runs[middle].length <= offset)
        first = middle + 1;
      else
        beyond = middle;
    }
  for (size_t i = first; i < COUNT (file->runs, Run) && runs[i].offset < offset + size; i++)
    {
      uint64_t start = MAX (offset, runs[i].offset);
      Run piece = { start, MIN (offset + size, runs[i].offset + runs[i].length) - start,
                    runs[i].physical != 0 ? runs[i].physical + start - runs[i].offset : 0 };

      tree->read (tree, file, &piece, bytes + (start - offset));
    }
}

bool
written_overlaps (VmctlBytes written, uint64_t offset, uint64_t length)
{
  for (uint64_t cluster = offset / CLUSTER_SIZE; cluster * CLUSTER_SIZE < offset + length;
       cluster++)
    if (cluster / 8 >= written.size || (written.data[cluster / 8] >> cluster % 8 & 1))
      return true;
  return false;
}
