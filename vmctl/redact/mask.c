/* Masks the secrets in what a person is shown. */
#include "redact/mask.h"

#include "base/text.h"
#include "model/event.h"
#include "model/table.h"
#include "redact/fingerprint.h"

#define UNCHECKED "[redacted: a pattern in output.yaml gave up on this text]"

struct VmctlMask
{
  VmctlMaskSpec *spec;
  VmctlFilter *filter;
};

VmctlMask *
vmctl_mask_new (const VmctlMaskSpec *spec, GError **error)
{
  VmctlFilter *filter = vmctl_filter_new (spec->rules, error);

  return filter != NULL
             ? g_memdup2 (&(VmctlMask){ vmctl_mask_spec_copy (spec), filter }, sizeof (VmctlMask))
             : NULL;
}

VmctlMask *
vmctl_mask_load (VmctlStore *store, GError **error)
{
  g_autoptr (GPtrArray) rules = vmctl_filter_load_rules (store, error);

  return rules != NULL ? vmctl_mask_new (&(VmctlMaskSpec){ rules }, error) : NULL;
}

void
vmctl_mask_free (VmctlMask *mask)
{
  vmctl_filter_free (mask->filter);
  vmctl_mask_spec_free (mask->spec);
  g_free (mask);
}

void
vmctl_mask_set_fingerprints (VmctlMask *mask, GPtrArray *fingerprints)
{
  g_ptr_array_unref (mask->spec->fingerprints);
  mask->spec->fingerprints = g_ptr_array_ref (fingerprints);
}

const VmctlMaskSpec *
vmctl_mask_describe (VmctlMask *mask)
{
  return mask->spec;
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

/* Sorts @spans, and joins those that overlap. */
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
find_plain (VmctlMask *mask, VmctlFilterKind kind, const char *text, gsize size, GArray *spans)
{
  if (!vmctl_filter_find (mask->filter, kind, text, size, spans))
    g_array_prepend_vals (spans, &(VmctlSpan){ 0, size, UNCHECKED }, 1);
  VMCTL_FOREACH (VmctlFingerprint, fingerprint, mask->spec->fingerprints)
    vmctl_fingerprint_find (fingerprint, text, size, spans);
}

/* Searches @text with @filler in place of each of the @gaps. */
static void
find_across (VmctlMask *mask, VmctlFilterKind kind, const char *text, gsize size,
             const GArray *gaps, const char *filler, GArray *spans)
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
  find_plain (mask, kind, rest->str, rest->len, found);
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
find (VmctlMask *mask, VmctlFilterKind kind, const char *text, gsize size, gboolean is_patch)
{
  g_autoptr (GArray) gaps = new_spans ();
  GArray *spans = new_spans ();

  if (!is_plain_ascii (text, size))
    vmctl_filter_find (mask->filter, VMCTL_FILTER_UNSEEN, text, size, gaps);

  gboolean has_unseen = gaps->len > 0;

  if (is_patch)
    add_signs (text, size, gaps);
  merge (gaps);
  /* There are three searches, because a control sequence may hold a token (a link), lie within a
   * token (a colour), or separate a token from the word before (a move of the cursor). */
  if (has_unseen || gaps->len == 0)
    find_plain (mask, kind, text, size, spans);
  if (gaps->len > 0)
    find_across (mask, kind, text, size, gaps, "", spans);
  if (has_unseen)
    find_across (mask, kind, text, size, gaps, " ", spans);
  merge (spans);
  return spans;
}

GArray *
vmctl_mask_find (VmctlMask *mask, const char *text, gsize size)
{
  return find (mask, VMCTL_FILTER_SECRETS, text, size, FALSE);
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

/* Gives NULL if the UTF-8 @text holds no secret. */
static char *
replace_secrets (VmctlMask *mask, const char *text, gboolean is_patch)
{
  g_autoptr (GArray) spans = find (mask, VMCTL_FILTER_SECRETS, text, strlen (text), is_patch);
  guint next = 0;

  if (spans->len == 0)
    return NULL;

  GString *masked = g_string_new (NULL);

  vmctl_mask_append (masked, text, 0, strlen (text), spans, &next);
  return g_string_free (masked, FALSE);
}

static void
mask_bytes (VmctlMask *mask, char **bytes, gboolean is_patch)
{
  g_autofree char *text = *bytes != NULL ? vmctl_text_escape_bytes (*bytes) : NULL;
  g_autofree char *masked = text != NULL ? replace_secrets (mask, text, is_patch) : NULL;

  if (masked == NULL)
    return;
  g_free (*bytes);
  *bytes = vmctl_text_unescape_bytes (masked);
}

void
vmctl_mask_text (VmctlMask *mask, const char **text)
{
  mask_bytes (mask, (char **) text, FALSE);
}

static void
mask_node (VmctlMask *mask, JsonNode *node)
{
  g_autoptr (GList) children =
      JSON_NODE_HOLDS_ARRAY (node)    ? json_array_get_elements (json_node_get_array (node))
      : JSON_NODE_HOLDS_OBJECT (node) ? json_object_get_values (json_node_get_object (node))
                                      : NULL;
  g_autofree char *masked = json_node_get_value_type (node) == G_TYPE_STRING
                                ? replace_secrets (mask, json_node_get_string (node), FALSE)
                                : NULL;

  for (const GList *child = children; child != NULL; child = child->next)
    mask_node (mask, child->data);
  if (masked != NULL)
    json_node_set_string (node, masked);
}

void
vmctl_mask_value (VmctlMask *mask, const VmctlType *type, gpointer value)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      gpointer *member = G_STRUCT_MEMBER_P (value, field->offset);

      if ((field->marks & VMCTL_UNMASKED) || !vmctl_field_applies (type, field, value))
        continue;
      if (field->kind == VMCTL_FIELD_TEXT || field->kind == VMCTL_FIELD_BYTES)
        mask_bytes (mask, (char **) member, g_str_equal (field->member, "patch"));
      else if (field->kind == VMCTL_FIELD_STRV)
        for (char **word = *member; word != NULL && *word != NULL; word++)
          mask_bytes (mask, word, FALSE);
      else if (field->kind == VMCTL_FIELD_INLINE)
        vmctl_mask_value (mask, field->type, member);
      else if (field->kind == VMCTL_FIELD_STRUCT && *member != NULL)
        vmctl_mask_value (mask, field->type, *member);
      else if (field->kind == VMCTL_FIELD_JSON && *member != NULL)
        mask_node (mask, *member);
      else if (vmctl_field_is_list (field) && *member != NULL)
        VMCTL_FOREACH (void, item, (GPtrArray *) *member)
          vmctl_mask_value (mask, field->type, item);
    }
}

