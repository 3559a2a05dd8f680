/* Reads from dpkg's log when it ran, and from apt's what each run was for. What maintainer scripts
 * and triggers write is in no package's list, and can be told only by its time. */
#include "base/program.h"
#include "evidence/reader/judge.h"

#define STAMP_LENGTH 19 /* "2026-01-01 12:00:00" */
#define ZONE_STEP (G_GINT64_CONSTANT (15) * 60 * G_USEC_PER_SEC)
#define LAST_WRITE (G_GINT64_CONSTANT (5) * G_USEC_PER_SEC)
#define MAX_NAMED 3
#define MAX_RUNS 100000

typedef struct
{
  gint64 start;
  gint64 end;
  const char *package;
} Span;

struct Runs
{
  GArray *spans;      /* In the order of the log. */
  GHashTable *causes; /* For each package that apt handled, the cause's name. */
  GHashTable *local;  /* The set of packages that apt was given as files. */
  GStringChunk *text;
};

Runs *
runs_new (void)
{
  Runs runs = { g_array_new (FALSE, FALSE, sizeof (Span)), new_table (NULL), new_table (NULL),
                g_string_chunk_new (4096) };

  return g_memdup2 (&runs, sizeof runs);
}

void
runs_free (Runs *runs)
{
  g_array_unref (runs->spans);
  g_hash_table_unref (runs->causes);
  g_hash_table_unref (runs->local);
  g_string_chunk_free (runs->text);
  g_free (runs);
}

/* As if the stamp were in UTC. -1 if @line has none. */
static gint64
read_stamp (const char *line)
{
  g_autofree char *stamp = g_strdup_printf ("%.*sZ", STAMP_LENGTH, line);
  g_autoptr (GDateTime) time =
      strlen (line) > STAMP_LENGTH ? g_date_time_new_from_iso8601 (stamp, NULL) : NULL;

  return time != NULL ? g_date_time_to_unix (time) * G_USEC_PER_SEC : -1;
}

/* Each run begins with a "startup" line. The stamps are whole seconds of the guest's own zone, and
 * @written, the time of the last line, gives both the zone and the exact end. */
static void
read_dpkg_log (Runs *runs, char *text, gint64 written)
{
  Span *span = NULL;

  for (char *line = NULL; (line = strsep (&text, "\n")) != NULL && runs->spans->len < MAX_RUNS;)
    {
      gint64 time = read_stamp (line);
      g_auto (GStrv) words = time >= 0 ? g_strsplit (line + STAMP_LENGTH + 1, " ", 4) : NULL;

      if (words == NULL || g_strv_length (words) < 3)
        continue;
      if (g_str_equal (words[0], "startup"))
        {
          g_array_append_vals (runs->spans, &(Span){ time }, 1);
          span = &g_array_index (runs->spans, Span, runs->spans->len - 1);
        }
      if (span == NULL)
        continue;
      span->end = time + G_USEC_PER_SEC;
      if (span->package == NULL
          && g_strv_contains (VMCTL_ARGV ("install", "upgrade", "configure", "remove", "purge"),
                              words[0]))
        span->package = g_string_chunk_insert_len (
            runs->text, words[1], (gssize) MIN (strcspn (words[1], ":"), READER_MAX_NAME));
    }
  if (span == NULL || written < 0 || written > G_MAXINT64 / 2)
    return;

  gint64 gap = written - span->end;
  gint64 zone = (gap + (gap < 0 ? -ZONE_STEP : ZONE_STEP) / 2) / ZONE_STEP * ZONE_STEP;
  const char *package = "";

  for (guint i = 0; i < runs->spans->len; i++)
    {
      span = &g_array_index (runs->spans, Span, i);
      package = span->package != NULL ? span->package : package;
      /* A file's time comes from a clock that is a tick behind. */
      *span = (Span){ span->start + zone - 10000, MIN (span->end + zone, written), package };
    }
}

static char *
name_packages (GPtrArray *names)
{
  GString *text = g_string_new (names->len == 1 ? "the package " : "the packages ");
  guint count = MIN (names->len, MAX_NAMED);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (text, "%s%.60s",
                            i == 0                ? ""
                            : i + 1 == names->len ? " and "
                                                  : ", ",
                            (char *) names->pdata[i]);
  if (names->len > count)
    g_string_append_printf (text, " and %u more", names->len - count);
  return g_string_free (text, FALSE);
}

