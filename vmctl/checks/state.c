/* Checks what is stored against its digests, and what runs against how it started. */
#include "checks/state.h"

#include "agent/seed.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "history/sealing.h"
#include "history/stored.h"
#include "session/link.h"
#include "store/layer-digests.h"

#define ANSWER_SECONDS 60
#define MAX_SURVEY_LINES 100

typedef struct
{
  VmctlStore *store;
  GPtrArray *found;
  GHashTable *seen; /* The ids of the layers that have been checked. */
  GCancellable *cancellable;
} Round;

VmctlDiagnosis *
vmctl_diagnosis_add (GPtrArray *list, const char *check, VmctlHealth status, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 2);
  VmctlDiagnosis diagnosis = { check, status, *text != '\0' ? g_strchomp (lines[0]) : "",
                               *text != '\0' ? lines[1] : NULL };

  g_ptr_array_add (list, vmctl_diagnosis_copy (&diagnosis));
  return list->pdata[list->len - 1];
}

static VmctlDiagnosis *
add (Round *round, const char *check, const char *name, VmctlHealth status, const char *detail)
{
  g_autofree char *text = g_strdup_printf ("%s: %s", name, detail);
  VmctlDiagnosis *diagnosis = vmctl_diagnosis_add (round->found, check, status, text);

  diagnosis->name = g_strdup (name);
  return diagnosis;
}

static void
check_layers (Round *round, const char *id, const char *owner, const char *advice)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlLayer) top = vmctl_layer_open (round->store, id, &error);

  if (error != NULL)
    {
      vmctl_error_append (&error, "%s", advice);
      add (round, "image", owner, VMCTL_HEALTH_FAILED, error->message);
    }
  for (VmctlLayer *layer = top; layer != NULL && !g_cancellable_is_cancelled (round->cancellable)
                                && g_hash_table_add (round->seen, g_strdup (layer->id));
       layer = layer->parent)
    {
      g_clear_error (&error);
      if (!vmctl_layer_verify (layer, TRUE, &error))
        vmctl_error_append (&error, "%s", advice);
      add (round, vmctl_layer_kinds[vmctl_layer_kind (layer)], vmctl_layer_owner (layer),
           error == NULL ? VMCTL_HEALTH_OK : VMCTL_HEALTH_FAILED,
           error == NULL ? "as it was built" : error->message);
    }
}

static void
check_images (Round *round, const char *kind, const char *only)
{
  g_autofree char *records = g_strdup_printf ("%s/%ss", round->store->data, kind);
  g_auto (GStrv) names = vmctl_list_dir (records, ".json");

  for (GStrv name = names; *name != NULL; name++)
    {
      /* A project's layer is named AGENT+DIGEST. */
      g_autofree char *owner = g_strndup (*name, strcspn (*name, "+"));

      if (only != NULL && !g_str_equal (owner, only))
        continue;

      g_autoptr (GError) error = NULL;
      g_autoptr (VmctlBuilt) built = vmctl_store_load_built (round->store, kind, *name, &error);
      g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);

      if (built == NULL)
        add (round, kind, *name, VMCTL_HEALTH_FAILED, error->message);
      else
        vmctl_built_list_layers (built, ids);
      for (guint i = 0; i < ids->len; i++)
        check_layers (round, ids->pdata[i], *name,
                      "It is not used again: the next start rebuilds it.");
    }
}

static void
add_line (const char *line, gpointer data)
{
  GStrv *lines = data;

  if (g_strv_length (*lines) == MAX_SURVEY_LINES)
    return;

  g_autofree char *start = g_strndup (line, 100);
  g_autofree char *shown = vmctl_text_printable (start);

  vmctl_strv_add (lines, shown);
}

