/* What the host and vmctl-guest agree on, so that a guest trusts the session's CA and the
 * company's. Shared with vmctl-guest, so it uses libc alone. */
#pragma once

/* Where Debian and its kin keep the certificates that they trust, host and guest alike. */
#define VMCTL_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

/* The guest's folder for these files is in memory, and so no part of the disk's diff. */
#define VMCTL_TRUST_FOLDER "/run/vmctl/trust"
#define VMCTL_TRUST_EXTRA "extra.crt" /* The host's certificates, between the marks below. */
#define VMCTL_TRUST_JAVA "cacerts"    /* Those and the system's, as a Java key store. */

/* What is added to a bundle is between these marks, so that it can be taken out again. */
#define VMCTL_TRUST_BEGIN "\n# vmctl: begin\n"
#define VMCTL_TRUST_END "# vmctl: end\n"

/* The variables for the programs that bring their own roots, or look for them elsewhere. */
#define VMCTL_TRUST_VARIABLES(bundle, folder)                                                      \
  "SSL_CERT_FILE=" bundle, "CURL_CA_BUNDLE=" bundle, "REQUESTS_CA_BUNDLE=" bundle,                 \
      "HTTPLIB2_CA_CERTS=" bundle, "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" bundle,                     \
      "NODE_EXTRA_CA_CERTS=" folder "/" VMCTL_TRUST_EXTRA,                                         \
      "DENO_CERT=" folder "/" VMCTL_TRUST_EXTRA,                                                   \
      "JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore=" folder "/" VMCTL_TRUST_JAVA
#define VMCTL_GUEST_TRUST_VARIABLES VMCTL_TRUST_VARIABLES (VMCTL_CA_BUNDLE, VMCTL_TRUST_FOLDER)
