/* Checks what is stored against its digests, and what runs against how it started. */
#include "checks/state.h"

#include "agent/agent.h"
#include "agent/seed.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/text.h"
#include "history/record.h"
#include "history/sealing.h"
#include "history/stored.h"
#include "session/link.h"
#include "store/layer-digests.h"

#define ANSWER_SECONDS 60
#define MAX_SURVEY_LINES 100

typedef struct
{
  VmctlStore *store;
  JsonArray *findings;
  GHashTable *seen; /* The ids of layers. */
  GCancellable *cancellable;
} Round;

void
vmctl_finding_add (JsonArray *findings, const char *check, const char *status, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 2);
  JsonObject *finding = vmctl_json_new ("check", check);

  json_object_set_string_member (finding, "status", status);
  vmctl_json_set_bytes (finding, "detail", lines[0] != NULL ? g_strchomp (lines[0]) : "");
  vmctl_json_set_bytes (finding, "fix", lines[0] != NULL ? lines[1] : NULL);
  json_array_add_object_element (findings, finding);
}

static JsonObject *
add (Round *round, const char *check, const char *name, const char *status, const char *detail)
{
  g_autofree char *text = g_strdup_printf ("%s: %s", name, detail);

  vmctl_finding_add (round->findings, check, status, text);

  JsonObject *finding =
      json_array_get_object_element (round->findings, json_array_get_length (round->findings) - 1);

  json_object_set_string_member (finding, "name", name);
  return finding;
}

static void
check_layers (Round *round, const char *id, const char *owner, const char *advice)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlLayer) top = vmctl_layer_open (round->store, id, &error);

  if (error != NULL)
    {
      vmctl_error_append (&error, "%s", advice);
      add (round, "image", owner, "failed", error->message);
    }
  for (VmctlLayer *layer = top; layer != NULL && !g_cancellable_is_cancelled (round->cancellable)
                                && g_hash_table_add (round->seen, g_strdup (layer->id));
       layer = layer->parent)
    {
      g_clear_error (&error);
      if (!vmctl_layer_verify (layer, TRUE, &error))
        vmctl_error_append (&error, "%s", advice);
      add (round, vmctl_layer_kind (layer), vmctl_layer_owner (layer),
           error == NULL ? "ok" : "failed", error == NULL ? "as it was built" : error->message);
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
      g_autoptr (JsonObject) record = vmctl_store_load_record (round->store, kind, *name, &error);
      g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);

      if (record == NULL)
        add (round, kind, *name, "failed", error->message);
      vmctl_agent_list_layers (record, ids);
      for (guint i = 0; i < ids->len; i++)
        check_layers (round, ids->pdata[i], *name,
                      "It is not used again: the next start rebuilds it.");
    }
}

static void
add_line (const char *line, gpointer lines)
{
  if (json_array_get_length (lines) == MAX_SURVEY_LINES)
    return;

  g_autofree char *start = g_strndup (line, 100);
  g_autofree char *shown = vmctl_text_printable (start);

  json_array_add_string_element (lines, shown);
}

/* Only a report: the guest may say what it likes, or nothing. */
static void
survey_guest (Round *round, JsonObject *record)
{
  g_autoptr (GPtrArray) no_options = g_ptr_array_new ();
  VmctlRequest request = { .options = no_options,
                           .command = (GStrv) VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/survey"),
                           .merge_stderr = TRUE };
  g_autoptr (VmctlLink) link =
      vmctl_link_exec (round->store, record, &request, TRUE, round->cancellable, NULL);
  g_autoptr (JsonArray) lines = json_array_new ();
  g_auto (VmctlTranscript) output = { .on_line = add_line, .data = lines };
  g_autoptr (GString) text = g_string_new ("beyond its clean snapshot, the guest reports");
  gint64 deadline = vmctl_deadline (ANSWER_SECONDS);
  gboolean ended = FALSE;

  while (link != NULL && !ended && g_get_monotonic_time () < deadline
         && vmctl_wait_readable (link->streams[STDOUT_FILENO], deadline, round->cancellable, NULL))
    ended = !vmctl_transcript_read (&output, link->streams[STDOUT_FILENO]);
  for (guint i = 0; i < json_array_get_length (lines); i++)
    g_string_append_printf (text, "%s %s", i > 0 ? "," : "",
                            json_array_get_string_element (lines, i));
  if (json_array_get_length (lines) == 0)
    g_string_append (text, " nothing");
  json_object_set_array_member (add (round, "guest", vmctl_json_string (record, "name"),
                                     ended ? "note" : "warning",
                                     ended ? text->str : "the guest does not answer"),
                                "reported", json_array_ref (lines));
}

