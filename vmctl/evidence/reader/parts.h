/* The parts of the VM's disk that a walk takes as the files of containers. */
#pragma once

#include "evidence/reader/tree.h"

/* A container's root, or something that is mounted in it. */
typedef struct
{
  const char *prefix;         /* Names the container; see model/reply.h. */
  const char *target;         /* Its path in the container. */
  const char *const *sources; /* Its path on the disk; for a root, those of its layers. */
} Part;

/* For the probe's command line, a part is its members in turn, and then this word. */
#define PART_END "--"

/* A list of parts ends with one whose prefix is NULL. Each root comes before its mounts. */
bool part_is_root (const Part *part);
/* NULL if it is not on the disk. Free it with node_free(). */
Node *part_open (const Part *part, Tree *tree);
/* The same for the mount among @parts whose target is @path. */
Node *parts_open_mount (const Part *parts, Tree *tree, const char *path);
/* The folder in which the package manager of the container at @root keeps its records. */
const char *part_find_records (Tree *tree, Node *root);
/* Reads the parts in @words, which it changes and goes on using. Free the result with free(). */
Part *parts_parse (char **words);
