/* Cleans and merges a settings file with tokens in it. All but the last step of a merge work on
 * texts that have stand-ins, so no token can land in a place that the guest chose. */
#include "project/mixed/token-file.h"

#include "project/loops.h"
#include "project/mixed/outline.h"
#include "project/mixed/tokens.h"

/* Settings that can decide where a request goes, who can read it, or what program gets a token. */
#define STEERING_NAMES                                                                             \
  "registr | ur[li] | server | host | prox | http | endpoint | index | source | mirror | repo |"   \
  "ssl | tls | cert | ^ca(?:file)?$ | auth | token | pass | key | command | args | env | cwd |"    \
  "shell | options | path | plugin | config | prefix | ^git$ | hook | helper"
#define REGISTRY_NAMES "\\A (?: (?:@[\\w.-]+:)? registry | npm(?:Publish)?Registry(?:Server)? ) \\z"

typedef struct
{
  gsize start;
  gsize end;
  char *text;
} Edit;

/* The host's file, as the guest may see it. */
typedef struct
{
  VmctlCleaned *cleaned;
  VmctlOutline *outline;
} Hosts;

static void
clear_hosts (Hosts *hosts)
{
  g_clear_pointer (&hosts->outline, vmctl_outline_free);
  g_clear_pointer (&hosts->cleaned, vmctl_cleaned_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Hosts, clear_hosts)

static gboolean
read_hosts (GBytes *file, Hosts *hosts)
{
  hosts->cleaned = vmctl_tokens_clean (file);
  hosts->outline = hosts->cleaned != NULL ? vmctl_outline_new (hosts->cleaned->text) : NULL;
  return hosts->outline != NULL && !hosts->outline->is_cut;
}

static void
clear_edit (gpointer edit)
{
  g_free (((Edit *) edit)->text);
}

static GArray *
new_edits (void)
{
  GArray *edits = g_array_new (FALSE, FALSE, sizeof (Edit));

  g_array_set_clear_func (edits, clear_edit);
  return edits;
}

/* Takes @text. */
static void
add_edit (GArray *edits, gsize start, gsize end, char *text)
{
  g_array_append_vals (edits, &(Edit){ start, end, text }, 1);
}

static int
compare_edits (gconstpointer a, gconstpointer b)
{
  return (((const Edit *) a)->start > ((const Edit *) b)->start)
         - (((const Edit *) a)->start < ((const Edit *) b)->start);
}

static char *
apply_edits (const char *text, GArray *edits)
{
  GString *edited = g_string_new (NULL);
  gsize copied = 0;

  g_array_sort (edits, compare_edits);
  VMCTL_FOREACH_ELEMENT (Edit, edit, edits)
    {
      if (edit->start > copied)
        g_string_append_len (edited, text + copied, (gssize) (edit->start - copied));
      g_string_append (edited, edit->text);
      copied = MAX (copied, edit->end);
    }
  return g_string_free (g_string_append (edited, text + copied), FALSE);
}

static char *
copy_part (const VmctlOutline *outline, const VmctlPart *part)
{
  return g_strndup (outline->text + part->start, part->end - part->start);
}

static const char *
find_stand_in (const VmctlOutline *outline, const VmctlPart *part, const VmctlToken *token)
{
  return part != NULL ? g_strstr_len (outline->text + part->start,
                                      (gssize) (part->end - part->start), token->shown)
                      : NULL;
}

/* The end of the line before @part, and the indentation of its own. */
static char *
copy_margin (const VmctlOutline *outline, const VmctlPart *part)
{
  gsize start = part->start;

  while (start > 0 && (outline->text[start - 1] == ' ' || outline->text[start - 1] == '\t'))
    start--;
  return g_strdup_printf ("%s%.*s", strstr (outline->text, "\r\n") != NULL ? "\r\n" : "\n",
                          (int) (part->start - start), outline->text + start);
}

/* Adds the host's @part to the guest's text, which has its scope. */
static gboolean
insert (const VmctlOutline *hosts, const VmctlPart *part, const VmctlOutline *guests, GArray *edits)
{
  const VmctlPart *scope = vmctl_outline_find (guests, part->parent);
  const VmctlPart *sibling = scope->last;
  g_autofree char *text = copy_part (hosts, part);
  g_autofree char *margin = copy_margin (hosts, part);
  gsize at = strlen (guests->text);

  /* What follows a section's name would belong to that section. */
  while (sibling != NULL && sibling->is_section && !part->is_section)
    sibling = sibling->previous;
  if (guests->is_json && !part->is_comment)
    {
      at = sibling != NULL ? sibling->end : scope->end - 1;

      gboolean follows =
          sibling != NULL
          || (edits->len > 0 && g_array_index (edits, Edit, edits->len - 1).end == at);

      add_edit (edits, at, at, g_strconcat (follows ? "," : "", margin, text, NULL));
      return TRUE;
    }
  if (part->is_comment || part->is_section)
    while (at > 0 && g_ascii_isspace (guests->text[at - 1]))
      at--;
  else
    at = sibling != NULL ? sibling->end : scope->parent != NULL ? scope->end : scope->start;
  if (sibling == NULL && scope->parent == NULL && !part->is_comment)
    add_edit (edits, scope->start, scope->start,
              g_strdup_printf ("%s%.*s", text, (int) strspn (margin, "\r\n"), margin));
  else
    add_edit (edits, at, at, g_strconcat (at > 0 ? margin : "", text, at > 0 ? "" : margin, NULL));
  /* An XML element needs its closing tag, and YAML the same indentation for all in a scope. */
  return !hosts->is_xml
         && (sibling == NULL || scope->parent == NULL || scope->is_section
             || sibling->indent == part->indent);
}

/* The outermost part around the host's @part that the guest has removed, or made no scope; or else
 * @part itself. */
static const VmctlPart *
find_lost (const VmctlPart *part, const VmctlOutline *guests)
{
  const VmctlPart *lost = part;

  for (part = part->parent; part != NULL; part = part->parent)
    {
      const VmctlPart *own = vmctl_outline_find (guests, part);

      if (own == NULL || own->is_scope != part->is_scope)
        lost = part;
    }
  return lost;
}

static char *
decode_guests (const Hosts *hosts, GBytes *file)
{
  g_autofree char *text = vmctl_tokens_decode (file, &(VmctlEncoding){ 0 });

  return hosts->outline->is_json && text[strspn (text, " \t\r\n")] == '\0'
             ? g_strdup ("{}\n")
             : g_steal_pointer (&text);
}

/* The text of the guest's @file, with each of the host's stand-ins in its setting; NULL if they
 * can't be put there. Sets *@overrules if that undoes an edit, rather than a removal. */
static char *
restore (const Hosts *hosts, GBytes *before, GBytes *file, gboolean *overrules)
{
  g_autofree char *text = decode_guests (hosts, file);
  g_autofree char *seen_text = decode_guests (hosts, before);
  g_autoptr (VmctlOutline) guests = vmctl_outline_new (text);
  g_autoptr (VmctlOutline) seen = vmctl_outline_new (seen_text);
  g_autoptr (GArray) edits = new_edits ();
  gsize restored = 0;

  if (guests->is_cut || guests->is_json != hosts->outline->is_json)
    return NULL;
  VMCTL_FOREACH_ELEMENT (VmctlToken, token, hosts->cleaned->tokens)
    {
      const VmctlPart *part = vmctl_outline_at (hosts->outline, token->at);

      if (token->at < restored
          || find_stand_in (guests, vmctl_outline_find (guests, part), token) != NULL)
        continue;
      part = find_lost (part, guests);
      restored = part->end;

      const VmctlPart *own = vmctl_outline_find (guests, part);
      const VmctlPart *found = vmctl_outline_find (seen, part);

      if (own == NULL && !insert (hosts->outline, part, guests, edits))
        return NULL;
      if (own != NULL)
        add_edit (edits, own->start, own->end, copy_part (hosts->outline, part));
      *overrules |= own != NULL && (found == NULL || !g_str_equal (own->value, found->value));
    }
  return apply_edits (text, edits);
}

/* Whether every token goes with the name of its host, so that no choice of registry moves one. */
static gboolean
names_all_hosts (const Hosts *hosts)
{
  static GRegex *place;

  VMCTL_FOREACH_ELEMENT (VmctlToken, token, hosts->cleaned->tokens)
    {
      const VmctlPart *part = vmctl_outline_at (hosts->outline, token->at);

      if (!part->is_comment
          && !vmctl_part_is_under (part,
                                   vmctl_tokens_regex (&place, "\\A (?:https?:)? //[\\w\\[]")))
        return FALSE;
    }
  return TRUE;
}

/* Only what is plainly written is known not to steer, since a tool may read escapes, variables or
 * aliases into anything else. */
static gboolean
may_steer (const VmctlPart *part, gboolean ignores_registries)
{
  static GRegex *registry;
  static GRegex *url;
  static GRegex *steering;
  static GRegex *odd_name;
  static GRegex *odd_value;

  if (part->is_comment || (part->first != NULL && *part->value == '\0'))
    return FALSE;
  if (ignores_registries
      && g_regex_match (vmctl_tokens_regex (&registry, REGISTRY_NAMES), part->name, 0, NULL)
      && g_regex_match (vmctl_tokens_regex (&url, "\\A https?://[\\w.:/@%~-]*+ \\z"), part->value,
                        0, NULL))
    return FALSE;
  return vmctl_part_is_under (part, vmctl_tokens_regex (&steering, STEERING_NAMES))
         || vmctl_part_is_under (part, vmctl_tokens_regex (&odd_name, "\\A- | [^\\w@.:/*\\[\\]-]"))
         || g_regex_match (vmctl_tokens_regex (&odd_value, ":// | [^\\w\\ .,@~^+*/:=<>-]"),
                           part->value, 0, NULL);
}

/* Whether @other has each part of @outline, with its value. With @hosts, only those count that may
 * steer one of its tokens. */
static gboolean
is_within (const VmctlOutline *outline, const VmctlOutline *other, const Hosts *hosts)
{
  gboolean ignores_registries = hosts != NULL && names_all_hosts (hosts);

  VMCTL_FOREACH (const VmctlPart, part, outline->parts)
    {
      const VmctlPart *twin = vmctl_outline_find (other, part);

      if ((twin == NULL || !g_str_equal (twin->value, part->value))
          && (hosts == NULL || may_steer (part, ignores_registries)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
agrees (const Hosts *hosts, const char *text, gboolean only_on_steering)
{
  g_autoptr (VmctlOutline) outline = text != NULL ? vmctl_outline_new (text) : NULL;

  return outline != NULL && !outline->is_cut
         && is_within (outline, hosts->outline, only_on_steering ? hosts : NULL)
         && is_within (hosts->outline, outline, only_on_steering ? hosts : NULL);
}

/* Whether a cleaning of @file would take out all of the host's tokens again. The guest could
 * otherwise disguise one with the text around it, and read it at the next look. */
static gboolean
hides_all (const Hosts *hosts, GBytes *file)
{
  g_autoptr (VmctlCleaned) again = vmctl_tokens_clean (file);
  g_autoptr (GHashTable) counts = g_hash_table_new (g_str_hash, g_str_equal);

  if (again == NULL || g_bytes_get_size (file) > VMCTL_MIXED_MAX_SIZE)
    return FALSE;
  VMCTL_FOREACH_ELEMENT (VmctlToken, token, again->tokens)
    g_hash_table_insert (
        counts, token->written,
        GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (counts, token->written)) + 1));
  VMCTL_FOREACH_ELEMENT (VmctlToken, token, hosts->cleaned->tokens)
    {
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, token->written));

      if (count == 0)
        return FALSE;
      g_hash_table_insert (counts, token->written, GUINT_TO_POINTER (count - 1));
    }
  return TRUE;
}

/* The host's new file, from what restore() gave; or NULL. */
static GBytes *
put_tokens_in (const Hosts *hosts, const char *restored)
{
  g_autoptr (VmctlOutline) outline = vmctl_outline_new (restored);
  g_autoptr (GArray) edits = new_edits ();

  VMCTL_FOREACH_ELEMENT (VmctlToken, token, hosts->cleaned->tokens)
    {
      const VmctlPart *part = vmctl_outline_at (hosts->outline, token->at);
      const char *place = find_stand_in (outline, vmctl_outline_find (outline, part), token);

      if (place == NULL)
        return NULL;
      add_edit (edits, (gsize) (place - restored),
                (gsize) (place - restored) + strlen (token->shown), g_strdup (token->written));
    }

  g_autofree char *text = apply_edits (restored, edits);
  g_autoptr (GBytes) file = vmctl_tokens_encode (text, hosts->cleaned->encoding);

  return file != NULL && hides_all (hosts, file) ? g_steal_pointer (&file) : NULL;
}

static gboolean
merge (const VmctlMixedChange *change, GBytes **merged)
{
  g_auto (Hosts) hosts = { 0 };
  gboolean is_forced = change->passing == VMCTL_PASS_FORCED;
  gboolean overrules = FALSE;

  *merged = NULL;
  if (!vmctl_tokens_any (change->hosts))
    {
      if (!is_forced && !vmctl_mixed_equal (change->hosts, change->before)
          && !vmctl_mixed_equal (change->hosts, change->after))
        return FALSE;
      *merged = change->after != NULL ? g_bytes_ref (change->after) : NULL;
      return TRUE;
    }
  if (!read_hosts (change->hosts, &hosts))
    return FALSE;

  g_autofree char *found = restore (&hosts, change->before, change->before, &overrules);
  g_autofree char *made = restore (&hosts, change->before, change->after, &overrules);

  /* The host may have added or replaced tokens meanwhile, but nothing else. */
  if (made != NULL && (is_forced || agrees (&hosts, found, FALSE) || agrees (&hosts, made, FALSE)))
    *merged = put_tokens_in (&hosts, made);
  return *merged != NULL;
}

gboolean
vmctl_token_file_is_steered (const VmctlMixedChange *change)
{
  g_auto (Hosts) hosts = { 0 };
  gboolean overrules = FALSE;
  g_autofree char *made = read_hosts (change->hosts, &hosts)
                              ? restore (&hosts, change->before, change->after, &overrules)
                              : NULL;

  return made == NULL || overrules || !agrees (&hosts, made, TRUE);
}

static GBytes *
encode (const char *text, VmctlEncoding encoding)
{
  GBytes *file = vmctl_tokens_encode (text, encoding);

  return file != NULL ? file : g_bytes_new (NULL, 0);
}

static GBytes *
clean (GBytes *hosts)
{
  g_autoptr (VmctlCleaned) cleaned = vmctl_tokens_clean (hosts);

  if (cleaned == NULL)
    return g_bytes_new (NULL, 0);
  return cleaned->tokens->len > 0 ? encode (cleaned->text, cleaned->encoding) : g_bytes_ref (hosts);
}

/* Removes @part with the comma or line break before it or, if nothing is left there, after it.
 * Gives whether its scope is then empty. */
static gboolean
cut_out (const VmctlOutline *outline, const VmctlPart *part, GHashTable *cut, GArray *edits)
{
  const char *text = outline->text;
  const VmctlPart *kept = part->previous;
  gsize start = part->start;
  gsize end = part->end;

  g_hash_table_add (cut, (gpointer) part);
  while (kept != NULL && g_hash_table_contains (cut, kept))
    kept = kept->previous;
  if (outline->is_json && kept != NULL)
    start = part->previous->end;
  else if (outline->is_json)
    end += strspn (text + end, part->is_comment ? " \t\r\n" : ", \t\r\n");
  else
    {
      start -= part->indent;
      end += text[end] == '\r';
      end += text[end] == '\n';
    }
  add_edit (edits, start, end, g_strdup (""));
  return !part->is_comment && kept == NULL && part->next == NULL;
}

GBytes *
vmctl_token_file_clean_tracked (GBytes *file, GBytes *committed)
{
  g_auto (Hosts) hosts = { 0 };

  if (!vmctl_tokens_any (file) || vmctl_mixed_equal (file, committed))
    return g_bytes_ref (file);
  if (!read_hosts (file, &hosts) || hosts.outline->is_xml)
    return g_bytes_ref (committed);

  g_autofree char *old_text = vmctl_tokens_decode (committed, &(VmctlEncoding){ 0 });
  g_autoptr (VmctlOutline) old = vmctl_outline_new (old_text);
  g_autoptr (GHashTable) cut = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) edits = new_edits ();
  gsize done = 0;

  VMCTL_FOREACH_ELEMENT (VmctlToken, token, hosts.cleaned->tokens)
    {
      const VmctlPart *part = vmctl_outline_at (hosts.outline, token->at);
      const VmctlPart *recorded = vmctl_outline_find (old, part);

      if (token->at < done)
        continue;
      done = part->end;
      if (recorded != NULL)
        add_edit (edits, part->start, part->end, copy_part (old, recorded));
      else
        while (cut_out (hosts.outline, part, cut, edits)
               && vmctl_outline_find (old, part->parent) == NULL)
          part = part->parent;
    }

  g_autofree char *text = apply_edits (hosts.cleaned->text, edits);
  g_autofree char *trimmed = g_strchomp (g_strdup (text));

  /* Whoever appended a token may have added a line break or an empty line before it. */
  return g_str_equal (trimmed, g_strchomp (old_text)) ? g_bytes_ref (committed)
                                                      : encode (text, hosts.cleaned->encoding);
}

static gboolean
same (GBytes *a, GBytes *b)
{
  return g_bytes_equal (a, b);
}

const VmctlMixedFormat vmctl_mixed_token_file = { clean, merge, same };
