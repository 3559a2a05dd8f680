/* What the editor and one agent each call a project's files and its sessions. */
#pragma once

#include <glib.h>

typedef struct
{
  char *opened;  /* The folder as the editor spells it, which may be through a link. */
  char *real;    /* That folder's real path, or the real path of --project. */
  char *tag;     /* Begins the editor's id of each session, so that no VM can speak for another. */
  char *project; /* What the VM shares. NULL until it runs, and if it shares nothing. */
  char *guest;   /* Where the agent works. NULL until the VM runs. */
} VmctlAcpFolders;

/* @fixed is the folder that --project names, or NULL. */
VmctlAcpFolders *vmctl_acp_folders_new (const char *opened, const char *fixed);
void vmctl_acp_folders_set_project (VmctlAcpFolders *folders, const char *project);
void vmctl_acp_folders_free (VmctlAcpFolders *folders);

/* Each of the three gives the editor's name for what the agent names, or NULL if the editor must
 * not be pointed there. A path must lead into the project, whatever links the guest has made. */
char *vmctl_acp_path_for_editor (const VmctlAcpFolders *folders, const char *path);
char *vmctl_acp_uri_for_editor (const VmctlAcpFolders *folders, const char *uri);
char *vmctl_acp_session_for_editor (const VmctlAcpFolders *folders, const char *id);

char *vmctl_acp_uri_for_agent (const VmctlAcpFolders *folders, const char *uri);
/* NULL if the session is another folder's. */
char *vmctl_acp_session_for_agent (const VmctlAcpFolders *folders, const char *id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlAcpFolders, vmctl_acp_folders_free)