/* @list is like "nginx:amd64 (1.26), libx:amd64 (2, automatic)". */
static void
read_names (char *list, GPtrArray *all, GPtrArray *asked)
{
  for (char *each = NULL; (each = strsep (&list, ")")) != NULL && list != NULL;)
    {
      gboolean is_asked = !g_str_has_suffix (each, " automatic");

      each += strspn (each, ", ");
      each[strcspn (each, ": ")] = '\0';
      g_ptr_array_add (all, each);
      if (is_asked && asked != NULL)
        g_ptr_array_add (asked, each);
    }
}

static void
read_apt_log (Runs *runs, char *text)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  g_autoptr (GPtrArray) asked = g_ptr_array_new ();
  gboolean has_files = FALSE;

  for (char *line = NULL; (line = strsep (&text, "\n")) != NULL;)
    {
      const char *key = strsep (&line, ":");

      if (line != NULL && g_str_equal (key, "Commandline"))
        has_files = strstr (line, ".deb ") != NULL || g_str_has_suffix (line, ".deb");
      else if (line != NULL
               && g_strv_contains (
                   VMCTL_ARGV ("Install", "Reinstall", "Upgrade", "Downgrade", "Remove", "Purge"),
                   key))
        read_names (line, all, g_str_equal (key, "Install") ? asked : NULL);
      if (line != NULL || all->len == 0)
        continue;

      g_autofree char *name = name_packages (asked->len > 0 ? asked : all);
      char *cause = g_string_chunk_insert_const (runs->text, name);

      VMCTL_FOREACH (char, package, all)
        g_hash_table_insert (runs->causes, g_strdup (package), cause);
      for (guint i = 0; has_files && i < asked->len; i++)
        g_hash_table_add (runs->local, g_strdup (asked->pdata[i]));
      g_ptr_array_set_size (all, 0);
      g_ptr_array_set_size (asked, 0);
    }
}

void
runs_note (Runs *runs, const Entry *entry)
{
  gboolean is_dpkg = g_str_equal (entry->path, DPKG_LOG);

  if ((!is_dpkg && !g_str_equal (entry->path, APT_LOG)) || entry->after.content == NULL)
    return;

  gsize old = S_ISREG (entry->before.mode) && !entry->is_rewritten ? (gsize) entry->before.size : 0;
  g_autofree char *added =
      g_strdup (entry->after.content->str + MIN (old, entry->after.content->len));

  if (is_dpkg)
    read_dpkg_log (runs, added, entry->after.mtime);
  else
    read_apt_log (runs, added);
}

gboolean
runs_are_known (Runs *runs)
{
  return runs->spans->len > 0;
}

const char *
runs_find (Runs *runs, gint64 time)
{
  guint first = 0;

  for (guint beyond = runs->spans->len; first < beyond;)
    {
      guint middle = (first + beyond) / 2;

      if (g_array_index (runs->spans, Span, middle).start <= time)
        first = middle + 1;
      else
        beyond = middle;
    }

  const Span *span = first > 0 ? &g_array_index (runs->spans, Span, first - 1) : NULL;

  return span != NULL && time <= span->end && span->package != NULL && *span->package != '\0'
             ? span->package
             : NULL;
}

const char *
runs_find_last (Runs *runs, gint64 time)
{
  gint64 end =
      runs_are_known (runs) ? g_array_index (runs->spans, Span, runs->spans->len - 1).end : 0;

  return runs_find (runs, time > end && time <= end + LAST_WRITE ? end : time);
}

char *
runs_name_cause (Runs *runs, const char *package)
{
  const char *cause = g_hash_table_lookup (runs->causes, package);

  return cause != NULL ? g_strdup (cause) : g_strconcat ("the package ", package, NULL);
}

gboolean
runs_have_fetched (Runs *runs, const char *package)
{
  return g_hash_table_contains (runs->causes, package)
         && !g_hash_table_contains (runs->local, package);
}
