/* The view: a FUSE passthrough of the shared folders, and the one place where they are policed.
 * Every file seems to belong to the guest's user, and none can be made set-id or a device. It has
 * no extended attributes, and so no capabilities. Single-threaded, as virtiofsd is. */
#pragma once

#include "model/change.h"
#include "project/layout.h"
#include "project/view/branches.h"
#include "project/view/guard.h"
#include "project/view/nodes.h"
#include "project/view/shadows.h"
#include "project/view/truth.h"
#include "project/view/turns.h"

#include <fuse_lowlevel.h>

typedef struct VmctlLocks VmctlLocks;
typedef struct VmctlReplay VmctlReplay;
typedef struct VmctlWatcher VmctlWatcher;

/* The FUSE session's user data. */
typedef struct
{
  const VmctlShare *share;
  int root;
  VmctlNodes *nodes;
  VmctlJournal *journal;
  VmctlRecorder *recorder;
  VmctlTurns *turns;
  VmctlGuard *guard;
  VmctlShadows *shadows;
  GQueue unsettled;      /* The paths whose shadows may be ready to pass. */
  GHashTable *postponed; /* Those that are settled again when the guest's git ends a checkout. */
  VmctlBranches *branches;
  VmctlWatcher *watcher;
  VmctlReplay *replay;
  VmctlLocks *locks;
  GHashTable *reported;
  guint reports[G_MAXINT8][VMCTL_N_REFUSALS]; /* How many of each kind and reason. */
  guint descriptor_limit; /* Of virtiofsd, whose limit is the same as the view's. */
  guint lookups_when_crowded;
} VmctlView;

void vmctl_view_add_lookup_operations (struct fuse_lowlevel_ops *operations);
void vmctl_view_add_name_operations (struct fuse_lowlevel_ops *operations);
void vmctl_view_add_file_operations (struct fuse_lowlevel_ops *operations);
void vmctl_view_rename (fuse_req_t request, fuse_ino_t old_parent, const char *old_name,
                        fuse_ino_t new_parent, const char *new_name, unsigned int flags);

/* The mode that a file gets when the guest asks for @wanted. @current is 0 for a new file. */
mode_t vmctl_view_safe_mode (mode_t wanted, mode_t current);

/* For the operations. Those that fail set errno. */

/* Just long enough for the stat that virtiofsd makes after each lookup. The guest caches too. */
#define VMCTL_VIEW_ATTRIBUTE_SECONDS 0.05

VmctlNode *vmctl_view_node (fuse_req_t request, fuse_ino_t inode);

/* As vmctl_nodes_open(). */
int vmctl_view_open (fuse_req_t request, fuse_ino_t inode);

/* Turns the host's @status of @node into what the guest sees. */
void vmctl_view_disguise (VmctlNode *node, struct stat *status);

/* Tells the supervisor. A report is a line in a pipe rather than a message, so that the view need
 * not wait for the supervisor, nor find a free descriptor. */
void vmctl_view_send (VmctlViewReportKind kind, const char *path);

/* The same, but once for each kind and path. Leaves errno alone. */
void vmctl_view_report (VmctlView *view, VmctlViewReportKind kind, const char *path);

/* For a path that is held, or taken back. Either can be reported again after the other. */
void vmctl_view_report_turn (VmctlView *view, VmctlViewReport report);

/* Reports @path for the summary to explain, sets errno to @failure, and gives FALSE. */
gboolean vmctl_view_refuse (VmctlView *view, VmctlRefusal reason, const char *path, int failure);

/* Whether the file has names that the guest didn't give it, and that may lie anywhere. */
gboolean vmctl_view_has_other_links (VmctlView *view, const VmctlState *file);

/* Describes @name in @parent, with a new reference. @parent_fd is the host's folder, or -1. */
gboolean vmctl_view_look_up (fuse_req_t request, fuse_ino_t parent, int parent_fd, const char *name,
                             struct fuse_entry_param *entry);

/* Replies with errno, unless @succeeded. */
void vmctl_view_reply (fuse_req_t request, gboolean succeeded);

/* In names.c. Removes @path, with the @flags of unlinkat(). @parent is its folder's node, or NULL.
 */
gboolean vmctl_view_remove (VmctlView *view, VmctlNode *parent, const char *path, int flags);

/* In substitutes.c: what the guest sees. */

/* Brings the substitute at @path, if one is due there, into step with the host. */
gboolean vmctl_view_refresh (VmctlView *view, const char *path);

gboolean vmctl_view_read_state (VmctlView *view, const char *path, VmctlState *state);

/* The content of the mixed file at @place, which is as @state says. NULL unless it is a regular
 * file within their limit. */
GBytes *vmctl_view_read_mixed (VmctlView *view, const char *place, const VmctlState *state);

/* The names in @folder, hidden ones included; and only those that are shadows. */
GPtrArray *vmctl_view_list (VmctlView *view, const char *folder);
GPtrArray *vmctl_view_list_shadows (VmctlView *view, const char *folder);

