/* The parts of the VM's disk that a walk takes as the files of containers. */
#include "evidence/reader/parts.h"

#include "evidence/reader/overlay.h"
#include "evidence/reader/walk.h"

#include <stdlib.h>
#include <string.h>

bool
part_is_root (const Part *part)
{
  return strcmp (part->target, "/") == 0;
}

Node *
part_open (const Part *part, Tree *tree)
{
  return part_is_root (part) ? overlay_open (tree, part->sources)
                             : tree_find (tree, &tree->root, part->sources[0]);
}

Node *
parts_open_mount (const Part *parts, Tree *tree, const char *path)
{
  for (const Part *part = parts; part != NULL && part->prefix != NULL; part++)
    if (!part_is_root (part) && strcmp (part->target, path) == 0)
      return part_open (part, tree);
  return NULL;
}

const char *
part_find_records (Tree *tree, Node *root)
{
  static const char *const others[] = { WALK_APK, "/usr" WALK_APK };

  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    {
      Node *found = tree_find (tree, root, others[i]);
      bool is_there = found != NULL;

      node_free (found);
      if (is_there)
        return others[i];
    }
  return WALK_FIRST;
}

Part *
parts_parse (char **words)
{
  size_t count = 0;

  for (char **word = words; *word != NULL; word++)
    count += strcmp (*word, PART_END) == 0;

  Part *parts = calloc (count + 1, sizeof *parts);

  if (parts == NULL)
    abort ();
  count = 0;
  for (char **word = words; *word != NULL; word++)
    if (strcmp (*word, PART_END) == 0)
      {
        parts[count++] = (Part){ words[0], words[1], (const char *const *) words + 2 };
        *word = NULL;
        words = word + 1;
      }
  return parts;
}