/* Whether the table exempts the member @key of @value from masking. An enum is always exempt. */
static gboolean
is_exempt (const VmctlType *type, gconstpointer value, const char *key)
{
  VMCTL_FOREACH_FIELD (field, type)
    if (field->kind == VMCTL_FIELD_INLINE
            ? vmctl_field_applies (type, field, value)
                  && is_exempt (field->type, G_STRUCT_MEMBER_P (value, field->offset), key)
            : (field->names != NULL || (field->marks & VMCTL_UNMASKED))
                  && g_str_equal (vmctl_field_key (field), key)
                  && vmctl_field_applies (type, field, value))
      return TRUE;
  return FALSE;
}

void
vmctl_mask_entry (VmctlMask *mask, JsonObject *entry)
{
  g_autoptr (VmctlEvent) event = vmctl_event_from_json (entry, NULL);
  g_autoptr (GList) keys = json_object_get_members (entry);

  for (const GList *key = keys; key != NULL; key = key->next)
    if (event == NULL || !is_exempt (&vmctl_event_type, event, key->data))
      mask_node (mask, json_object_get_member (entry, key->data));
}

GHashTable *
vmctl_mask_list_secrets (VmctlMask *mask, const char *bytes, gsize size)
{
  GHashTable *secrets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (size == 0 || memchr (bytes, 0, size) != NULL)
    return secrets;

  g_autofree char *text = g_utf8_make_valid (bytes, (gssize) size);
  g_autoptr (GArray) spans = find (mask, VMCTL_FILTER_TOKENS, text, strlen (text), FALSE);

  for (guint i = 0; i < spans->len; i++)
    {
      const VmctlSpan *span = &g_array_index (spans, VmctlSpan, i);

      g_hash_table_add (secrets, g_strndup (text + span->start, span->end - span->start));
    }
  return secrets;
}