/* In arrivals.c. */

/* Whether the guest's file at @path, which has @mode and lies at @place, is a harmless part of a
 * repository, worktree or submodule that comes or goes. One that it opens is policed from now on.
 */
gboolean vmctl_view_lets_git_pass (VmctlView *view, const char *path, const char *place,
                                   mode_t mode);

/* Whether @folder is a submodule's repository, and @given, unless that is NULL, leads from there to
 * its only checkout. */
gboolean vmctl_view_is_checkout (VmctlView *view, const char *folder, const char *given);

/* Whether @path belongs to a worktree whose checkout only the guest has. It is no change. */
gboolean vmctl_view_is_astray (VmctlView *view, const char *path);

typedef enum
{
  VMCTL_GIT_WRITTEN, /* A shadow has been written to the host. */
  VMCTL_GIT_LEFT,    /* The guest has removed a folder. */
  VMCTL_GIT_ASTRAY,
} VmctlGitEvent;

/* Marks the shadows as unsettled that may have been waiting for @event at @path. */
void vmctl_view_queue_git (VmctlView *view, const char *path, VmctlGitEvent event);

/* In settings.c. @hosts is the content of the host's file, which is @now. Free the result's
 * "users". */
VmctlGitOwner vmctl_view_find_owner (VmctlView *view, const char *path, const VmctlState *now,
                                     GBytes *hosts);

/* Whether the guest's git is changing its configuration at @path, from the version that it has. */
gboolean vmctl_view_is_locked (VmctlView *view, const char *path);

/* Brings the host's changes to other keys into the configuration that the guest has changed. */
gboolean vmctl_view_follow_settings (VmctlView *view, const char *path);

/* In tokens.c. The host's file at @path is a mixed one with tokens, and is as @hosts says. */

/* Whether the guest wrote each token there. */
gboolean vmctl_view_has_only_own_tokens (VmctlView *view, const char *path,
                                         const VmctlState *hosts);

/* Whether the guest's change from @found to @own could send a token of the user's elsewhere. */
gboolean vmctl_view_steers_token (VmctlView *view, const char *path, const VmctlState *hosts,
                                  const VmctlState *found, const VmctlState *own);

/* In vetting.c. */

/* Whether a whole file can be vetted on its way to @path, and needs no shadow there. */
gboolean vmctl_view_vets (VmctlView *view, const char *path);

/* Gives @path the file at @place as @verdict says, which has mended it or found no news. If the
 * guest keeps its own version, @node becomes that, unless it is NULL. */
gboolean vmctl_view_carry_out (VmctlView *view, const VmctlRuling *verdict, const char *place,
                               const char *path, VmctlNode *node);

/* The same for a hard link from @twin. */
gboolean vmctl_view_link_mended (VmctlView *view, const VmctlRuling *verdict, const char *twin,
                                 const char *path);

/* The host's share of those two. A new file gets @mode. */
gboolean vmctl_view_mend (VmctlView *view, const char *path, mode_t mode,
                          const VmctlRuling *verdict);

/* In replacing.c. Makes the host's @path, which is @hosts, be @state with @content. */
VmctlConflict vmctl_view_replace (VmctlView *view, const char *path, const VmctlState *hosts,
                                  const VmctlState *state, const VmctlContent *content);

/* In committed.c: git's version of a file, which is the one in the index. */

/* As a checkout would write it. NULL if git doesn't track @path, or its repository is not shared.
 */
GBytes *vmctl_view_read_committed (VmctlView *view, const char *path);

/* Makes that the substitute of the hidden file at @path. FALSE if there is none. */
gboolean vmctl_view_show_committed (VmctlView *view, const char *path);

/* Keeps such a substitute in step with the host. FALSE if it is no longer due, and was dropped. */
gboolean vmctl_view_renew_committed (VmctlView *view, const char *path);

/* Makes the changed shadow of a hidden file, which is as @own says, its substitute again: if it
 * @is_as_found, or only follows the guest's checkout. Gives whether it did. */
gboolean vmctl_view_keep_as_committed (VmctlView *view, const char *path, const VmctlState *own,
                                       gboolean is_as_found);

/* Whether the held change may be a passing state of a checkout. If so, it is settled again later.
 */
gboolean vmctl_view_postpone (VmctlView *view, const char *path, const VmctlState *own);

/* Call when the name @changed has been made or removed, which may have ended a checkout. */
void vmctl_view_end_checkout (VmctlView *view, const char *changed);

/* In notes.c: the agent's memory. All but the first change and refuse nothing elsewhere. */

/* Whether the memory may have a file of @mode at @path. */
gboolean vmctl_notes_admit (const char *path, mode_t mode);

/* The mode to use in place of @mode, for @inode or a new name in it. */
mode_t vmctl_notes_mode (fuse_req_t request, fuse_ino_t inode, mode_t mode, gboolean is_folder);

gboolean vmctl_notes_have_room (VmctlView *view, const char *path, gint64 bytes);

