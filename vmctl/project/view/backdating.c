/* Lets no file get the same time twice in one second. */
#include "project/view/backdating.h"

/* The clock of files lags by up to a tick. */
#define TICK_MICROSECONDS 20000

/* Git keeps only the low 32 bits of each. */
static gpointer
key_of (const VmctlState *file)
{
  return GSIZE_TO_POINTER (file->inode << 32 | (guint32) file->mtime.tv_sec);
}

void
vmctl_backdating_note (VmctlBackdating *backdating, const VmctlState *file)
{
  gint64 second = file->ctime.tv_sec;

  /* Git itself distrusts a file whose time is the present. */
  if (!vmctl_state_has_bytes (file) || file->mtime.tv_sec == second || second < backdating->second
      || second > g_get_real_time () / G_USEC_PER_SEC)
    return;
  if (backdating->files == NULL)
    backdating->files = g_hash_table_new (NULL, NULL);
  if (second > backdating->second)
    g_hash_table_remove_all (backdating->files);
  backdating->second = second;
  g_hash_table_add (backdating->files, key_of (file));
}

void
vmctl_backdating_settle (VmctlBackdating *backdating, int dir, const char *name, int flags)
{
  struct stat status;

  if (backdating->files == NULL || fstatat (dir, name, &status, flags) < 0)
    return;

  VmctlState file = vmctl_state_of (&status);
  gint64 wait = (backdating->second + 1) * G_USEC_PER_SEC + TICK_MICROSECONDS - g_get_real_time ();

  if (file.ctime.tv_sec != backdating->second
      || !g_hash_table_contains (backdating->files, key_of (&file)))
    return;
  g_usleep ((gulong) CLAMP (wait, 0, 2 * G_USEC_PER_SEC));
  utimensat (dir, name, (struct timespec[]){ file.atime, file.mtime }, flags);
}
