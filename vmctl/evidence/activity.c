/* Gathers what a session's log says. */
#include "evidence/activity.h"

#include "base/json.h"
#include "base/program.h"
#include "evidence/log.h"
#include "ipc/wire.h"

#define MAX_FLAGS 100
#define MAX_HOSTS 2000
#define MAX_OF_A_TYPE 2000
#define MAX_TIMELINE 20000
#define MAX_FILES 500

typedef struct
{
  JsonObject *result;
  GHashTable *hosts;
  GHashTable *flags;
  GHashTable *counts;
  gboolean ended;
} Activity;

static const char *
text_of (JsonObject *entry, const char *key)
{
  const char *text = vmctl_json_string (entry, key);

  return text != NULL ? text : "";
}

static void
add_to (JsonObject *object, const char *key, gint64 amount)
{
  json_object_set_int_member (object, key,
                              (gint64) ((guint64) vmctl_json_int (object, key) + (guint64) amount));
}

/* Takes @why. */
static void
add_flag (Activity *activity, const char *rule, const char *level, char *why)
{
  if (!g_hash_table_add (activity->flags, why))
    return;

  JsonObject *flag = vmctl_json_new ("rule", rule);

  json_object_set_string_member (flag, "level", level);
  json_object_set_string_member (flag, "why", why);
  json_array_add_object_element (vmctl_json_array (activity->result, "flags"), flag);
}

static void
note_flags (Activity *activity, const char *type, JsonObject *entry)
{
  if (g_str_equal (type, "feed") && g_str_equal (text_of (entry, "state"), "stopped"))
    add_flag (activity, "vmctl-guest-stopped", "high",
              g_strdup_printf ("The guest stopped reporting what it ran: %s.",
                               text_of (entry, "reason")));
  else if (g_str_equal (type, "feed"))
    add_flag (
        activity, "programs-missing", "medium",
        g_strdup_printf ("The list of programs is incomplete: %s.", text_of (entry, "reason")));
  else if (g_str_equal (type, "drift"))
    add_flag (activity, "drift", "high",
              g_strdup_printf ("The isolation of %s was not as vmctl set it up: %s.",
                               text_of (entry, "part"), text_of (entry, "detail")));
  else if (g_str_equal (type, "limit") && g_str_equal (text_of (entry, "limit"), "log"))
    add_flag (activity, "log-full", "high",
              g_strdup ("The log was filled, so what happened after that is not in it."));
}

static void
note_credentials (Activity *activity, const char *type, JsonObject *entry)
{
  const char *action = g_str_equal (type, "login") ? text_of (entry, "action") : "";

  if (g_hash_table_size (activity->flags) >= MAX_FLAGS)
    return;
  if (g_str_equal (type, "http") && vmctl_json_string (entry, "flag") != NULL)
    add_flag (
        activity, "foreign-credential", "high",
        g_strdup_printf ("A request to %s carried a credential that is not the session's own%s.",
                         text_of (entry, "host"),
                         vmctl_json_bool (entry, "refused") ? ", and was refused" : ""));
  if (g_str_equal (type, "http") && vmctl_json_bool (entry, "beyond_login"))
    add_flag (activity, "beyond-login", "medium",
              g_strdup_printf ("A request to %s would have used the login for more than the "
                               "definition lists, and was refused.",
                               text_of (entry, "host")));
  if (g_str_equal (action, "refused"))
    add_flag (activity, "sign-in-refused", "medium",
              g_strdup ("The session tried to sign in, and was refused."));
  if (g_str_equal (action, "in the guest"))
    add_flag (activity, "login-in-guest", "medium",
              g_strdup ("The agent's login lived in the VM, where it could be read or replaced."));
}

static void
note_carried (Activity *activity, const char *type, JsonObject *entry)
{
  const char *action = g_str_equal (type, "keep") ? text_of (entry, "action") : "";
  const char *list = g_str_equal (action, "restored")                            ? "carried_in"
                     : g_strv_contains (VMCTL_ARGV ("saved", "removed"), action) ? "carried_out"
                                                                                 : NULL;

  if (list != NULL)
    json_array_add_string_element (vmctl_json_array (activity->result, list),
                                   text_of (entry, "path"));
}