/* Whether @inode, which @fd is, may become long enough for @length bytes at @offset. */
gboolean vmctl_notes_may_reach (fuse_req_t request, fuse_ino_t inode, int fd, gint64 offset,
                                gint64 length);

/* In passing.c. */

/* Passes on what it may of the unsettled shadows. Leaves errno alone. */
void vmctl_view_settle (VmctlView *view);

/* Puts the held change at @path into the project, as the user has asked. */
VmctlConflict vmctl_view_apply (VmctlView *view, const char *path, gboolean force);

/* What that would give. Changes nothing, and so can't tell of a failure to write. */
VmctlConflict vmctl_view_foresee (VmctlView *view, const char *path, gboolean force);

/* In applying.c. Serves the client that waits at VMCTL_VIEW_SOCKET_FD. */
void vmctl_view_serve_apply (VmctlView *view);

/* In inheriting.c. Gives a shadow to each entry that the journal has at the view's start. */
gboolean vmctl_view_inherit (VmctlView *view);

/* In telling.c. @own is the guest's file at @path. */

void vmctl_view_tell_held (VmctlView *view, const char *path, VmctlHold hold,
                           const VmctlState *own);

/* The change has stopped being held, with no apply. @shadow is a copy from before that. */
void vmctl_view_tell_passed (VmctlView *view, const char *path, VmctlHold hold,
                             const VmctlState *own, const VmctlShadow *shadow);

/* After the rename of a shadow, and before it is settled. */
void vmctl_view_tell_moved (VmctlView *view, const char *from, const char *to);

/* In change.c: what must come before any change. Whether or not those that begin or prepare
 * succeed, the operation ends with one of the last three. */

/* Whether the guest is kept from the host's file at @path, and has nothing in its place. */
gboolean vmctl_view_hides (VmctlView *view, const char *path);

/* Whether the rules allow @operation, and the file at @path is not hidden. Saves nothing. */
gboolean vmctl_view_allow (VmctlView *view, const char *path, VmctlOperation operation,
                           mode_t mode);

/* Whether the quota has room for @bytes more at @path or, with NULL, in the file that was begun. */
gboolean vmctl_view_has_room (VmctlView *view, const char *path, gint64 bytes);

/* Whether the guest's file at the place @from, or at none with NULL, may be at @to. */
gboolean vmctl_view_allow_content (VmctlView *view, const char *from, const char *to);

/* Whether the change must go to a shadow, and not to the host. */
gboolean vmctl_view_needs_shadow (VmctlView *view, const char *path, const VmctlIntent *intent);

/* Before the host's file at @path changes; before its name does; and before its shadow does. */
gboolean vmctl_view_begin (VmctlView *view, const char *path);
gboolean vmctl_view_begin_name (VmctlView *view, const char *path);
gboolean vmctl_view_begin_shadow (VmctlView *view, const char *path);

/* Before @path is made or removed, which must be allowed. Gives the descriptor of the folder to do
 * that in, the host's or a shadow's, or -1. */
int vmctl_view_prepare_path (VmctlView *view, const char *path, const VmctlIntent *intent);

/* Whether @name in the folder @parent may be made or removed. Gives its path, or NULL. */
char *vmctl_view_allow_name (VmctlView *view, const VmctlNode *parent, const char *name,
                             const VmctlIntent *intent);

/* Before the attributes of @inode change or, if the guest @writes, its content. Gives its O_PATH
 * descriptor, or -1. */
int vmctl_view_prepare_file (fuse_req_t request, fuse_ino_t inode, gboolean writes);

/* Whether @node may also become @name in @parent. */
gboolean vmctl_view_allow_link (VmctlView *view, const VmctlNode *node, const VmctlNode *parent,
                                const char *name);

/* Only has the journal note what is left. Leaves errno alone. */
void vmctl_view_end (VmctlView *view, gboolean wrote, gboolean succeeded);

/* Also reports @path, if it changed on the host, and settles the shadows that were begun. One whose
 * content the guest @wrote waits until it is closed. Gives @succeeded. */
gboolean vmctl_view_conclude (VmctlView *view, const char *path, gboolean wrote,
                              gboolean succeeded);

/* The same for @name in @inode or, with NULL, for @inode. */
gboolean vmctl_view_finish (fuse_req_t request, fuse_ino_t inode, const char *name, gboolean wrote,
                            gboolean succeeded);

/* In watcher.c: reports what the host saves. */

VmctlWatcher *vmctl_watcher_new (VmctlView *view);

/* Watches the folder @node, which is @inode at @path, for as long as the kernel knows it. */
void vmctl_watcher_add (VmctlWatcher *watcher, VmctlNode *node, const char *path, guint64 inode);

/* What to give poll(). */
int vmctl_watcher_get_fd (VmctlWatcher *watcher);
int vmctl_watcher_get_timeout (VmctlWatcher *watcher);

/* Call after each poll(). Reports what is due, and gives whether anything was. */
gboolean vmctl_watcher_dispatch (VmctlWatcher *watcher, gboolean is_readable);
