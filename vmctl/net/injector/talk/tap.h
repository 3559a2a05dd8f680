/* Reads the conversation out of the traffic with a model's API. A tap gets copies of the bytes that
 * pass, and has no way to change or to hold them. */
#pragma once

#include "net/injector/swap.h"
#include "net/report.h"

/* What the taps of one session share. */
typedef struct Talk Talk;
/* Listens to one request and its response, or to one WebSocket. */
typedef struct Tap Tap;

/* Keeps a reference to @secrets, a list of VmctlSecret whose values no event may hold. */
Talk *talk_new (GPtrArray *secrets, VmctlReportFunc report, gpointer data);
void talk_free (Talk *talk);

typedef struct
{
  const char *host;
  const char *path;
  const char *coding; /* The request's Content-Encoding, or NULL. */
  gboolean is_websocket;
  const Swap *swap; /* Its keys are kept out of the events too. May be NULL. */
} TapTarget;

/* NULL if the path is none of a model's API. What @target points to outlives the tap. Each function
 * below does nothing with a NULL tap. */
Tap *tap_new (Talk *talk, const TapTarget *target);
void tap_take_request (Tap *tap, const void *data, gsize size);
void tap_end_request (Tap *tap);
void tap_begin_reply (Tap *tap, guint status, const char *coding);
void tap_take_reply (Tap *tap, const void *data, gsize size);
/* Reports what is left, however the exchange ended, and frees @tap. */
void tap_close (Tap *tap);
