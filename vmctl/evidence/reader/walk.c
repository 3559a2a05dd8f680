/* Compares two trees, or copies out of one. Times decide nothing here: content is the same only if
 * it was compared, or lies in the same place and the session never wrote there. */
#include "evidence/reader/walk.h"

#include "evidence/reader/samples.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define PIECE (1u << 20)
#define MAX_LINKS 40
#define ITEM "/item"

enum
{
  BEFORE,
  AFTER,
  SIDES
};

typedef struct
{
  const WalkJob *job;
  Tree *trees[SIDES];
  const char *first; /* The folder to walk before all others. */
  char *pieces[SIDES];
  size_t room[SIDES];
  Sampler sampler;
  int64_t ctime; /* Of the innermost node on the way that the session's disk has. */
  char path[PATH_MAX + NAME_MAX + 2]; /* Empty at the top. */
  VmctlBuffer walked; /* The paths on the disk that have been compared as a container's. */
  size_t longest;     /* The length of the longest of those, once the walk is at the VM's files. */
  char copied[PATH_MAX + NAME_MAX + 2]; /* The path that a copy has as ITEM. */
} Walk;

static bool
is (const Node *node, uint32_t type)
{
  return node != NULL && (node->mode & S_IFMT) == type;
}

/* Reads into the buffer of @side, after @gap bytes that are left for the caller to fill. */
static char *
read_piece (Walk *walk, int side, Node *file, uint64_t offset, size_t size, size_t gap)
{
  if (walk->room[side] <= gap + size)
    {
      free (walk->pieces[side]);
      walk->room[side] = gap + size + 1;
      walk->pieces[side] = malloc (walk->room[side]);
    }
  if (walk->pieces[side] == NULL)
    abort ();
  tree_read (walk->trees[side], file, offset, walk->pieces[side] + gap, size);
  return walk->pieces[side];
}

/* The run, or the hole, that begins at @offset. *@next only moves forward. */
static Run
piece_at (const Node *file, size_t *next, uint64_t offset, bool *is_hole)
{
  const Run *runs = ITEMS (file->runs, Run);
  size_t count = COUNT (file->runs, Run);

  while (*next < count && runs[*next].offset + runs[*next].length <= offset)
    ++*next;
  *is_hole = *next == count || runs[*next].offset > offset;
  if (*is_hole)
    return (Run){ offset, (*next == count ? UINT64_MAX : runs[*next].offset) - offset };

  uint64_t skipped = offset - runs[*next].offset;

  return (Run){ offset, runs[*next].length - skipped,
                runs[*next].physical != 0 ? runs[*next].physical + skipped : 0 };
}

/* Whether the new file begins with all of the old one. */
static bool
begins_with_old (Walk *walk, Node **files)
{
  size_t next[SIDES] = { 0 };
  uint64_t length = 0;

  for (uint64_t offset = 0; offset < files[BEFORE]->size; offset += length)
    {
      bool hole[SIDES];
      Run old = piece_at (files[BEFORE], &next[BEFORE], offset, &hole[BEFORE]);
      Run new = piece_at (files[AFTER], &next[AFTER], offset, &hole[AFTER]);

      length = MIN (MIN (old.length, new.length), files[BEFORE]->size - offset);
      if (hole[BEFORE] && hole[AFTER])
        continue;
      length = MIN (length, PIECE);
      if (old.physical != 0 && old.physical == new.physical
          && !written_overlaps (walk->job->written, new.physical, length))
        continue;
      if (memcmp (read_piece (walk, BEFORE, files[BEFORE], offset, length, 0),
                  read_piece (walk, AFTER, files[AFTER], offset, length, 0), length)
          != 0)
        return false;
    }
  return true;
}

static void
add_side (VmctlBuffer *fields, int side, const Node *node)
{
  const struct
  {
    const char *key;
    const char *text;
    int64_t number;
  } facts[] = {
    { "mode", NULL, node->mode },
    { "uid", NULL, node->uid },
    { "gid", NULL, node->gid },
    { "size", NULL, (int64_t) node->size },
    { "mtime", NULL, node->mtime },
    { "target", node->target != NULL ? node->target : "" },
    { "attributes", node->attributes != NULL ? node->attributes : "" },
  };

  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
    {
      char key[32];

      stpcpy (stpcpy (key, side == BEFORE ? "before-" : "after-"), facts[i].key);
      if (facts[i].text != NULL)
        vmctl_fields_add (fields, key, facts[i].text);
      else
        vmctl_fields_add_number (fields, key, facts[i].number);
    }
  if (node->problem != NULL)
    vmctl_fields_add (fields, "problem", node->problem);
}

