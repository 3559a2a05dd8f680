/* Chooses sessions by what they were, and by what they did. */
#include "history/search.h"

#include "base/error.h"
#include "base/glob.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "evidence/risk-files.h"
#include "history/inspect.h"

#define MAX_NAMED 5

/* A search, parsed. */
typedef struct
{
  VmctlStore *store;
  const VmctlSessionFilter *search;
  char *rules; /* Their digest. */
  GDateTime *since;
  VmctlLevel level;
  char *host;
  gboolean is_examining; /* A step is shown. */
  GPtrArray *unseen;     /* The names of the sessions that may match in what was not examined. */
} Query;

static void
query_clear (Query *query)
{
  if (query->is_examining)
    vmctl_step_done (&query->store->progress);
  g_free (query->rules);
  g_clear_pointer (&query->since, g_date_time_unref);
  g_free (query->host);
  g_ptr_array_unref (query->unseen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Query, query_clear)

static GDateTime *
parse_since (const char *text, GError **error)
{
  g_autoptr (GTimeZone) here = g_time_zone_new_local ();
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  GDateTime *time = NULL;
  gint64 seconds = 0;

  if (vmctl_parse_time (text, &seconds, NULL))
    return g_date_time_add_seconds (now, -(double) MIN (seconds, g_date_time_to_unix (now)));
  /* People leave the seconds out, or the whole time of day. */
  for (const char *const *rest = VMCTL_ARGV ("", ":00", "T00:00:00"); time == NULL && *rest != NULL;
       rest++)
    {
      g_autofree char *whole = g_strconcat (text, *rest, NULL);

      time = g_date_time_new_from_iso8601 (whole, here);
    }
  return time != NULL ? time
                      : vmctl_fail_null (error, INVALID_ARGUMENT,
                                         "'%s' is no time\nGive an age, like 2h or 7d, or a date, "
                                         "like 2026-03-14 or '2026-03-14 09:30'.",
                                         text);
}

/* A URL, or a host with a port, stands for its host. */
static char *
parse_host (const char *text)
{
  g_autofree char *url = g_strconcat (strstr (text, "://") != NULL ? "" : "x://", text, NULL);
  g_autofree char *host = NULL;

  g_uri_split_network (url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);

  g_autofree char *ascii = g_hostname_to_ascii (host != NULL ? host : text);
  const char *name = ascii != NULL ? ascii : text;

  return g_ascii_strdown (name, (gssize) strlen (name) - g_str_has_suffix (name, "."));
}

static gboolean
parse (Query *query, GError **error)
{
  const VmctlSessionFilter *search = query->search;
  int level = search->flag != NULL ? vmctl_enum_parse (vmctl_levels, search->flag) : 0;

  if (search->flag != NULL && level <= 0)
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is no level\nUse low, medium or high.",
                       search->flag);
  query->level = (VmctlLevel) level;
  query->host = search->host != NULL ? parse_host (search->host) : NULL;
  return search->since == NULL || (query->since = parse_since (search->since, error)) != NULL;
}

static gboolean
meets_record (const Query *query, const VmctlRecord *record)
{
  const VmctlSessionFilter *search = query->search;
  g_autoptr (GDateTime) started = query->since != NULL && record->start.started != NULL
                                      ? g_date_time_new_from_iso8601 (record->start.started, NULL)
                                      : NULL;

  return (!search->running || record->state == VMCTL_SESSION_RUNNING)
         && (search->agent == NULL || g_strcmp0 (record->start.settings.agent, search->agent) == 0)
         && (started == NULL || g_date_time_compare (started, query->since) >= 0);
}

/* The log folds a flood of names into "*.DOMAIN", which then stands for any of them. */
static gboolean
has_host (GStrv hosts, const char *wanted)
{
  for (; *hosts != NULL; hosts++)
    if (g_pattern_match_simple (wanted, *hosts) || g_pattern_match_simple (*hosts, wanted))
      return TRUE;
  return FALSE;
}

/* Whether one of @files that holds @literal is at or below @pattern. */
static gboolean
has_match (GBytes *files, const char *pattern, const char *literal)
{
  gsize size = 0;
  const char *paths = g_bytes_get_data (files, &size);

  for (gsize at = 0; at < size;)
    {
      const char *found = memmem (paths + at, size - at, literal, strlen (literal));

      if (found == NULL)
        break;
      while (found > paths && found[-1] != '\0')
        found--;
      if (*pattern == '\0' ? *found != '/' : vmctl_glob_covers (pattern, found))
        return TRUE;
      at = (gsize) (found - paths) + strlen (found) + 1;
    }
  return FALSE;
}