static void
check_running (Round *round, JsonObject *record)
{
  g_autoptr (JsonObject) request = vmctl_json_new ("op", "check");
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlLink) link = vmctl_link_connect (round->store, record, NULL);
  const char *name = vmctl_json_string (record, "name");

  /* It has ended meanwhile. */
  if (link == NULL || !vmctl_link_open (link, request, NULL, -1, NULL))
    return;

  gboolean answered = vmctl_wait_readable (link->socket, vmctl_deadline (ANSWER_SECONDS),
                                           round->cancellable, &error)
                      && vmctl_link_await_start (link, round->cancellable, &error);
  g_autoptr (JsonObject) now =
      vmctl_session_load (round->store, vmctl_json_string (record, "id"), NULL);
  g_auto (GStrv) drift = vmctl_json_dup_strv (now, "drift");
  g_autofree char *aspects = g_strjoinv (", ", drift);
  g_autofree char *text =
      g_strdup_printf ("%s%s\nEnd it with `vmctl session stop %s`.",
                       answered ? "changed since the start: " : "its supervisor failed: ",
                       answered ? aspects : error->message, name);

  if (!vmctl_session_is_running (now))
    return;
  if (answered && *drift == NULL)
    add (round, "session", name, "ok", "its devices, jails and policy are as they started");
  else
    add (round, "session", name, "failed", text);
  if (answered)
    survey_guest (round, record);
}

/* A session whose supervisor was killed has no seal to be held to. */
static void
check_ended (Round *round, JsonObject *record)
{
  const char *name = vmctl_json_string (record, "name");
  g_autofree char *dir = vmctl_session_dir (round->store, vmctl_json_string (record, "id"));
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonObject) result =
      vmctl_session_check_files (dir, record, &error)
              && vmctl_json_string (record, "digest") != NULL
          ? vmctl_session_verify (dir, (VmctlSealed){ .record = record, .quick = TRUE },
                                  round->cancellable, &error)
          : NULL;
  JsonArray *checks = vmctl_json_array (result, "checks");

  if (error != NULL)
    add (round, "seal", name, "failed", error->message);
  else if (result == NULL)
    add (round, "seal", name, "note", "it was never sealed");
  else if (vmctl_json_bool (result, "ok"))
    add (round, "seal", name, "ok", "as it was sealed");
  for (guint i = 0; checks != NULL && i < json_array_get_length (checks); i++)
    if (!vmctl_json_bool (json_array_get_object_element (checks, i), "ok"))
      add (round, "seal", name, "failed",
           vmctl_json_string (json_array_get_object_element (checks, i), "detail"));
}

JsonArray *
vmctl_check (VmctlStore *store, const char *agent, GCancellable *cancellable, GError **error)
{
  g_autofree char *known =
      agent != NULL ? vmctl_store_find_file (store, "agent", agent, error) : NULL;

  if (agent != NULL && known == NULL)
    return NULL;

  g_autoptr (JsonArray) findings = json_array_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  Round round = { store, findings, seen, cancellable };

  if (agent == NULL)
    check_images (&round, "template", NULL);
  check_images (&round, "agent", agent);
  check_images (&round, "project", agent);
  for (guint i = 0; i < records->len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      JsonObject *record = records->pdata[i];

      if (agent != NULL && g_strcmp0 (vmctl_json_string (record, "agent"), agent) != 0)
        continue;
      if (vmctl_json_string (record, "layer") != NULL)
        check_layers (&round, vmctl_json_string (record, "layer"),
                      vmctl_json_string (record, "name"),
                      "The disk diff of the sessions that started from it can't be trusted.");
      if (vmctl_session_is_running (record))
        check_running (&round, record);
      else
        check_ended (&round, record);
    }
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL
                                                                   : g_steal_pointer (&findings);
}
