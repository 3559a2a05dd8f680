/* A shadow is the guest's own version of a path, which it sees in place of the host's. Shadows lie
 * in the session's folder, which the view has at VMCTL_AREA_HELD, and the journal records them
 * under that name too. A shadow with no file there hides the host's. A shadow of a folder hides
 * nothing: each name in it has its own shadow, or is the host's.
 *
 * Paths are the view's. A "place" is where a file really lies. Functions that fail set errno. */
#pragma once

#include "project/git/blob.h"
#include "project/view/nodes.h"
#include "project/view/recorder.h"

typedef struct
{
  VmctlState hosts; /* What the host had at the path when the shadow was made. */
  /* If not, the shadow is a substitute: it follows the host's file, and is no change. */
  gboolean is_changed;
  gboolean was_reported; /* A content of the guest's has been reported as held. */
  gboolean was_routine;  /* Each such content was a step in a tool's ordinary work. */
  VmctlState reported;   /* The last one. */
  gboolean is_by_git;    /* The guest's git has begun to replace the file, in a checkout. */
  /* It stands for a hidden file that git tracks, and the user last staged the blob @users there. */
  gboolean is_committed;
  VmctlGitId users;
} VmctlShadow;

typedef struct VmctlShadows VmctlShadows;

/* Borrows all three. */
VmctlShadows *vmctl_shadows_new (int root, VmctlNodes *nodes, VmctlRecorder *recorder);

VmctlShadow *vmctl_shadows_find (VmctlShadows *shadows, const char *path);

/* The place of the shadow of @path, whether or not there is one. */
char *vmctl_shadow_place (const char *path);

/* The path whose shadow lies at @place; NULL for a place of the host's. */
const char *vmctl_shadow_path (const char *place);

/* The place of what the guest sees at @path. */
char *vmctl_shadows_locate (VmctlShadows *shadows, const char *path);

/* The paths of the shadows below @folder, at any depth, in order. */
GPtrArray *vmctl_shadows_list (VmctlShadows *shadows, const char *folder);
gboolean vmctl_shadows_any_below (VmctlShadows *shadows, const char *folder);

/* The node of what the guest sees at @path, if the kernel knows it. */
VmctlNode *vmctl_shadows_node (VmctlShadows *shadows, const char *path);

/* Whether the guest has the file at @path open for writing. */
gboolean vmctl_shadows_is_being_written (VmctlShadows *shadows, const char *path);

/* Gives @path a shadow with @state and @content, or renews its substitute. What the guest has open
 * there becomes the shadow. */
VmctlShadow *vmctl_shadows_put (VmctlShadows *shadows, const char *path, const VmctlState *hosts,
                                const VmctlState *state, const VmctlContent *content);

/* The same for a path that has no shadow, but @node becomes the shadow, unless it is NULL. */
VmctlShadow *vmctl_shadows_put_as (VmctlShadows *shadows, const char *path, VmctlNode *node,
                                   const VmctlState *hosts, const VmctlState *state,
                                   const VmctlContent *content);

/* Gives @path a shadow that is a hard link of the shadow of @twin. */
VmctlShadow *vmctl_shadows_link (VmctlShadows *shadows, const char *path, const char *twin);

/* Removes the shadow of @path. With @hands_over, what the guest has open becomes the host's file.
 */
void vmctl_shadows_drop (VmctlShadows *shadows, const char *path, gboolean hands_over);

/* Removes what is left in the shadow of a folder in which the guest sees nothing. */
void vmctl_shadows_sweep (VmctlShadows *shadows, const char *folder);