/* This proves nothing: the guest may say what it likes, or nothing. */
static void
survey_guest (Round *round, const VmctlRecord *record)
{
  g_autoptr (GPtrArray) no_options = g_ptr_array_new ();
  VmctlRequest request = { .options = no_options,
                           .command = (GStrv) VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/survey"),
                           .merge_stderr = TRUE };
  g_autoptr (VmctlLink) link =
      vmctl_link_exec (round->store, record, &request, TRUE, round->cancellable, NULL);
  g_auto (GStrv) lines = g_new0 (char *, 1);
  g_auto (VmctlTranscript) output = { .on_line = add_line, .data = &lines };
  gint64 deadline = vmctl_deadline (ANSWER_SECONDS);
  gboolean ended = FALSE;

  while (link != NULL && !ended && g_get_monotonic_time () < deadline
         && vmctl_wait_readable (link->streams[STDOUT_FILENO], deadline, round->cancellable, NULL))
    ended = !vmctl_transcript_read (&output, link->streams[STDOUT_FILENO]);

  g_autofree char *list = g_strjoinv (", ", lines);
  g_autofree char *text = g_strconcat ("beyond its clean snapshot, the guest reports ",
                                       *lines != NULL ? list : "nothing", NULL);
  VmctlDiagnosis *diagnosis = add (round, "guest", record->start.settings.name,
                                   ended ? VMCTL_HEALTH_NOTE : VMCTL_HEALTH_WARNING,
                                   ended ? text : "the guest does not answer");

  diagnosis->reported = g_strdupv (lines);
}

static void
check_running (Round *round, const VmctlRecord *record)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlLink) link = vmctl_link_connect (round->store, record, NULL);
  const char *name = record->start.settings.name;

  /* These fail if the session has ended meanwhile. */
  if (link == NULL || !vmctl_link_send (link, &(VmctlOrder){ VMCTL_ORDER_CHECK }, NULL))
    return;

  gboolean answered = vmctl_wait_readable (link->socket, vmctl_deadline (ANSWER_SECONDS),
                                           round->cancellable, &error)
                      && vmctl_link_await_start (link, round->cancellable, &error);
  g_autoptr (VmctlRecord) now = vmctl_session_load (round->store, record->start.id, NULL);

  if (now == NULL || now->state != VMCTL_SESSION_RUNNING)
    return;

  g_autofree char *aspects = g_strjoinv (", ", now->drift);
  g_autofree char *text =
      g_strdup_printf ("%s%s\nEnd it with `vmctl session stop %s`.",
                       answered ? "changed since the start: " : "its supervisor failed: ",
                       answered ? aspects : error->message, name);

  if (answered && *now->drift == NULL)
    add (round, "session", name, VMCTL_HEALTH_OK,
         "its devices, jails and policy are as they started");
  else
    add (round, "session", name, VMCTL_HEALTH_FAILED, text);
  if (answered)
    survey_guest (round, record);
}

/* A session whose supervisor was killed has no seal to be compared with. */
static void
check_ended (Round *round, const VmctlRecord *record)
{
  const char *name = record->start.settings.name;
  g_autoptr (GError) error = NULL;
  VmctlSealed sealed = { record, .quick = TRUE };
  g_autoptr (VmctlVerification) result =
      vmctl_session_check_files (record, &error) && record->digest != NULL
          ? vmctl_session_verify (&sealed, round->cancellable, &error)
          : NULL;

  if (error != NULL)
    add (round, "seal", name, VMCTL_HEALTH_FAILED, error->message);
  else if (result == NULL)
    add (round, "seal", name, VMCTL_HEALTH_NOTE, "it was never sealed");
  else if (result->ok)
    add (round, "seal", name, VMCTL_HEALTH_OK, "as it was sealed");
  else
    VMCTL_FOREACH (VmctlSealCheck, check, result->checks)
      if (!check->ok)
        add (round, "seal", name, VMCTL_HEALTH_FAILED, check->detail);
}

GPtrArray *
vmctl_check (VmctlStore *store, const char *agent, GCancellable *cancellable, GError **error)
{
  g_autofree char *known =
      agent != NULL ? vmctl_store_find_file (store, "agent", agent, error) : NULL;

  if (agent != NULL && known == NULL)
    return NULL;

  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_diagnosis_type);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  Round round = { store, found, seen, cancellable };

  if (agent == NULL)
    check_images (&round, "template", NULL);
  check_images (&round, "agent", agent);
  check_images (&round, "project", agent);
  VMCTL_FOREACH (VmctlRecord, record, records)
    {
      if (g_cancellable_is_cancelled (cancellable)
          || (agent != NULL && g_strcmp0 (record->start.settings.agent, agent) != 0))
        continue;
      if (record->start.layer != NULL)
        check_layers (&round, record->start.layer, record->start.settings.name,
                      "The disk diff of the sessions that started from it can't be trusted.");
      if (record->state == VMCTL_SESSION_RUNNING)
        check_running (&round, record);
      else
        check_ended (&round, record);
    }
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL
                                                                   : g_steal_pointer (&found);
}
