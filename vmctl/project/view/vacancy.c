/* What is served before there is a project. */
#include "project/view/vacancy.h"

#include "base/fd.h"
#include "sandbox/jail.h"

#include <errno.h>
#include <linux/fuse.h>
#include <poll.h>

/* Linux 6.6 added it, and older headers lack it. */
#define OPCODE_STATX 52

static void
vacancy_getattr (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  struct stat status = { .st_ino = inode,
                         .st_mode = S_IFDIR | 0755,
                         .st_nlink = 2,
                         .st_uid = VMCTL_JAIL_ID,
                         .st_gid = VMCTL_JAIL_ID };

  fuse_reply_attr (request, &status, 0);
}

const struct fuse_lowlevel_ops vmctl_vacancy_operations = { .getattr = vacancy_getattr };

/* Other requests get ENOENT. libfuse would say ENOSYS, and the kernel would never ask again, not
 * even the real view. That is right only for statx, which the real view leaves to getattr too. */
static void
answer (struct fuse_session *session, const struct fuse_buf *request)
{
  const struct fuse_in_header *header = request->mem;
  struct fuse_out_header refusal = { sizeof refusal,
                                     header->opcode == OPCODE_STATX ? -ENOSYS : -ENOENT,
                                     header->unique };

  if (header->opcode == FUSE_INIT || header->opcode == FUSE_GETATTR || header->opcode == FUSE_STATFS
      || header->opcode == FUSE_ACCESS)
    fuse_session_process_buf (session, request);
  else if (header->opcode != FUSE_INTERRUPT)
    vmctl_write_all (fuse_session_fd (session), &refusal, sizeof refusal);
}

gboolean
vmctl_vacancy_serve (struct fuse_session *session, int notice)
{
  struct pollfd fds[] = { { fuse_session_fd (session), POLLIN }, { notice, POLLIN } };
  struct fuse_buf request = { 0 };

  while (poll (fds, G_N_ELEMENTS (fds), -1) < 0 || fds[1].revents == 0)
    {
      int size = fds[0].revents != 0 ? fuse_session_receive_buf (session, &request) : -EINTR;

      if (size > 0)
        answer (session, &request);
      else if (size != -EINTR)
        return FALSE;
    }
  return TRUE;
}

void
vmctl_vacancy_take_over (struct fuse_session *session, const struct fuse_buf *first)
{
  /* No request has this number, so the kernel drops the reply. Without the flag, libfuse would
   * make its buffer too small for what the kernel was told. */
  struct
  {
    struct fuse_in_header header;
    struct fuse_init_in body;
  } greeting = { { sizeof greeting, FUSE_INIT, G_MAXUINT64 - 1 },
                 { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION, .flags = FUSE_MAX_PAGES } };

  if (((const struct fuse_in_header *) first->mem)->opcode != FUSE_INIT)
    fuse_session_process_buf (session,
                              &(struct fuse_buf){ .size = sizeof greeting, .mem = &greeting });
}
