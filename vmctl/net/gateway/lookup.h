/* Decides what a guest's DNS question gets: a pure function of the policy. */
#pragma once

#include "net/policy.h"

typedef enum
{
  LOOKUP_NO_NAME,
  LOOKUP_NO_RECORDS,
  LOOKUP_ADDRESS, /* The name's made-up address. */
  LOOKUP_RECORDS, /* What the host's resolver has. */
} LookupOutcome;

typedef enum
{
  SERVICE_NONE,
  SERVICE_NEEDED,
  SERVICE_HINT, /* Clients ask for it unbidden, and do without. */
  SERVICE_WEB,  /* A hint that sends HTTP for one name to another host. */
} ServiceKind;

/* The texts are static, or point into the name or the policy. */
typedef struct
{
  LookupOutcome outcome;
  const char *host; /* The name without its well-known service labels. */
  ServiceKind service;
  const char *rule;
  const char *reason; /* Why a name that the guest may reach has no records for it. */
  const char *fix;
  gboolean is_quiet; /* No program fails for want of this answer. */
} LookupRuling;

/* Whether clients ask for @type only as a part of finding a name's addresses. */
gboolean lookup_is_for_address (guint16 type);
/* As "SRV", or "TYPE999". */
char *lookup_name_type (guint16 type);

/* @name is as vmctl_host_normalize() gives it, and no address. */
LookupRuling lookup_decide (const VmctlPolicy *policy, const char *name, guint16 type);
