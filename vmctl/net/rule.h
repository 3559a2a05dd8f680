/* One rule of a network policy: [METHOD,... ]HOSTS[:PORT][/PATH]. */
#pragma once

#include "net/host.h"

#define VMCTL_MAX_RULE_PATH 1000
#define VMCTL_ANY_PATH "/**"

typedef enum
{
  VMCTL_RULE_HOST,
  VMCTL_RULE_DOMAIN, /* Every name below the domain. */
  VMCTL_RULE_NETWORK,
  VMCTL_RULE_PUBLIC,
  VMCTL_RULE_PRESET,
  VMCTL_RULE_VIA, /* Addresses that allowed names may lead to. The guest can't name them itself. */
} VmctlRuleKind;

typedef struct
{
  VmctlRuleKind kind;
  char name[VMCTL_MAX_HOST_NAME + 1];
  VmctlAddress network;
  guint bits;
  guint16 port;  /* 0 if the rule names no port. */
  guint methods; /* From vmctl_rule_method_bit(); 0 for any. */
  /* A pattern, as vmctl_url_path_normalize() gives it. Empty in a rule for whole connections. */
  char path[VMCTL_MAX_RULE_PATH + 1];
} VmctlRule;

/* The methods that a rule may name, ending with NULL. "READ" stands for GET, HEAD, and a POST that
 * only reads; see net/reading.h. */
extern const char *const vmctl_rule_methods[];
/* 0 for any other word. */
guint vmctl_rule_method_bit (const char *method);
/* Whether @method changes nothing on a server, whatever the body. */
gboolean vmctl_method_only_reads (const char *method);

/* The error suggests the right spelling, where that can be guessed. */
gboolean vmctl_rule_parse (const char *text, VmctlRule *rule, GError **error);
/* The rule's one standard spelling. */
char *vmctl_rule_print (const VmctlRule *rule);

/* Whether @rule has methods or a path. */
gboolean vmctl_rule_is_for_requests (const VmctlRule *rule);
/* Whether @rule is for each request with @method, whatever its body. */
gboolean vmctl_rule_names_method (const VmctlRule *rule, const char *method);
gboolean vmctl_rule_names_one_host (const VmctlRule *rule);
/* Whether @rule is HOST[:PORT] and nothing more. */
gboolean vmctl_rule_is_one_host (const VmctlRule *rule);
/* The host of a @rule that names one, as vmctl_host_normalize() gives it. */
char *vmctl_rule_host (const VmctlRule *rule);
