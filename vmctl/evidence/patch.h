/* Patches as git writes them. This needs libgit2, so only jailed helpers link it. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* Callers need not read a larger file: it is only said to differ. */
#define VMCTL_PATCH_MAX_SIZE (32 << 20)

typedef struct
{
  const char *path; /* A leading slash is dropped. */
  mode_t mode;      /* With its type. Anything but a file or a link counts as absent. */
  GBytes *content;  /* A link's is its target. NULL where it is unknown, or too large. */
} VmctlPatchSide;

/* Appends what `git apply` takes to turn @before into @after; nothing if git would see no change.
 * Either may be NULL. Different paths make a rename. Names are quoted, but content is not escaped.
 * Time and memory are bounded whatever the content. */
void vmctl_patch_append (GString *patch, const VmctlPatchSide *before, const VmctlPatchSide *after);
