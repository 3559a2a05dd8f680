/* The files that the view has shown to the kernel. Each is known by where it was last seen, and is
 * opened from the view's top every time, following no link. So nothing outside can be reached,
 * and no descriptor is spent on a file that is merely remembered. */
#pragma once

#include "project/journal/state.h"

#include <glib.h>
#include <sys/stat.h>

/* Only nodes.c changes the members of these two, but for those that say otherwise. */
typedef struct VmctlNode VmctlNode;

struct VmctlNode
{
  guint64 key;    /* Its key in by_key. */
  guint64 number; /* vmctl_nodes_number() of its file. */
  guint64 shown;  /* The guest's inode number: its first key, kept when a copy replaces its file. */
  mode_t type;
  gint64 changed; /* The file's ctime when it was last seen, in microseconds. */
  VmctlNode *parent;
  char *name;
  GHashTable *children; /* By name, the nodes that were last seen in a folder; or NULL. */
  guint64 references;   /* The kernel's, and one for each node that has this as its parent. */
  GSList *descriptors;
  gboolean unlinked;
  gboolean is_stand_in;
  gint64 missed_at; /* When vmctl_nodes_open() last failed, on the monotonic clock; or 0. */
  /* Others set these four too. */
  gboolean is_shadow; /* The file lies among the guest's own versions; see shadows.h. */
  gboolean is_gone;   /* The guest has been told that the host removed the file. */
  gboolean has_links; /* The kernel was last told that the file has several names, */
  gint64 shown_size;  /* and this size. */
  int pin; /* An O_PATH descriptor for the root, a stand-in, and an open or unlinked file; or -1. */
};

typedef struct
{
  GHashTable *by_key;
  GHashTable *unlinked;
  GHashTable *renumbered; /* The nodes that show the number of a file that they no longer are. */
  guint64 made_up;
  GArray *devices;
  VmctlNode *root;
  /* If the user of the nodes sets this, it is called before a node is freed. */
  void (*forgotten) (VmctlNode *node, gpointer data);
  gpointer forgotten_data;
} VmctlNodes;

/* Takes @root_fd. */
VmctlNodes *vmctl_nodes_new (int root_fd);
void vmctl_nodes_free (VmctlNodes *nodes);

/* Notes that @name in @parent is the file with @status, and adds a reference to its node. With
 * @apart, each hard link gets a node of its own, so that a change tells which name was meant.
 * If the host has put a file in another's place, the node stays the same where it can, so that the
 * guest's watchers of that node hear of this save and the next. */
VmctlNode *vmctl_nodes_remember (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                                 const struct stat *status, gboolean is_shadow, gboolean apart);
void vmctl_nodes_forget (VmctlNodes *nodes, VmctlNode *node, guint64 references);

/* Whether the next lookup of the path of @node, which is @now as given, finds @node again. */
gboolean vmctl_nodes_keeps_name (VmctlNodes *nodes, const VmctlNode *node, const VmctlState *now);

/* Adds a reference. */
VmctlNode *vmctl_nodes_keep (VmctlNode *node);

/* The node that was last seen at @path, or NULL. Doesn't look at the disk. */
VmctlNode *vmctl_nodes_at (VmctlNodes *nodes, const char *path);

/* The path of @name in @node or, with NULL, of @node itself. */
char *vmctl_nodes_path (const VmctlNode *node, const char *name);

/* An O_PATH descriptor for the caller to close, or -1 with errno set: ESTALE if the file is no
 * longer where it was seen. */
int vmctl_nodes_open (VmctlNodes *nodes, VmctlNode *node);

/* The same, but even an open file must still be at its path. */
int vmctl_nodes_open_by_path (VmctlNodes *nodes, const VmctlNode *node);

/* While it is open, a file stays reachable whatever becomes of its names. */
void vmctl_nodes_opened (VmctlNode *node, int fd);
void vmctl_nodes_closed (VmctlNode *node, int fd);

/* From now on, @node is the file @fd, whatever is at its path. */
void vmctl_nodes_stand_in (VmctlNode *node, int fd);

/* Makes @node, and every descriptor that it is open as, the file @fd instead. */
gboolean vmctl_nodes_replace (VmctlNodes *nodes, VmctlNode *node, int fd);

/* Call before @name in @parent, which is open as @dir_fd, goes away, to keep its file reachable. */
void vmctl_nodes_unlinking (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name);

/* The disk that removed files still take, because the guest holds them. */
gint64 vmctl_nodes_nameless_bytes (VmctlNodes *nodes);

/* The node of @name in @parent, if the kernel knows it. */
VmctlNode *vmctl_nodes_find (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name);

/* The same for the file with @status. Without a @parent it is found under any name; with one, only
 * the node that is apart for that name. */
VmctlNode *vmctl_nodes_find_file (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                                  const struct stat *status);

/* Call after @node, which may be NULL, has become @name in @parent. */
void vmctl_nodes_moved (VmctlNodes *nodes, VmctlNode *node, VmctlNode *parent, const char *name);

/* The inode number to show. virtiofsd tells files apart by it alone, so it differs between file
 * systems, and between kinds of file that the host gave the same number in turn. */
guint64 vmctl_nodes_number (VmctlNodes *nodes, dev_t device, ino_t inode, mode_t mode);
