/* Chooses sessions by what they were, and by what they did. */
#pragma once

#include "history/record.h"

/* As for vmctl_client_search_sessions(). A session must meet each member that is set. */
typedef struct
{
  gboolean running;
  const char *agent;
  const char *since;
  const char *flag;
  const char *host;
  const char *file;
} VmctlSessionFilter;

/* The records that meet @search, newest first, each with its verdict if it has ended and can be
 * read. Works out the findings that are missing, and gives notice of the sessions that may match
 * unseen. */
GPtrArray *vmctl_session_search (VmctlStore *store, const VmctlSessionFilter *search,
                                 GCancellable *cancellable, GError **error);
