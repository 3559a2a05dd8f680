/* Repeats in the guest's kernel what the host does to shared files, since neither events nor locks
 * cross virtiofs. @view is where the view is mounted, and @path is relative to that. */
#pragma once

/* Tells the watchers of @path that it was made, changed or removed. */
void mirror_change (const char *view, const char *path);

/* Starts a child that keeps @path locked for as long as the view asks. */
void mirror_lock (const char *view, const char *path);
