/* Conflicts as sentences. */
#include "project/conflicts.h"

/* A conflict's detail goes between the two parts. */
static const struct
{
  const char *why;
  const char *advice;
} reasons[] = {
  [VMCTL_CONFLICT_CHANGED] = { "it was changed outside this session" },
  [VMCTL_CONFLICT_LATER] = { "it was changed or moved by the later session",
                             "; undo that one first" },
  [VMCTL_CONFLICT_HIDDEN] = { "it is a hidden file, which is never touched" },
  [VMCTL_CONFLICT_NOT_KEPT] = { "that version was too large to keep, or was replaced before the "
                                "session ended" },
  [VMCTL_CONFLICT_DAMAGED] = { "what the journal held of it is damaged" },
  [VMCTL_CONFLICT_NOT_SAVED] = { "no copy of it could be saved first:",
                                 "; make room on vmctl's disk, or move the file out of the "
                                 "project, and run this again" },
  [VMCTL_CONFLICT_NOT_WRITTEN] = { "it could not be changed:",
                                   "; put that right, and run this again" },
  [VMCTL_CONFLICT_NOT_EMPTY] = { "it is a folder that holds other files" },
  [VMCTL_CONFLICT_RENAMED] = { "it was renamed, and its other name has a conflict" },
  [VMCTL_CONFLICT_NO_FOLDER] = { "something that is no folder is in its way" },
  [VMCTL_CONFLICT_REPOSITORY] = { "the session made this repository, and there is work in it from "
                                  "outside the session" },
  [VMCTL_CONFLICT_LOCKED] = { "git is at work in this repository, or has left a .lock file" },
  [VMCTL_CONFLICT_MOVED] = { "it was changed outside this session too" },
  [VMCTL_CONFLICT_COMMITTED] = { "HEAD is now at a commit that differs in what the session staged",
                                 "; if you have switched branches, switch back" },
  [VMCTL_CONFLICT_CHECKED_OUT] = { "it has been checked out, or is being rebased",
                                   "; leave it first" },
  [VMCTL_CONFLICT_CLASH] = { "git can't have it beside a name that was added outside this "
                             "session" },
  [VMCTL_CONFLICT_NO_OBJECTS] = { "the repository no longer has all the objects that this needs" },
  [VMCTL_CONFLICT_WRECKED] = { "the session left this repository unreadable, and it has changed "
                               "since" },
  [VMCTL_CONFLICT_UNREADABLE] = { "the repository was changed outside this session, and the git on "
                                  "your PATH can't read it" },
  [VMCTL_CONFLICT_OUTDATED] = { "git has repacked the refs, and this session's older journal does "
                                "not have what they were; `git reflog` may" },
  [VMCTL_CONFLICT_REFUSED] = { "it could not be moved:" },
  [VMCTL_CONFLICT_UNSEEN] = { "the guest has changed it since you were shown it",
                              "; look at it again" },
};

char *
vmctl_conflict_explain (VmctlConflict conflict, const char *detail)
{
  const char *why = reasons[conflict].why;
  gboolean expects_detail = g_str_has_suffix (why, ":") || conflict == VMCTL_CONFLICT_LATER;

  return detail == NULL ? g_strconcat (why, reasons[conflict].advice, NULL)
                        : g_strconcat (why, expects_detail ? " " : ": ", detail,
                                       reasons[conflict].advice, NULL);
}