static void
send_entry (Walk *walk, Node **nodes, const char *content)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "path", walk->path[0] != '\0' ? walk->path : "/");
  if (content != NULL)
    vmctl_fields_add_number (&fields, content, 1);
  vmctl_fields_add_number (&fields, "ctime", walk->ctime);
  for (int side = 0; side < SIDES; side++)
    if (nodes[side] != NULL)
      add_side (&fields, side, nodes[side]);
  walk->job->send (WALK_ENTRY, vmctl_buffer_bytes (&fields), walk->job->data);
}

static void
compare_one (Walk *walk, Node *before, Node *after)
{
  Node *nodes[] = { before, after };
  const char *content = NULL;

  for (int side = 0; side < SIDES; side++)
    if (nodes[side] != NULL && S_ISREG (nodes[side]->mode) && nodes[side]->size > 0)
      walk->trees[side]->map (walk->trees[side], nodes[side]);
  if (before != NULL && after != NULL && S_ISREG (before->mode) && S_ISREG (after->mode))
    {
      if (after->size < before->size || !begins_with_old (walk, nodes))
        content = "content";
      else if (after->size > before->size)
        content = "appended";
    }
  if (content != NULL || nodes_differ (before, after))
    {
      sampler_send (&walk->sampler, walk->path, nodes,
                    content == NULL && is (before, S_IFREG) && is (after, S_IFREG));
      send_entry (walk, nodes, content);
    }
  else if (path_matches_any ((const char *const[]){ WALK_CONTEXT, NULL }, walk->path))
    {
      if (path_matches_any (walk->job->whole, walk->path))
        sampler_send (&walk->sampler, walk->path, nodes, true);
      send_entry (walk, (Node *[]){ NULL, after }, "same");
    }
}

static void
copy_one (Walk *walk, Node *node)
{
  Tree *tree = walk->trees[AFTER];

  if (is (node, S_IFREG))
    tree->map (tree, node);
  send_entry (walk, (Node *[]){ NULL, node }, NULL);
  for (size_t i = 0; i < COUNT (node->runs, Run); i++)
    {
      const Run *run = &ITEMS (node->runs, Run)[i];

      for (uint64_t offset = run->offset; offset < run->offset + run->length; offset += PIECE)
        {
          size_t size = MIN (PIECE, run->offset + run->length - offset);

          memcpy (read_piece (walk, AFTER, node, offset, size, sizeof offset), &offset,
                  sizeof offset);
          walk->job->send (WALK_CHUNK, (VmctlBytes){ walk->pieces[AFTER], sizeof offset + size },
                           walk->job->data);
        }
    }
  if (node->problem != NULL)
    send_entry (walk, (Node *[]){ NULL, node }, NULL);
}

static bool
leads_to_first (const Walk *walk)
{
  size_t length = strlen (walk->path);

  return strncmp (walk->path, walk->first, length) == 0
         && strchr ("/", walk->first[length]) != NULL;
}

static bool
was_walked (const Walk *walk)
{
  size_t count = strlen (walk->path) <= walk->longest ? COUNT (walk->walked, char *) : 0;

  for (size_t i = 0; i < count; i++)
    if (strcmp (ITEMS (walk->walked, char *)[i], walk->path) == 0)
      return true;
  return false;
}

static void visit (Walk *walk, Node **nodes);

/* A copy of a folder has what is mounted in it. */
static void
visit_child (Walk *walk, Node **nodes)
{
  char *path = NULL;
  Node *mounted = NULL;

  if (walk->job->copy != NULL
      && asprintf (&path, "%s%s", walk->copied, walk->path + strlen (ITEM)) >= 0)
    {
      mounted = parts_open_mount (walk->job->parts, walk->trees[AFTER], path);
      free (path);
    }
  if (!was_walked (walk))
    visit (walk, mounted != NULL ? (Node *[]){ NULL, mounted } : nodes);
  node_free (mounted);
}

