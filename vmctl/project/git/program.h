/* Runs the host's git on a repository that a guest has written to. Git takes only the refs, the
 * index and the objects from there. Its configuration is vmctl's own, so it runs no hook or filter,
 * and it follows no replace ref. */
#pragma once

#include "project/journal/content.h"

#include <gio/gio.h>

typedef struct
{
  char *folder;      /* The repository's own, as a path in the jail. */
  char *scratch;     /* A repository with no refs, which shares the objects of that one. */
  char *files;       /* An empty work tree. */
  char *lender;      /* A further folder of objects to read, or NULL. */
  gint64 max_output; /* The most bytes of any file that git writes. */
  guint max_seconds; /* For each run of git. */
  gboolean is_sha256;
  gboolean is_partial; /* It may lack objects, which git would fetch when needed. */
  gboolean borrows;    /* Some objects lie in another repository. */
} VmctlGit;

/* If it is not, the host has no git that could be lied to either. */
gboolean vmctl_git_is_installed (void);

/* For the repository at the view's @folder, below the jail's @top. */
VmctlGit *vmctl_git_new (const char *top, const char *folder, GError **error);
void vmctl_git_free (VmctlGit *git);

/* From now on, git takes @content for the list of commits at which history is cut off. */
gboolean vmctl_git_set_shallow (VmctlGit *git, const VmctlContent *content);

/* Runs git with the refs and the index in @dir, which need not be the repository's own folder.
 * @input may be NULL. Gives what git printed. Fails with INVALID_DATA if git itself refuses. */
GString *vmctl_git_run (VmctlGit *git, const char *dir, const GString *input,
                        const char *const *arguments, GError **error);

/* The same, with what it prints going to @output. */
gboolean vmctl_git_run_with_fds (VmctlGit *git, const char *dir, int input, int output,
                                 const char *const *arguments, GError **error);

/* Starts git with no refs, and with @channel as its input and output. Gives 0 if that fails. The
 * caller must reap the process. */
GPid vmctl_git_start (VmctlGit *git, int channel, const char *const *arguments);

/* The next part of @text up to @separator, which it replaces with a 0. NULL at the end. */
char *vmctl_git_next (GString *text, gsize *at, char separator);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlGit, vmctl_git_free)
