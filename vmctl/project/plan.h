/* A share's plan: which folders the guest gets, where, and under which rules. It is worked out
 * before the start, and kept in the session's folder.
 *
 *   mode           live, review, ro or none
 *   folders        [{name, host, guest, identity}]; the name is its area in the view
 *   private        folders of the project that the guest has on its own disk
 *   cache          those that it has on the cache's
 *   mount_points   those, and others that something is mounted on
 *   quota          bytes by which the guest may grow them, or 0
 *   own_files      as in own-files.h
 *   hide, unhide, and the lists of share/project.yaml */
#pragma once

#include "store/store.h"

/* Gives the notices that a start with @plan deserves. */
void vmctl_share_announce (VmctlStore *store, JsonObject *plan);

gboolean vmctl_share_has_mode (JsonObject *plan, const char *mode);

/* The folder whose area is @name, or NULL. */
JsonObject *vmctl_share_folder (JsonObject *plan, const char *name);

/* Swaps the beginning of @path from one key of a shared folder to another, as from "host" to
 * "name". NULL if it lies in none. */
char *vmctl_share_translate (JsonObject *plan, const char *path, const char *from_key,
                             const char *to_key);

/* An O_PATH descriptor of @folder on the host; -1 if another has taken its place. */
int vmctl_share_open_folder (JsonObject *folder);

/* What tells the open folder from a later one at the same path, also after a reboot. */
char *vmctl_folder_identity (int fd);

/* A path of the view's as users know it: relative to the project or, in a mount, absolute. */
char *vmctl_share_show_path (JsonObject *plan, const char *path);