/* A name such as app/[id]/page.js is also taken as it stands. */
static gboolean
has_file (GBytes *files, const char *project, const char *wanted)
{
  gsize length = project != NULL ? strlen (project) : 0;
  const char *pattern =
      length > 0 && g_str_has_prefix (wanted, project) && strchr ("/", wanted[length]) != NULL
          ? wanted + length
          : wanted + (*wanted == '.' && strchr ("/", wanted[1]) != NULL);
  g_autoptr (GString) plain = g_string_new (pattern);
  g_autofree char *literal = vmctl_glob_literal (pattern);

  /* The project itself stands for all that is in it. */
  if (pattern != wanted && strspn (pattern, "/") == strlen (pattern))
    return has_match (files, "", "");
  return has_match (files, pattern, literal)
         || (g_string_replace (plain, "[", "\\[", 0) > 0 && has_match (files, plain->str, "["));
}

static gboolean
has_sought_host (const Query *query, const VmctlFindings *findings)
{
  return query->host == NULL || has_host (findings->kept->hosts, query->host);
}

static gboolean
meets_findings (const Query *query, const VmctlRecord *record, const VmctlFindings *findings)
{
  const char *file = query->search->file;

  return findings->kept->verdict->level >= query->level && has_sought_host (query, findings)
         && (file == NULL || has_file (findings->files, record->start.settings.project, file));
}

/* NULL if the session can't be read. */
static VmctlFindings *
work_out (Query *query, const VmctlRecord *record, VmctlDiskEffort disk, GCancellable *cancellable)
{
  g_autoptr (VmctlEvidence) evidence = vmctl_evidence_new (query->store, record, NULL);

  if (disk == VMCTL_DISK_NOW && !query->is_examining)
    vmctl_step (&query->store->progress, "Examining the disks that nobody has examined yet");
  query->is_examining |= disk == VMCTL_DISK_NOW;
  return evidence != NULL ? vmctl_evidence_find (evidence, disk, cancellable, NULL) : NULL;
}

/* Sets the verdict of @record. A disk is examined only if that could make the session a match. */
static gboolean
meets (Query *query, VmctlRecord *record, GCancellable *cancellable)
{
  const VmctlSessionFilter *search = query->search;
  gboolean asks_disk = search->flag != NULL || search->file != NULL;
  gboolean asks = asks_disk || search->host != NULL;

  if (!meets_record (query, record))
    return FALSE;
  if (!asks && record->state == VMCTL_SESSION_RUNNING)
    return TRUE;

  g_autoptr (VmctlFindings) findings =
      vmctl_findings_load (record, query->rules, search->file != NULL);

  if (findings == NULL && query->rules != NULL)
    findings = work_out (query, record, VMCTL_DISK_LATER, cancellable);
  if (findings != NULL && findings->kept->disk_waits && has_sought_host (query, findings)
      && !meets_findings (query, record, findings))
    {
      vmctl_findings_free (findings);
      findings = work_out (query, record, VMCTL_DISK_NOW, cancellable);
    }

  gboolean does = findings != NULL ? meets_findings (query, record, findings) : !asks;

  if (!does && (findings == NULL || (asks_disk && findings->kept->verdict->unreadable)))
    g_ptr_array_add (query->unseen, (gpointer) record->start.settings.name);
  if (findings != NULL)
    record->verdict = g_steal_pointer (&findings->kept->verdict);
  return does;
}

static void
name_unseen (Query *query)
{
  guint count = query->unseen->len;

  if (count == 0)
    return;
  g_ptr_array_set_size (query->unseen, (int) MIN (count, MAX_NAMED));
  g_ptr_array_add (query->unseen, NULL);

  g_autofree char *names = vmctl_text_join_words ((const char *const *) query->unseen->pdata);

  vmctl_notice (&query->store->progress,
                "%u more session%s may match, but could not be read whole: %s%s; `vmctl session "
                "diff NAME` says why",
                count, count == 1 ? "" : "s", names, count > MAX_NAMED ? " and others" : "");
}

GPtrArray *
vmctl_session_search (VmctlStore *store, const VmctlSessionFilter *search,
                      GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_record_type);
  g_auto (Query) query = { store, search, vmctl_risks_digest (store, NULL),
                           .unseen = g_ptr_array_new () };

  if (!parse (&query, error))
    return NULL;
  for (guint i = 0; i < records->len; i++)
    {
      if (meets (&query, records->pdata[i], cancellable))
        g_ptr_array_add (found, g_steal_pointer (&records->pdata[i]));
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
    }
  name_unseen (&query);
  return g_steal_pointer (&found);
}
