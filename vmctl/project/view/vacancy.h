/* What is served before there is a project: an empty folder. virtiofsd and the guest can then mount
 * the view ahead of time, though a jail's folders are fixed when it starts. */
#pragma once

#include <fuse_lowlevel.h>
#include <glib.h>

extern const struct fuse_lowlevel_ops vmctl_vacancy_operations;

/* Serves until @notice becomes readable, and leaves no request unanswered. */
gboolean vmctl_vacancy_serve (struct fuse_session *session, int notice);

/* The real view calls this with the first request that it reads. The kernel has greeted only the
 * empty view, so this repeats the greeting for libfuse. */
void vmctl_vacancy_take_over (struct fuse_session *session, const struct fuse_buf *first);
