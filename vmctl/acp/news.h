/* What a terminal's user learns from the bell and the summary, for one who has only an editor. */
#pragma once

#include "store/store.h"

/* Markdown on what the running @session was denied and what it holds back, but for the sentences in
 * the set @told, to which it adds. NULL if nothing is new. */
char *vmctl_acp_news (VmctlStore *store, const char *session, GHashTable *told);
