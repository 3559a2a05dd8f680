/* VmctlClient, and its calls about the host as a whole. */
#include "api/task.h"
#include "base/text.h"
#include "checks/doctor.h"
#include "checks/state.h"
#include "config.h"
#include "history/prune.h"
#include "history/usage.h"

typedef struct
{
  VmctlClient *client;
  VmctlProgressKind kind;
  char *text;
  double fraction;
} Report;

G_DEFINE_FINAL_TYPE (VmctlClient, vmctl_client, G_TYPE_OBJECT)

static void
vmctl_client_finalize (GObject *object)
{
  vmctl_client_set_progress (VMCTL_CLIENT (object), NULL, NULL, NULL);
  g_clear_pointer (&VMCTL_CLIENT (object)->store, vmctl_store_free);
  G_OBJECT_CLASS (vmctl_client_parent_class)->finalize (object);
}

static void
vmctl_client_class_init (VmctlClientClass *class)
{
  G_OBJECT_CLASS (class)->finalize = vmctl_client_finalize;
}

static void
vmctl_client_init (VmctlClient *client)
{
}

const char *
vmctl_get_version (void)
{
  return VMCTL_VERSION;
}

VmctlClient *
vmctl_client_new (const char *home)
{
  VmctlClient *client = g_object_new (VMCTL_TYPE_CLIENT, NULL);

  client->store = vmctl_store_new (home);
  return client;
}

static void
deliver_report (gpointer data)
{
  g_autofree Report *report = data;
  g_autofree char *text = report->text;
  const VmctlProgress *progress = &report->client->progress;

  if (progress->func != NULL)
    progress->func (report->kind, text, report->fraction, progress->data);
}

/* The client outlives the report, because a task holds the client and finishes after its reports.
 */
static void
post_report (VmctlProgressKind kind, const char *text, double fraction, gpointer client)
{
  Report report = { client, kind, g_strdup (text), fraction };

  vmctl_task_post (deliver_report, g_memdup2 (&report, sizeof report));
}

void
vmctl_client_set_progress (VmctlClient *client, VmctlProgressFunc func, gpointer user_data,
                           GDestroyNotify destroy)
{
  if (client->destroy_progress != NULL)
    client->destroy_progress (client->progress.data);
  client->destroy_progress = destroy;
  client->progress = (VmctlProgress){ func, user_data };
  client->store->progress = (VmctlProgress){ func != NULL ? post_report : NULL, client };
}

JsonNode *
vmctl_client_doctor (VmctlClient *client, GCancellable *cancellable, GError **error)
{
  return vmctl_return_list (&vmctl_diagnosis_type, vmctl_doctor (client->store, cancellable, error),
                            error);
}

JsonNode *
vmctl_client_check (VmctlClient *client, const char *agent, GCancellable *cancellable,
                    GError **error)
{
  return vmctl_return_list (&vmctl_diagnosis_type,
                            vmctl_check (client->store, agent, cancellable, error), error);
}

JsonNode *
vmctl_client_get_usage (VmctlClient *client, GCancellable *cancellable, GError **error)
{
  return vmctl_return_value (vmctl_usage, vmctl_usage_measure (client->store, cancellable, error),
                             error);
}

JsonNode *
vmctl_client_prune (VmctlClient *client, const char *older_than, const char *max_size,
                    gboolean dry_run, GCancellable *cancellable, GError **error)
{
  gint64 seconds = VMCTL_KEEP_AS_SET;
  gint64 bytes = VMCTL_KEEP_AS_SET;

  if ((older_than != NULL && !vmctl_parse_time (older_than, &seconds, error))
      || (max_size != NULL && !vmctl_parse_size (max_size, &bytes, error)))
    return NULL;
  return vmctl_return_value (
      vmctl_pruned, vmctl_prune (client->store, seconds, bytes, dry_run, cancellable, error),
      error);
}

GBytes *
vmctl_unescape (const char *text)
{
  return g_string_free_to_bytes (vmctl_text_unescape (text));
}
