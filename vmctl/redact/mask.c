/* Masks the secrets in what a person is shown. */
#include "redact/mask.h"

#include "redact/fingerprint.h"

#define UNCHECKED "[redacted: a pattern in output.yaml gave up on this text]"

struct VmctlMask
{
  JsonObject *description;
  VmctlFilter *filter;
};

VmctlMask *
vmctl_mask_new (JsonObject *description, GError **error)
{
  VmctlFilter *filter = vmctl_filter_new (vmctl_json_object (description, "rules"), error);

  return filter != NULL
             ? g_memdup2 (&(VmctlMask){ json_object_ref (description), filter }, sizeof (VmctlMask))
             : NULL;
}

VmctlMask *
vmctl_mask_load (VmctlStore *store, GError **error)
{
  g_autoptr (JsonObject) description = json_object_new ();
  JsonObject *rules = vmctl_filter_load_rules (store, error);

  if (rules == NULL)
    return NULL;
  json_object_set_object_member (description, "rules", rules);
  return vmctl_mask_new (description, error);
}

void
vmctl_mask_free (VmctlMask *mask)
{
  vmctl_filter_free (mask->filter);
  json_object_unref (mask->description);
  g_free (mask);
}

void
vmctl_mask_set_fingerprints (VmctlMask *mask, JsonArray *fingerprints)
{
  json_object_set_array_member (mask->description, "fingerprints", json_array_ref (fingerprints));
}

JsonObject *
vmctl_mask_describe (VmctlMask *mask)
{
  return mask->description;
}

static GArray *
new_spans (void)
{
  return g_array_new (FALSE, FALSE, sizeof (VmctlSpan));
}

static int
by_start (gconstpointer a, gconstpointer b)
{
  return (((const VmctlSpan *) a)->start > ((const VmctlSpan *) b)->start)
         - (((const VmctlSpan *) a)->start < ((const VmctlSpan *) b)->start);
}

/* Sorts them, and makes one of those that overlap. */
static void
merge (GArray *spans)
{
  guint kept = 0;

  g_array_sort (spans, by_start);
  for (guint i = 0; i < spans->len; i++)
    {
      VmctlSpan span = g_array_index (spans, VmctlSpan, i);
      VmctlSpan *last = kept > 0 ? &g_array_index (spans, VmctlSpan, kept - 1) : NULL;

      if (last != NULL && span.start < last->end)
        last->end = MAX (last->end, span.end);
      else
        g_array_index (spans, VmctlSpan, kept++) = span;
    }
  g_array_set_size (spans, kept);
}

/* A text that could not be searched is masked whole. */
static void
find_plain (VmctlMask *mask, const char *text, gsize size, GArray *spans)
{
  if (!vmctl_filter_find (mask->filter, VMCTL_FILTER_SECRETS, text, size, spans))
    g_array_prepend_vals (spans, &(VmctlSpan){ 0, size, UNCHECKED }, 1);
  vmctl_fingerprints_find (vmctl_json_array (mask->description, "fingerprints"), text, size, spans);
}

/* Searches @text with @filler in place of each of the @gaps. */
static void
find_across (VmctlMask *mask, const char *text, gsize size, const GArray *gaps, const char *filler,
             GArray *spans)
{
  g_autoptr (GString) rest = g_string_sized_new (size);
  g_autoptr (GArray) found = new_spans ();
  gsize from = 0;

  for (guint i = 0; i < gaps->len; i++)
    {
      const VmctlSpan *gap = &g_array_index (gaps, VmctlSpan, i);

      g_string_append (g_string_append_len (rest, text + from, (gssize) (gap->start - from)),
                       filler);
      from = gap->end;
    }
  g_string_append_len (rest, text + from, (gssize) (size - from));
  find_plain (mask, rest->str, rest->len, found);
  merge (found);

  /* Both lists are in order, so one walk takes each span's first and last byte back to @text. */
  gsize shift = 0;
  guint passed = 0;

  for (guint i = 0; i < 2 * found->len; i++)
    {
      VmctlSpan *span = &g_array_index (found, VmctlSpan, i / 2);
      gsize *edge = i % 2 == 0 ? &span->start : &span->end;

      for (; passed < gaps->len; passed++)
        {
          const VmctlSpan *gap = &g_array_index (gaps, VmctlSpan, passed);

          if (*edge - i % 2 + shift < gap->start + strlen (filler))
            break;
          shift += gap->end - gap->start - strlen (filler);
        }
      *edge += shift;
    }
  g_array_append_vals (spans, found->data, found->len);
}

