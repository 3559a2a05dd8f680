/* A file system that is read from outside: the interface that both engines implement. It uses libc
 * alone, since the guestfs engine's side runs inside the appliance, which has no GLib. */
#pragma once

#include "ipc/wire.h"

typedef struct Node Node;
typedef struct Tree Tree;

/* A piece of a file that is no hole. */
typedef struct
{
  uint64_t offset;
  uint64_t length;
  uint64_t physical; /* The offset on the disk; 0 if that is not known. */
} Run;

/* The strings are from malloc(). */
struct Node
{
  char *name;
  char *target;        /* A link's. */
  char *attributes;    /* As node_set_attributes() leaves them; NULL for none. */
  const char *problem; /* Why the node could not be read in full. */
  uint32_t mode;
  uint32_t uid;
  uint32_t gid;
  int fd;        /* The engine's, or -1. */
  uint64_t size; /* For a device, its number. */
  uint64_t inode;
  int64_t mtime; /* In microseconds, like the next. Neither is ever compared. */
  int64_t ctime;
  Node *parent;     /* The folder on the disk that holds it. */
  VmctlBuffer runs; /* In order, and not overlapping. */
  Node *lister; /* The folder that tree_list() found it in. In an overlay, that is the highest. */
  bool owns_lister;

  /* Only in an overlay. */
  bool is_overlaid;
  uint32_t depth; /* How many layers of its folder lie above it. */
  Node *below;    /* The same folder in the next layer that shows through, or NULL. */
};

/* A call that fails sets the node's problem. */
struct Tree
{
  Node root;
  void (*list) (Tree *tree, Node *folder, VmctlBuffer *nodes);
  void (*map) (Tree *tree, Node *file);
  void (*read) (Tree *tree, Node *file, const Run *piece, char *bytes);
};

#define MICROSECONDS(seconds, nanoseconds)                                                         \
  ((int64_t) ((uint64_t) (seconds) *1000000 + (nanoseconds) / 1000))

/* A buffer as an array. */
#define ITEMS(buffer, Type) ((Type *) (void *) (buffer).memory)
#define COUNT(buffer, Type) ((buffer).end / sizeof (Type))

/* Adds @run to the file, or extends the last run if @run continues that one. */
void node_add_run (Node *file, Run run);
/* Collects one extended attribute in @found. */
void node_note_attribute (VmctlBuffer *found, const char *name, const void *value, size_t size);
/* Collects the flags that chattr(1) sets, as if they were extended attributes. */
void node_note_locks (VmctlBuffer *found, bool is_immutable, bool is_append_only);
/* Empties @found into sorted lines of NAME=HEX. */
void node_set_attributes (Node *node, VmctlBuffer *found);
void node_clear (Node *node);
/* Gives a copy from malloc(), and leaves @node empty. */
Node *node_move (Node *node);
/* For such a copy, or NULL. */
void node_free (Node *node);
/* Whether anything but their content or their times tells them apart. Either may be NULL. */
bool nodes_differ (const Node *a, const Node *b);

/* The children, sorted by name. */
void tree_list (Tree *tree, Node *folder, VmctlBuffer *nodes);
/* The same without the layers below the folder. */
void tree_list_own (Tree *tree, Node *folder, VmctlBuffer *nodes);
/* What @path, such as "/a/b", names below @folder; or NULL. Follows no link. Free the result with
 * node_free(). */
Node *tree_find (Tree *tree, Node *folder, const char *path);
void tree_clear_list (VmctlBuffer *nodes);
/* Reads from a file that has been mapped. Holes read as zeroes. */
void tree_read (Tree *tree, Node *file, uint64_t offset, char *bytes, size_t size);

/* A map of written clusters has a bit for each, which is set if the session's layer holds it. */
#define CLUSTER_SIZE 65536u

bool written_overlaps (VmctlBytes written, uint64_t offset, uint64_t length);
