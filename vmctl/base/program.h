/* Finds and runs programs: the host's, and vmctl's own helpers. */
#pragma once

#include "base/transcript.h"

#define VMCTL_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The error names @package, the Debian package that has it. */
char *vmctl_find_program (const char *name, const char *package, GError **error);

/* The paths of vmctl's own files, both in the build tree and in an installed copy. */
char *vmctl_helper_path (const char *name);
char *vmctl_data_path (const char *relative);
char *vmctl_apparmor_profile_path (void);

/* Runs @argv to its end, with both outputs going to @transcript, or only into the error where that
 * is NULL. @env adds K=V entries to the environment. The program dies with the calling thread. */
gboolean vmctl_run (const char *const *argv, const char *const *env, VmctlTranscript *transcript,
                    GCancellable *cancellable, GError **error);

/* The standard output of a quick program, or NULL if it failed. */
char *vmctl_run_for_output (const char *const *argv, GCancellable *cancellable);

/* A child set-up function: the terminal's signals then don't reach the child. */
void vmctl_leave_terminal (gpointer data);

/* Starts the helper @name apart from the caller's terminal, streams and folder. Its only variables
 * are those in @env, which may be NULL. It takes @fd, and has it as VMCTL_HELPER_FD. */
#define VMCTL_HELPER_FD 3
GSubprocess *vmctl_spawn_helper (const char *name, int fd, char **env, GError **error);
