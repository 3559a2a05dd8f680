/* Finds the traits that the rules files define by content. */
#include "evidence/content.h"

/* Each list of a trait's expressions, as one; NULL for an empty list. */
typedef struct
{
  const char *name;
  GRegex *adds, *adds_only, *holds;
} Test;

struct VmctlContentTests
{
  GPtrArray *tests;
};

static void
free_test (gpointer data)
{
  Test *test = data;

  g_clear_pointer (&test->adds, g_regex_unref);
  g_clear_pointer (&test->adds_only, g_regex_unref);
  g_clear_pointer (&test->holds, g_regex_unref);
  g_free (test);
}

void
vmctl_content_tests_free (VmctlContentTests *tests)
{
  g_ptr_array_unref (tests->tests);
  g_free (tests);
}

static gboolean
compile (GStrv patterns, const char *start, const char *end, GRegex **regex, GError **error)
{
  if (patterns == NULL || *patterns == NULL)
    return TRUE;

  g_autofree char *choices = g_strjoinv (")|(?:", patterns);
  g_autofree char *whole = g_strconcat (start, "(?:(?:", choices, "))", end, NULL);

  *regex = g_regex_new (whole, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, error);
  return *regex != NULL;
}

VmctlContentTests *
vmctl_content_tests_new (const GPtrArray *traits, GError **error)
{
  g_autoptr (VmctlContentTests) tests = g_new0 (VmctlContentTests, 1);

  tests->tests = g_ptr_array_new_with_free_func (free_test);
  VMCTL_FOREACH (VmctlContentTrait, trait, traits)
    {
      Test *test = g_memdup2 (&(Test){ trait->name }, sizeof *test);

      g_ptr_array_add (tests->tests, test);
      if (!compile (trait->adds, "", "", &test->adds, error)
          || !compile (trait->adds_only, "\\A[ \\t]*(?:|", ")[ \\t\\r]*\\z", &test->adds_only,
                       error)
          || !compile (trait->holds, "", "", &test->holds, error))
        return NULL;
    }
  return g_steal_pointer (&tests);
}

/* Gives the line of @text that begins at *@at, without its end, and moves on. NULL at the end. */
static GBytes *
next_line (GBytes *text, gsize *at)
{
  gsize size = 0;
  const char *bytes = g_bytes_get_data (text, &size);

  if (*at >= size)
    return NULL;

  const char *start = bytes + *at;
  const char *end = memchr (start, '\n', size - *at);
  gsize length = end != NULL ? (gsize) (end - start) : size - *at;

  *at += length + 1;
  return g_bytes_new_static (start, length);
}

/* Lines are a set here, so that the time is linear whatever a guest wrote. */
static GBytes *
list_added (GBytes *before, GBytes *after, gboolean *has_removed)
{
  g_autoptr (GHashTable) old =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  g_autoptr (GHashTable) staying = g_hash_table_new (NULL, NULL);
  GString *added = g_string_new (NULL);
  GBytes *line = NULL;

  for (gsize at = 0; (line = next_line (before, &at)) != NULL;)
    g_hash_table_add (old, line);
  for (gsize at = 0; (line = next_line (after, &at)) != NULL; g_bytes_unref (line))
    {
      gpointer known = g_hash_table_lookup (old, line);

      if (known != NULL)
        g_hash_table_add (staying, known);
      else
        g_string_append_c (g_string_append_len (added, g_bytes_get_data (line, NULL),
                                                (gssize) g_bytes_get_size (line)),
                           '\n');
    }
  *has_removed = g_hash_table_size (staying) < g_hash_table_size (old);
  return g_string_free_to_bytes (added);
}

static gboolean
matches (const GRegex *regex, GBytes *text)
{
  gsize size = 0;
  const char *bytes = g_bytes_get_data (text, &size);

  return size > 0 && g_regex_match_full (regex, bytes, (gssize) size, 0, 0, NULL, NULL);
}

static gboolean
matches_each_line (const GRegex *regex, GBytes *text)
{
  gboolean does = TRUE;
  GBytes *line = NULL;

  for (gsize at = 0; does && (line = next_line (text, &at)) != NULL; g_bytes_unref (line))
    does = g_bytes_get_size (line) == 0 || matches (regex, line);
  return does;
}

static void
add_traits (const VmctlContentTests *tests, GBytes *before, GBytes *after, gboolean is_whole,
            GStrvBuilder *found)
{
  gboolean has_removed = FALSE;
  g_autoptr (GBytes) added =
      before != NULL ? list_added (before, after, &has_removed) : g_bytes_ref (after);

  VMCTL_FOREACH (Test, test, tests->tests)
    if ((test->holds == NULL || matches (test->holds, after))
        && (test->adds == NULL || matches (test->adds, added))
        && (test->adds_only == NULL
            || (is_whole && !has_removed && matches_each_line (test->adds_only, added))))
      g_strv_builder_add (found, test->name);
}

void
vmctl_content_add_traits (const VmctlContentTests *tests, GBytes *before, GBytes *after,
                          GStrvBuilder *found)
{
  add_traits (tests, before, after, TRUE, found);
}

void
vmctl_content_add_partial_traits (const VmctlContentTests *tests, GBytes *before, GBytes *after,
                                  GStrvBuilder *found)
{
  add_traits (tests, before, after, FALSE, found);
}
