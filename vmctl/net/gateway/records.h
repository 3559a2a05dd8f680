/* Reads the SRV, TXT or MX records in a resolver's answer, and writes them anew for the guest. */
#pragma once

#include "net/uplink.h"

typedef enum
{
  RECORDS_FOUND,
  RECORDS_NONE,
  RECORDS_NO_NAME,
  /* The rest are failures. */
  RECORDS_NO_ANSWER,
  RECORDS_MALFORMED,
  RECORDS_TOO_LARGE,
  RECORDS_TOO_MANY,
} RecordsStatus;

/* Where an SRV or MX record sends its client. */
typedef struct
{
  char host[VMCTL_MAX_HOST_NAME + 1];
  guint16 port;
} RecordsTarget;

typedef struct
{
  RecordsStatus status;
  guint16 count;
  GBytes *section; /* As the uplink carries records; NULL if there are none. */
  GArray *targets;
  gboolean is_partial; /* Some were left out on account of @web_host. */
} Records;

Records *records_new (RecordsStatus status);
void records_free (Records *records);

/* Takes from a message the records of @type for its question's name, or for what that is an alias
 * of. With @web_host, leaves out those that lead to another host's port 80 or 443. */
Records *records_parse (const guint8 *bytes, gsize size, guint16 type, const char *web_host);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Records, records_free)
