/* The store's removed.jsonl, which has a VmctlRemovedSession for each session that was removed. It
 * is only ever appended to. Once it is large, it takes the place of removed.jsonl.1. */
#pragma once

#include "model/mandate.h"
#include "model/record.h"
#include "store/store.h"

/* The line that says that the session of @record is being removed now. */
char *vmctl_removals_describe (const VmctlRecord *record, const char *why);
gboolean vmctl_removals_append (VmctlStore *store, const char *line, GError **error);

/* If @error says that there is no session @reference, and one of that name or id was removed, has
 * it say when. */
void vmctl_removals_explain (VmctlStore *store, const char *reference, GError **error);
