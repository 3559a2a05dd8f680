/* Merges the layers of an overlay. The guest can write to all of them, so only what has no room for
 * content is taken as overlayfs's own. Anything else stays in sight. */
#include "evidence/reader/overlay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PREFIX "trusted.overlay."
#define OPAQUE PREFIX "opaque=79\n" /* "y" */
/* An attribute's line with a file handle, which is the longest value that overlayfs writes. */
#define MAX_OWN_LINE 128

static bool
starts_with (const char *text, const char *start)
{
  return strncmp (text, start, strlen (start)) == 0;
}

static bool
is_bookkeeping (const char *line, size_t length)
{
  static const char *const own[] = { OPAQUE,          PREFIX "impure=", PREFIX "origin=",
                                     PREFIX "nlink=", PREFIX "uuid=",   NULL };

  for (const char *const *each = own; *each != NULL; each++)
    if (starts_with (line, *each))
      return length <= MAX_OWN_LINE;
  return false;
}

/* Takes overlayfs's own attributes off @node. Gives whether it hides the layers below. */
static bool
adopt (Node *node)
{
  bool is_opaque = false;
  size_t length = 0;
  char *end = node->attributes;

  node->is_overlaid = true;
  if (end == NULL)
    return false;
  for (const char *line = node->attributes; *line != '\0'; line += length)
    {
      length = (size_t) (strchr (line, '\n') + 1 - line);
      is_opaque |= starts_with (line, OPAQUE);
      if (!is_bookkeeping (line, length))
        end = (char *) memmove (end, line, length) + length;
    }
  *end = '\0';
  if (end == node->attributes)
    {
      free (node->attributes);
      node->attributes = NULL;
    }
  return is_opaque;
}

Node *
overlay_open (Tree *tree, const char *const *layers)
{
  Node *top = NULL;

  for (Node **place = &top; *layers != NULL; layers++, place = &(*place)->below)
    {
      *place = tree_find (tree, &tree->root, *layers);
      if (*place == NULL || !S_ISDIR ((*place)->mode))
        {
          node_free (top);
          return NULL;
        }
      adopt (*place);
    }
  return top;
}

static bool
is_whiteout (const Node *node)
{
  return S_ISCHR (node->mode) && node->size == 0 && node->attributes == NULL
         && node->problem == NULL;
}

static int
by_name_and_depth (const void *a, const void *b)
{
  const Node *one = a;
  const Node *other = b;
  int order = strcmp (one->name, other->name);

  return order != 0 ? order : (one->depth > other->depth) - (one->depth < other->depth);
}

/* Takes the @count nodes of one name, the highest first. A folder shows the folders below it, down
 * to an opaque one or to anything that is no folder. */
static void
merge (Node *same, size_t count, VmctlBuffer *nodes)
{
  Node *last = same;
  bool is_closed = adopt (same) || !S_ISDIR (same->mode);

  for (size_t i = 1; i < count; i++)
    if ((is_closed |= !S_ISDIR (same[i].mode)))
      node_clear (&same[i]);
    else
      {
        last = last->below = node_move (&same[i]);
        is_closed = adopt (last);
      }
  if (is_whiteout (same))
    node_clear (same);
  else
    vmctl_buffer_append (nodes, same, sizeof *same);
}

void
overlay_list (Tree *tree, Node *folder, VmctlBuffer *nodes)
{
  vmctl_autobuffer VmctlBuffer all = { 0 };
  uint32_t depth = 0;

  for (Node *layer = folder; layer != NULL; layer = layer->below, depth++)
    {
      vmctl_autobuffer VmctlBuffer own = { 0 };

      tree_list_own (tree, layer, &own);
      if (layer->problem != NULL)
        folder->problem = layer->problem;
      for (size_t i = 0; i < COUNT (own, Node); i++)
        {
          ITEMS (own, Node)[i].depth = depth;
          vmctl_buffer_append (&all, &ITEMS (own, Node)[i], sizeof (Node));
        }
    }

  Node *found = ITEMS (all, Node);
  size_t count = COUNT (all, Node);

  if (count > 0)
    qsort (found, count, sizeof (Node), by_name_and_depth);
  for (size_t first = 0, end = 0; first < count; first = end)
    {
      while (end < count && strcmp (found[first].name, found[end].name) == 0)
        end++;
      merge (found + first, end - first, nodes);
    }
}
