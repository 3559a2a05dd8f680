/* The path of a request, as servers read it. */
#include "net/url-path.h"

#include "base/glob.h"

#define UNRESERVED G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~"
/* Some server ends a name at each of these, or the whole path. */
#define DELIMITERS "\\;?#"
/* Stands for an escaped slash that stays within its name. No normal form has this byte. */
#define INNER_SLASH '\1'
/* Common servers refuse a longer path, and the time to fold Unicode grows with its square. */
#define MAX_PATH 8192

/* The byte that the escape at @text stands for, or -1 if there is none. */
static int
read_escape (const char *text)
{
  return text[0] == '%' && g_ascii_isxdigit (text[1]) && g_ascii_isxdigit (text[2])
             ? g_ascii_xdigit_value (text[1]) << 4 | g_ascii_xdigit_value (text[2])
             : -1;
}

/* A second decoding would change an escape. Windows drops final dots and spaces, so a name of only
 * those may be a dot segment. */
static gboolean
is_plain_name (const char *name)
{
  for (const char *c = name; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c) || strchr (DELIMITERS, *c) != NULL || read_escape (c) >= 0
        || g_ascii_strncasecmp (c, "%u", 2) == 0)
      return FALSE;
  return name[strspn (name, ". ")] != '\0';
}

/* An escaped slash parts two names for some servers. Others fold Unicode's wide forms to ASCII. */
static gboolean
is_unambiguous (const char *segment)
{
  g_autofree char *decoded = g_uri_unescape_string (segment, NULL);

  if (decoded == NULL || strchr (segment, ' ') != NULL || !g_utf8_validate (decoded, -1, NULL))
    return FALSE;

  g_auto (GStrv) names = g_strsplit (decoded, "/", -1);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *folded = g_utf8_normalize (*name, -1, G_NORMALIZE_NFKC);

      if (strchr (folded, '/') != NULL || !is_plain_name (folded))
        return FALSE;
    }
  return TRUE;
}

static char *
drop_needless_escapes (const char *path)
{
  GString *text = g_string_new (NULL);

  for (const char *c = path; *c != '\0'; c++)
    {
      int byte = read_escape (c);
      gboolean is_needless = byte > 0 && strchr (UNRESERVED, byte) != NULL;

      /* A stray percent sign could join what follows into a new escape. */
      if (*c == '%' && byte < 0)
        return g_string_free (text, TRUE);
      g_string_append_c (text, is_needless ? (char) byte : *c);
      c += is_needless ? 2 : 0;
    }
  return g_string_free (text, FALSE);
}

char *
vmctl_url_path_normalize (const char *path)
{
  g_autofree char *plain =
      *path == '/' && strlen (path) <= MAX_PATH ? drop_needless_escapes (path) : NULL;

  if (plain == NULL)
    return NULL;

  g_auto (GStrv) segments = g_strsplit (plain, "/", -1);
  g_autoptr (GString) normal = g_string_new (NULL);
  gboolean ends_in_name = FALSE;

  for (GStrv segment = segments; *segment != NULL; segment++)
    {
      gboolean is_up = g_str_equal (*segment, "..");

      ends_in_name = !is_up && **segment != '\0' && !g_str_equal (*segment, ".");
      if (is_up ? normal->len == 0 : ends_in_name && !is_unambiguous (*segment))
        return NULL;
      if (is_up)
        g_string_truncate (
            normal, (gsize) ((char *) memrchr (normal->str, '/', normal->len) - normal->str));
      else if (ends_in_name)
        g_string_append (g_string_append_c (normal, '/'), *segment);
    }
  return g_strconcat (normal->str, ends_in_name ? "" : "/", NULL);
}

/* Decodes a normal form, with @slash for each escaped slash. In a pattern, only a plain "*" is
 * left for the glob to act on. */
static char *
decode (const char *path, char slash, gboolean is_pattern)
{
  GString *text = g_string_new (NULL);

  for (const char *c = path; *c != '\0'; c++)
    {
      int byte = read_escape (c);
      char plain = (char) (byte == '/' ? slash : byte >= 0 ? byte : *c);

      if (is_pattern && (plain == '[' || byte == '*'))
        g_string_append_c (text, '\\');
      g_string_append_c (text, plain);
      c += byte >= 0 ? 2 : 0;
    }
  return g_string_free (text, FALSE);
}

/* Takes @path. Takes out what a lenient server ignores: case, Unicode's other forms of a letter,
 * and the dots and spaces at the end of a name. */
static char *
loosen (char *path)
{
  g_autofree char *given = path;
  g_autofree char *folded = g_utf8_normalize (given, -1, G_NORMALIZE_NFKC);
  g_autofree char *lower = g_utf8_casefold (folded, -1);
  g_auto (GStrv) names = g_strsplit (lower, "/", -1);

  for (GStrv name = names; *name != NULL; name++)
    for (gsize end = strlen (*name); end > 0 && strchr (". ", (*name)[end - 1]) != NULL; end--)
      (*name)[end - 1] = '\0';
  return g_strjoinv ("/", names);
}

static gboolean
matches (const char *pattern, const char *path, char slash, gboolean is_loose)
{
  g_autofree char *glob = decode (pattern, slash, TRUE);
  g_autofree char *text = decode (path, slash, FALSE);

  if (is_loose)
    {
      glob = loosen (g_steal_pointer (&glob));
      text = loosen (g_steal_pointer (&text));
    }
  return vmctl_glob_match (glob, text, FALSE);
}

gboolean
vmctl_url_path_must_match (const char *pattern, const char *path)
{
  return matches (pattern, path, '/', FALSE) && matches (pattern, path, INNER_SLASH, FALSE);
}

gboolean
vmctl_url_path_may_match (const char *pattern, const char *path)
{
  for (int is_loose = 0; is_loose < 2; is_loose++)
    if (matches (pattern, path, '/', is_loose) || matches (pattern, path, INNER_SLASH, is_loose))
      return TRUE;
  return FALSE;
}

char *
vmctl_url_path_to_pattern (const char *path)
{
  GString *pattern = g_string_new (NULL);

  for (const char *c = path; *c != '\0'; c++)
    if (strchr ("*{}", *c) != NULL || !g_ascii_isgraph (*c))
      g_string_append_printf (pattern, "%%%02X", (guchar) *c);
    else
      g_string_append_c (pattern, *c);
  return g_string_free (pattern, FALSE);
}