/* A lookup that was allowed reached nobody yet. */
static void
note_host (Activity *activity, const char *type, JsonObject *entry)
{
  if (!g_str_equal (type, "net")
      && !(g_str_equal (type, "dns") && g_str_equal (text_of (entry, "verdict"), "deny")
           && *text_of (entry, "host") != '_'))
    return;

  g_autofree char *key = g_strdup_printf ("%s %" G_GINT64_FORMAT " %s", text_of (entry, "verdict"),
                                          vmctl_json_int (entry, "port"), text_of (entry, "host"));
  gboolean is_full = g_hash_table_size (activity->hosts) >= MAX_HOSTS
                     && !g_hash_table_contains (activity->hosts, key);
  JsonObject *host =
      g_hash_table_lookup (activity->hosts, is_full ? text_of (entry, "verdict") : key);

  if (host == NULL)
    {
      host = json_object_new ();
      json_object_set_string_member (host, "host",
                                     is_full ? "(further hosts)" : text_of (entry, "host"));
      json_object_set_int_member (host, "port", is_full ? 0 : vmctl_json_int (entry, "port"));
      json_object_set_string_member (host, "verdict", text_of (entry, "verdict"));
      json_object_set_string_member (host, "reason", text_of (entry, "reason"));
      json_array_add_object_element (vmctl_json_array (activity->result, "hosts"), host);
      g_hash_table_insert (activity->hosts, g_strdup (is_full ? text_of (entry, "verdict") : key),
                           host);
    }
  for (const char *const *sum = VMCTL_ARGV ("count", "bytes_sent", "bytes_received"); *sum != NULL;
       sum++)
    add_to (host, *sum, vmctl_json_int (entry, *sum));
}

static void
note_file (Activity *activity, const char *type, JsonObject *entry)
{
  JsonArray *files = vmctl_json_array (activity->result, "files");
  gboolean is_kept =
      g_str_equal (type, "keep")
      && g_strv_contains (VMCTL_ARGV ("restored", "given"), text_of (entry, "action"));
  const char *path = text_of (entry, g_str_equal (type, "start") ? "project" : "path");

  if ((!is_kept && !g_str_equal (type, "setup") && !g_str_equal (type, "start")) || *path == '\0'
      || json_array_get_length (files) >= MAX_FILES)
    return;

  g_autofree char *whole_path =
      *path == '~' ? g_strconcat (VMCTL_GUEST_HOME, path + 1, NULL) : g_strdup (path);
  JsonObject *file = json_object_new ();

  if (!g_str_equal (type, "start"))
    vmctl_json_update (file, entry);
  json_object_set_string_member (file, "path", whole_path);
  json_array_add_object_element (files, file);
}

static void
note_entry (JsonObject *entry, gpointer data)
{
  Activity *activity = data;
  const char *type = text_of (entry, "type");
  JsonArray *timeline = vmctl_json_array (activity->result, "timeline");
  g_autofree char *kind = g_strconcat (text_of (entry, "source"), type, NULL);
  guint seen = GPOINTER_TO_UINT (g_hash_table_lookup (activity->counts, kind));

  note_flags (activity, type, entry);
  note_credentials (activity, type, entry);
  note_carried (activity, type, entry);
  note_host (activity, type, entry);
  note_file (activity, type, entry);
  activity->ended |= g_str_equal (type, "end");
  if (g_str_equal (kind, "guestexec"))
    add_to (activity->result, "programs", 1);
  if (g_strv_contains (VMCTL_ARGV ("image", "setup", "seal"), type))
    return;
  if (seen >= MAX_OF_A_TYPE || json_array_get_length (timeline) >= MAX_TIMELINE)
    {
      add_to (activity->result, "omitted", 1);
      return;
    }
  g_hash_table_insert (activity->counts, g_steal_pointer (&kind), GUINT_TO_POINTER (seen + 1));
  json_array_add_object_element (timeline, json_object_ref (entry));
}

JsonObject *
vmctl_activity_read (const char *log, GError **error)
{
  g_autoptr (JsonObject) result = json_object_new ();
  g_autoptr (GHashTable) hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) flags = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (VmctlLogChain) chain = { 0 };
  Activity activity = { result, hosts, flags, counts };

  for (const char *const *list =
           VMCTL_ARGV ("flags", "files", "hosts", "timeline", "carried_in", "carried_out");
       *list != NULL; list++)
    json_object_set_array_member (result, *list, json_array_new ());
  if (!vmctl_log_walk (log, note_entry, &activity, &chain, error))
    return NULL;
  if (!activity.ended)
    add_flag (&activity, "log-unfinished", "medium",
              g_strdup ("The log has no end: vmctl was killed, or the host went down."));
  return g_steal_pointer (&result);
}
