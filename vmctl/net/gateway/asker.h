/* Asks the host's resolver for records, with queries of the gateway's own. */
#pragma once

#include "net/gateway/dialer.h"
#include "net/gateway/records.h"

typedef struct Asker Asker;
typedef void (*AskerFunc) (const Records *records, gpointer data);

/* An asker lasts as long as the process. */
Asker *asker_new (Dialer *dialer);
/* Calls @done once, and perhaps before it returns. @web_host is for records_parse(). */
void asker_ask (Asker *asker, const char *name, guint16 type, const char *web_host, AskerFunc done,
                gpointer data);
