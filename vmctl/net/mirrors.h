/* The package mirrors that a preset's "mirrors-of" stands for. */
#pragma once

#include "model/network.h"
#include "net/host-mirrors.h"
#include "store/layer.h"

/* A mirror as the guest reaches it. */
typedef struct
{
  char *authority; /* HOST[:PORT] */
  char *path;
  gboolean is_plain;  /* It speaks HTTP without TLS. */
  gboolean is_public; /* It is one that the tool would use with no settings. */
  char *stand_in;     /* For the mirror's login, as a token or as USER:PASSWORD; or NULL. */
  gboolean is_token;
  /* The host's setting that names the mirror; NULL if none does. */
  const VmctlMirrorSetting *setting;
} VmctlMirror;

/* Allows downloads from the mirrors of @tool, and sets the guest's tools up for them. Their logins
 * become secrets that serve only for reading. Fails if there is no mirror, unless @template is NULL
 * and might yet name one. */
gboolean vmctl_network_add_mirrors (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                    VmctlLayer *template, VmctlPackageTool tool, GError **error);

/* Allows downloads from the user's own mirror of a toolchain, whose variable @origin is written as.
 * Gives its URL for the guest, with a stand-in for its login and no slash at the end; NULL if @url
 * is no web address. */
char *vmctl_network_add_download_mirror (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                         const char *url);

/* Writes the guest's settings for @mirrors, a list of VmctlMirror. */
void vmctl_network_add_mirror_settings (VmctlNetwork *network, VmctlPackageTool tool,
                                        const GPtrArray *mirrors);
/* These write or extend the machine-wide settings of the guest's npm, and of its Yarn 2 or later.
 */
void vmctl_network_add_npm_settings (VmctlNetwork *network, const char *text, gboolean append);
void vmctl_network_add_yarn_settings (VmctlNetwork *network, const char *text, gboolean append);

/* The URLs that @tool uses by default in @template, which may be NULL. */
GStrv vmctl_template_mirrors (VmctlLayer *template, VmctlPackageTool tool);
