/* What a session gets of its agent's login, and the session that makes one. */
#pragma once

#include "model/network.h"
#include "net/tokens.h"
#include "session/request.h"

typedef struct
{
  VmctlStore *store;
  const VmctlDefinition *agent;
  VmctlLoginPlace place;
  gboolean signs_in;
  gboolean exists;
  VmctlLogin *login; /* NULL unless the host keeps a login. The caller frees it. */
} VmctlSessionLogin;

/* The login of the agent that @request would start. */
VmctlLoginStatus *vmctl_session_login_describe (VmctlStore *store, const VmctlRequest *request,
                                                GError **error);
/* Fills @sign_in, which is empty, with the request that signs in the agent that @request would
 * start. */
gboolean vmctl_session_login_request_sign_in (VmctlStore *store, const VmctlRequest *request,
                                              VmctlRequest *sign_in, GError **error);

/* Finds the login, and says what the session has. Changes the `keep` of @agent to suit. A sign-in
 * must have its session's name reserved by then. */
gboolean vmctl_session_login_open (VmctlSessionLogin *login, VmctlStore *store,
                                   const VmctlRequest *request, VmctlDefinition *agent,
                                   GError **error);
/* Whether a browser may have to call the guest back. */
gboolean vmctl_session_login_needs_port (const VmctlSessionLogin *login);

/* Watches the agent's hosts, and lets the injector use the login. */
void vmctl_session_login_add_network (const VmctlSessionLogin *login, VmctlNetwork *network);
/* Sets *@rules to what the keeper is told, or to NULL if the session keeps no files. */
gboolean vmctl_session_login_get_kept (const VmctlSessionLogin *login, const GPtrArray *secrets,
                                       VmctlKeptRules **rules, GError **error);
VmctlLoginUse *vmctl_session_login_get_use (const VmctlSessionLogin *login);