/* With @first, visits only the child on the way to the walk's first; without, all the others. */
static void
visit_children (Walk *walk, VmctlBuffer *children, bool first)
{
  size_t length = strlen (walk->path);

  for (size_t next[SIDES] = { 0 };;)
    {
      Node *pair[SIDES];

      for (int side = 0; side < SIDES; side++)
        pair[side] = next[side] < COUNT (children[side], Node)
                         ? &ITEMS (children[side], Node)[next[side]]
                         : NULL;
      if (pair[BEFORE] == NULL && pair[AFTER] == NULL)
        break;

      int order = pair[BEFORE] != NULL && pair[AFTER] != NULL
                      ? strcmp (pair[BEFORE]->name, pair[AFTER]->name)
                      : 0;

      if (order != 0)
        pair[order < 0 ? AFTER : BEFORE] = NULL;
      snprintf (walk->path + length, sizeof walk->path - length, "/%s",
                pair[pair[AFTER] != NULL]->name);

      bool is_due = leads_to_first (walk) == first;

      if (is_due)
        visit_child (walk, pair);
      for (int side = 0; side < SIDES; side++)
        if (pair[side] != NULL)
          {
            next[side]++;
            /* Closes the node's descriptor, but not before the last pass has used its name. */
            if (is_due && !first)
              node_clear (pair[side]);
          }
    }
  walk->path[length] = '\0';
}

static void
visit (Walk *walk, Node **nodes)
{
  VmctlBuffer children[SIDES] = { 0 };
  int64_t outer_ctime = walk->ctime;

  if (nodes[AFTER] != NULL)
    walk->ctime = nodes[AFTER]->ctime;
  for (int side = 0; side < SIDES; side++)
    if (nodes[side] == NULL || !S_ISDIR (nodes[side]->mode))
      continue;
    else if (strlen (walk->path) >= PATH_MAX)
      nodes[side]->problem = "its path is too long";
    else
      tree_list (walk->trees[side], nodes[side], &children[side]);
  if (walk->job->copy != NULL && nodes[AFTER] != NULL)
    copy_one (walk, nodes[AFTER]);
  else
    compare_one (walk, nodes[BEFORE], nodes[AFTER]);
  if (leads_to_first (walk))
    visit_children (walk, children, true);
  visit_children (walk, children, false);
  for (int side = 0; side < SIDES; side++)
    tree_clear_list (&children[side]);
  walk->ctime = outer_ctime;
}

static bool
wants_plain (const Walk *walk)
{
  return walk->job->copy[0] == WALK_PLAIN_MARK[0];
}

/* Copies what @rest names below @folder, whose path is the walk's. At a link or a "..", stops and
 * sets @again to the path to start over with. Gives the problem, if any. */
static const char *
copy_from (Walk *walk, Node *folder, const char *rest, char *again)
{
  size_t here = strlen (walk->path);

  rest += strspn (rest, "/");

  int length = (int) strcspn (rest, "/");

  if (length == 0 && wants_plain (walk) && !is (folder, S_IFREG))
    return WALK_NO_SUCH_FILE;
  if (length == 0)
    {
      memcpy (walk->copied, walk->path, sizeof walk->path);
      memcpy (walk->path, ITEM, sizeof ITEM);
      visit (walk, (Node *[]){ NULL, folder });
      return NULL;
    }
  if (!is (folder, S_IFDIR))
    return "a part of the path is not a folder";
  if (length == 1 && rest[0] == '.')
    return copy_from (walk, folder, rest + 1, again);
  if (length == 2 && strncmp (rest, "..", 2) == 0)
    return snprintf (again, PATH_MAX, "%.*s/%s",
                     here > 0 ? (int) (strrchr (walk->path, '/') - walk->path) : 0, walk->path,
                     rest + 2)
                   < PATH_MAX
               ? NULL
               : "the path is too long";

  VmctlBuffer children = { 0 };

  tree_list (walk->trees[AFTER], folder, &children);

  const char *problem = folder->problem != NULL ? folder->problem : WALK_NO_SUCH_FILE;

  for (size_t i = 0; i < COUNT (children, Node); i++)
    {
      Node *child = &ITEMS (children, Node)[i];

      if (strncmp (child->name, rest, (size_t) length) != 0 || child->name[length] != '\0')
        continue;
      if (child->target != NULL && wants_plain (walk))
        problem = WALK_NO_SUCH_FILE;
      else if (child->target != NULL)
        problem = snprintf (again, PATH_MAX, "%s/%s%s", child->target[0] == '/' ? "" : walk->path,
                            child->target, rest + length)
                          < PATH_MAX
                      ? NULL
                      : "the path is too long";
      else
        {
          snprintf (walk->path + here, sizeof walk->path - here, "/%s", child->name);

          Node *mounted = parts_open_mount (walk->job->parts, walk->trees[AFTER], walk->path);

          problem = copy_from (walk, mounted != NULL ? mounted : child, rest + length, again);
          node_free (mounted);
        }
      break;
    }
  tree_clear_list (&children);
  return problem;
}

