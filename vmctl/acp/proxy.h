/* Stands between an editor and its agents, one for each project, and decides what each is told. It
 * does no input or output itself. */
#pragma once

#include "base/progress.h"

typedef struct VmctlAcpProxy VmctlAcpProxy;
typedef struct VmctlAcpAgent VmctlAcpAgent;

/* None of these may call the proxy. A @vm is what start() gave. Lines have their line end. */
typedef struct
{
  void (*to_editor) (const char *line, gpointer data);
  /* Begins a start. vmctl_acp_agent_ended() must follow, and vmctl_acp_agent_started() may. */
  gpointer (*start) (VmctlAcpAgent *agent, const char *folder, gpointer data);
  void (*to_agent) (gpointer vm, const char *line);
  void (*stop) (gpointer vm, const char *reason);
  /* What vmctl has to tell the user at the end of a turn, or NULL. */
  char *(*get_news) (gpointer vm);
  gpointer data;
  VmctlProgress progress;
} VmctlAcpHooks;

/* @agent is only for a title, and @project is the value of --project. Either may be NULL. */
VmctlAcpProxy *vmctl_acp_proxy_new (const VmctlAcpHooks *hooks, const char *agent,
                                    const char *project);
/* All its agents must have ended. */
void vmctl_acp_proxy_free (VmctlAcpProxy *proxy);
/* A line, without its end. One that was too long is passed as NULL. */
void vmctl_acp_proxy_read (VmctlAcpProxy *proxy, const char *line, gsize size);

/* @name is the agent's. @project is what its VM shares, or NULL. */
void vmctl_acp_agent_started (VmctlAcpAgent *agent, const char *name, const char *project);
/* Whether it has answered `initialize`. */
gboolean vmctl_acp_agent_is_ready (const VmctlAcpAgent *agent);
/* As vmctl_acp_proxy_read(). */
void vmctl_acp_agent_read (VmctlAcpAgent *agent, const char *line, gsize size);
/* Answers its open requests with @reason, and frees it. */
void vmctl_acp_agent_ended (VmctlAcpAgent *agent, const char *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlAcpProxy, vmctl_acp_proxy_free)
