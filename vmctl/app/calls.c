/* Ties the library's asynchronous calls to widgets, and reads their results. */
#include "app/calls.h"

typedef struct
{
  GtkWidget *widget;
  GCancellable *gone;
  GCallback callback;
  gpointer data;
} Binding;

GCancellable *
calls_get_cancellable (GtkWidget *widget)
{
  GCancellable *gone = g_object_get_data (G_OBJECT (widget), "gone");

  if (gone == NULL)
    {
      gone = g_cancellable_new ();
      g_object_set_data_full (G_OBJECT (widget), "gone", gone, g_object_unref);
      g_signal_connect_swapped (widget, "destroy", G_CALLBACK (g_cancellable_cancel), gone);
    }
  return gone;
}

gpointer
calls_bind (GtkWidget *widget, GCallback callback, gpointer data)
{
  Binding binding = { g_object_ref (widget), calls_get_cancellable (widget), callback, data };

  return g_memdup2 (&binding, sizeof binding);
}

void
calls_deliver (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autofree Binding *binding = data;

  if (!g_cancellable_is_cancelled (binding->gone))
    ((void (*) (gpointer, GAsyncResult *)) binding->callback) (binding->data, result);
  g_object_unref (binding->widget);
}

gpointer
calls_read (const VmctlType *type, JsonNode *node, GError **error)
{
  g_autoptr (JsonNode) owned = node;

  if (owned == NULL)
    return NULL;
  return JSON_NODE_HOLDS_ARRAY (owned)
             ? vmctl_list_from_json (type, json_node_get_array (owned), error)
             : vmctl_value_from_json (type, json_node_get_object (owned), error);
}

VmctlRecord *
calls_read_session (JsonNode *node, GError **error)
{
  g_autoptr (JsonNode) owned = node;

  return owned != NULL ? vmctl_record_from_public (json_node_get_object (owned), error) : NULL;
}
