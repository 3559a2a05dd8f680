/* Ties the library's asynchronous calls to widgets, and reads their results. */
#pragma once

#include "app/app.h"
#include "model/record.h"

/* The last three arguments of an _async call. @callback gets @data and the GAsyncResult.
 * Destroying @widget cancels the call, and @callback is then not called. */
#define FOR_WIDGET(widget, callback, data)                                                         \
  calls_get_cancellable (widget), calls_deliver, calls_bind (widget, G_CALLBACK (callback), data)
/* The same, for a call that must run to its end whatever becomes of @widget. */
#define UNCANCELLED(widget, callback, data)                                                        \
  NULL, calls_deliver, calls_bind (widget, G_CALLBACK (callback), data)

/* Cancelled when @widget is destroyed. */
GCancellable *calls_get_cancellable (GtkWidget *widget);
gpointer calls_bind (GtkWidget *widget, GCallback callback, gpointer data);
void calls_deliver (GObject *source, GAsyncResult *result, gpointer data);

/* These take @node, straight from a call that may have failed, and give NULL for NULL. An array
 * gives a GPtrArray of values. */
gpointer calls_read (const VmctlType *type, JsonNode *node, GError **error);
VmctlRecord *calls_read_session (JsonNode *node, GError **error);