static const char *
copy_below (Walk *walk, Node *top)
{
  char again[PATH_MAX];

  if (snprintf (again, sizeof again, "%s", strchr (walk->job->copy, '/')) >= PATH_MAX)
    return "the path is too long";
  for (int links = 0; links < MAX_LINKS; links++)
    {
      char path[PATH_MAX];

      memcpy (path, again, sizeof path);
      again[0] = walk->path[0] = '\0';

      const char *problem = copy_from (walk, top, path, again);

      if (problem != NULL || again[0] == '\0')
        return problem;
    }
  return "its links have no end";
}

static const char *
copy (Walk *walk)
{
  const Part *root = walk->job->parts;

  if (root == NULL || root->prefix == NULL)
    return copy_below (walk, &walk->trees[AFTER]->root);

  Node *top = part_open (root, walk->trees[AFTER]);
  const char *problem = top != NULL ? copy_below (walk, top) : "the container's files are gone";

  node_free (top);
  return problem;
}

/* @part is NULL for the VM itself. */
static void
compare_tops (Walk *walk, const Part *part, Node **tops)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  bool is_root = part == NULL || part_is_root (part);

  walk->sampler.has_packages &= !is_root;
  walk->first =
      part != NULL && is_root ? part_find_records (walk->trees[BEFORE], tops[BEFORE]) : WALK_FIRST;
  if (part != NULL && is_root)
    sampler_send_accounts (&walk->sampler, tops[BEFORE]);
  if (part != NULL)
    vmctl_fields_add_number (&fields, "part", part - walk->job->parts);
  walk->job->send (WALK_PART, vmctl_buffer_bytes (&fields), walk->job->data);
  snprintf (walk->path, PATH_MAX, "%s", is_root ? "" : part->target);
  visit (walk, tops);
  sampler_leave_top (&walk->sampler);
}

/* The VM's own walk leaves out only a volume or a container's written layer that was compared here,
 * on both disks. So it shows a write to a lower layer, and all of a container that was removed. */
static void
compare (Walk *walk)
{
  bool has_root = false;
  size_t longest = 0;

  for (const Part *part = walk->job->parts; part != NULL && part->prefix != NULL; part++)
    {
      Node *tops[] = { part_open (part, walk->trees[BEFORE]),
                       part_open (part, walk->trees[AFTER]) };
      bool is_there = tops[BEFORE] != NULL && tops[AFTER] != NULL;

      has_root = part_is_root (part) ? is_there : has_root;
      if (is_there && has_root)
        {
          compare_tops (walk, part, tops);
          vmctl_buffer_append (&walk->walked, part->sources, sizeof *part->sources);
          longest = MAX (longest, strlen (part->sources[0]));
        }
      node_free (tops[BEFORE]);
      node_free (tops[AFTER]);
    }
  walk->longest = longest;
  compare_tops (walk, NULL, (Node *[]){ &walk->trees[BEFORE]->root, &walk->trees[AFTER]->root });
  vmctl_buffer_clear (&walk->walked);
}

void
walk_run (const WalkJob *job, Tree *before, Tree *after)
{
  Walk walk = { job, { before, after }, WALK_FIRST };
  vmctl_autobuffer VmctlBuffer end = { 0 };
  const char *problem = NULL;

  walk.sampler = (Sampler){ job, walk.trees };
  if (job->copy != NULL)
    problem = copy (&walk);
  else
    compare (&walk);
  if (problem != NULL)
    vmctl_fields_add (&end, "problem", problem);
  job->send (WALK_END, vmctl_buffer_bytes (&end), job->data);
  sampler_clear (&walk.sampler);
  free (walk.pieces[BEFORE]);
  free (walk.pieces[AFTER]);
}
