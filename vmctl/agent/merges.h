/* A definition's `merge`: settings that vmctl lays over the agent's files in the guest. An entry is
 * PATH=TEXT, and the text is JSON or TOML with placeholders. docs/agents.md lists those. */
#pragma once

#include "model/network.h"

gboolean vmctl_check_merge (const char *entry, GError **error);
/* For `note`, which may also be empty. */
gboolean vmctl_check_guest_file (const char *path, GError **error);

/* @path from the guest's root. It may begin with "~/". */
char *vmctl_guest_path (const char *path);

/* What the placeholders stand for. NULL counts as empty. */
typedef struct
{
  const char *project;
  const char *note;
  GStrv env;
} VmctlMergeValues;

/* Gives a VmctlGuestFile for each path in @entries, with all that they add up to for that path. */
GPtrArray *vmctl_merges_list (GStrv entries, const VmctlMergeValues *values, GError **error);