static gboolean
is_plain_ascii (const char *text, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if ((text[i] < ' ' || text[i] > '~') && text[i] != '\n' && text[i] != '\t')
      return FALSE;
  return TRUE;
}

/* The signs that begin a patch's lines would break up a key of several lines. */
static void
add_signs (const char *patch, gsize size, GArray *gaps)
{
  for (gsize i = 1; i < size; i++)
    if (patch[i - 1] == '\n' && (patch[i] == '+' || patch[i] == '-' || patch[i] == ' '))
      g_array_append_vals (gaps, &(VmctlSpan){ i, i + 1 }, 1);
}

static GArray *
find (VmctlMask *mask, const char *text, gsize size, gboolean is_patch)
{
  g_autoptr (GArray) gaps = new_spans ();
  GArray *spans = new_spans ();

  if (!is_plain_ascii (text, size))
    vmctl_filter_find (mask->filter, VMCTL_FILTER_UNSEEN, text, size, gaps);

  gboolean has_unseen = gaps->len > 0;

  if (is_patch)
    add_signs (text, size, gaps);
  merge (gaps);
  /* A control sequence may hold a token, as a link does; lie within one, as a colour does; or part
   * one from the word before, as a move of the cursor does. */
  if (has_unseen || gaps->len == 0)
    find_plain (mask, text, size, spans);
  if (gaps->len > 0)
    find_across (mask, text, size, gaps, "", spans);
  if (has_unseen)
    find_across (mask, text, size, gaps, " ", spans);
  merge (spans);
  return spans;
}

GArray *
vmctl_mask_find (VmctlMask *mask, const char *text, gsize size)
{
  return find (mask, text, size, FALSE);
}

void
vmctl_mask_append (GString *out, const char *text, gsize start, gsize end, const GArray *spans,
                   guint *next)
{
  for (; *next < spans->len && g_array_index (spans, VmctlSpan, *next).start < end; ++*next)
    {
      const VmctlSpan *span = &g_array_index (spans, VmctlSpan, *next);

      if (span->start >= start)
        g_string_append (g_string_append_len (out, text + start, (gssize) (span->start - start)),
                         span->replacement);
      if (span->end > end)
        return;
      start = span->end;
    }
  g_string_append_len (out, text + start, (gssize) (end - start));
}

static void
mask_node (VmctlMask *mask, JsonNode *node, gboolean is_patch)
{
  JsonArray *array = JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    mask_node (mask, json_array_get_element (array, i), FALSE);
  if (JSON_NODE_HOLDS_OBJECT (node))
    vmctl_mask_object (mask, json_node_get_object (node));
  if (json_node_get_value_type (node) != G_TYPE_STRING)
    return;

  const char *text = json_node_get_string (node);
  g_autoptr (GArray) spans = find (mask, text, strlen (text), is_patch);
  guint next = 0;

  if (spans->len == 0)
    return;

  g_autoptr (GString) masked = g_string_new (NULL);

  vmctl_mask_append (masked, text, 0, strlen (text), spans, &next);
  json_node_set_string (node, masked->str);
}

void
vmctl_mask_member (VmctlMask *mask, JsonObject *object, const char *key)
{
  JsonNode *node = json_object_get_member (object, key);

  if (node != NULL)
    mask_node (mask, node, g_str_equal (key, "patch"));
}

/* Programs go by these, and a secret that is a plain word must not change them. */
static void
mask_unless_own (JsonObject *object, const char *key, JsonNode *node, gpointer mask)
{
  static const char *const own[] = { "time",   "prev",   "id",    "digest",  "type",
                                     "source", "change", "level", "verdict", "action",
                                     "mode",   "owner",  "what",  "routine", NULL };

  if (!g_strv_contains (own, key))
    mask_node (mask, node, g_str_equal (key, "patch"));
}

void
vmctl_mask_object (VmctlMask *mask, JsonObject *object)
{
  json_object_foreach_member (object, mask_unless_own, mask);
}

GHashTable *
vmctl_mask_list_secrets (VmctlMask *mask, const char *bytes, gsize size)
{
  GHashTable *secrets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (size == 0 || memchr (bytes, 0, size) != NULL)
    return secrets;

  g_autofree char *text = g_utf8_make_valid (bytes, (gssize) size);
  g_autoptr (GArray) spans = find (mask, text, strlen (text), FALSE);

  for (guint i = 0; i < spans->len; i++)
    {
      const VmctlSpan *span = &g_array_index (spans, VmctlSpan, i);

      g_hash_table_add (secrets, g_strndup (text + span->start, span->end - span->start));
    }
  return secrets;
}
