/* What a session gets of its agent's login, and the session that makes one. */
#pragma once

#include "model/credential.h"
#include "net/login.h"
#include "session/request.h"

typedef struct
{
  VmctlLoginPlace place;
  gboolean signs_in;
  gboolean exists;
  VmctlOldLogin *login; /* Only on the host. */
} VmctlSessionLogin;

/* The agent's "name", where its "login" lives, and whether a sign-in is "needed" before a session
 * with @request would be of any use. */
JsonObject *vmctl_session_login_describe (VmctlStore *store, const VmctlRequest *request,
                                          GError **error);
/* Fills @sign_in, which is empty, with what signs in the agent that @request would start. */
gboolean vmctl_session_login_plan_sign_in (VmctlStore *store, const VmctlRequest *request,
                                           VmctlRequest *sign_in, GError **error);

/* Finds the login, and says what the session has. Changes the `keep` of @plan to suit. A sign-in
 * must have its session's name reserved by then. */
gboolean vmctl_session_login_open (VmctlSessionLogin *login, VmctlStore *store,
                                   const VmctlRequest *request, VmctlDefinition *plan,
                                   GError **error);
void vmctl_session_login_clear (VmctlSessionLogin *login);
/* Whether a browser may have to call the guest back. */
gboolean vmctl_session_login_needs_port (const VmctlSessionLogin *login, VmctlStore *store,
                                         VmctlSettings *settings);

/* These add to the network, to the keeper's rules, and to what the supervisor is told. */
void vmctl_session_login_add_network (const VmctlSessionLogin *login, VmctlStore *store,
                                      const VmctlDefinition *plan, JsonObject *network);
void vmctl_session_login_add_rules (const VmctlSessionLogin *login, VmctlSettings *settings,
                                    JsonObject *rules);
void vmctl_session_login_add_facts (const VmctlSessionLogin *login, VmctlSettings *settings,
                                    JsonObject *facts);
