/* Sizes, times and counts, as people write them. */
#include "base/units.h"

#include "base/error.h"

/* Far beyond any real value, and far from overflowing. */
#define MAX_SIZE 0x1p60
#define MAX_SECONDS 0x1p32

static const char size_units[] = "KMGT";

static const struct
{
  char letter;
  gint64 seconds;
} time_units[] = { { 'd', 86400 }, { 'h', 3600 }, { 'm', 60 }, { 's', 1 } };

/* Plain decimals only: strtod alone would also take signs, exponents and "inf". */
static gboolean
read_number (const char **cursor, double *number)
{
  const char *text = *cursor;
  gsize length = strspn (text, G_CSET_DIGITS);

  if (length == 0)
    return FALSE;
  if (text[length] == '.' && g_ascii_isdigit (text[length + 1]))
    length += 1 + strspn (text + length + 1, G_CSET_DIGITS);

  g_autofree char *digits = g_strndup (text, length);

  *number = g_ascii_strtod (digits, NULL);
  *cursor = text + length + strspn (text + length, " ");
  return TRUE;
}

/* This looks at the digits, since a tiny amount may be 0 as a double. */
static gboolean
is_zero (const char *text)
{
  return strpbrk (text, "123456789") == NULL;
}

gboolean
vmctl_parse_size (const char *text, gint64 *bytes, GError **error)
{
  const char *rest = text;
  double number = 0;
  gboolean is_number = read_number (&rest, &number);
  const char *unit = *rest != '\0' ? strchr (size_units, g_ascii_toupper (*rest)) : NULL;

  if (unit != NULL)
    {
      number *= (double) (G_GINT64_CONSTANT (1) << (10 * (unit - size_units + 1)));
      rest += g_ascii_strcasecmp (rest + 1, "iB") == 0 ? 2 : 1;
    }
  if (!is_number || (*rest != '\0' && g_ascii_strcasecmp (rest, "B") != 0) || number >= MAX_SIZE)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a size\nWrite it like 512M, 4G or 4GiB.", text);

  *bytes = (gint64) number;
  if (unit == NULL && strchr (text, '.') != NULL && !is_zero (text))
    {
      g_autofree char *whole = g_strdup_printf (" or %.0fM", number * 1024);

      return vmctl_fail (error, INVALID_ARGUMENT,
                         "'%s' would be a fraction of bytes\nGive its unit, like %.*sG%s.", text,
                         (int) strcspn (text, " Bb"), text, number * 1024 >= 1 ? whole : "");
    }
  return *bytes > 0 || is_zero (text)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is less than one byte\nWrite it like 0.5G or 512M.", text);
}

gboolean
vmctl_parse_time (const char *text, gint64 *seconds, GError **error)
{
  const char *rest = text;
  double number = 0;
  gboolean is_bare = read_number (&rest, &number) && *rest == '\0';
  double total = is_bare ? number : 0;

  rest = is_bare ? rest : text;
  for (gsize i = 0; i < G_N_ELEMENTS (time_units); i++)
    {
      const char *unit = rest;

      if (read_number (&unit, &number) && g_ascii_tolower (*unit) == time_units[i].letter)
        {
          total += number * (double) time_units[i].seconds;
          rest = unit + 1 + strspn (unit + 1, " ");
        }
    }
  if (rest == text || *rest != '\0' || total >= MAX_SECONDS)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a time\nWrite it like 90, 90s, 30m or 1h30m.", text);

  /* Rounded up, so that half a second doesn't turn into "no limit". */
  *seconds = (gint64) (total + 0.999999);
  if (is_bare && strchr (text, '.') != NULL && !is_zero (text))
    {
      g_autofree char *fraction = g_strchomp (g_strdup (text));
      g_autofree char *if_hours = vmctl_format_time (MAX ((gint64) (total * 3600 + 0.5), 1));

      return vmctl_fail (error, INVALID_ARGUMENT,
                         "'%s' is a fraction with no unit\nGive its unit, like %ss, %sh or %s.",
                         fraction, fraction, fraction, if_hours);
    }
  return *seconds > 0 || is_zero (text)
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' rounds to no time at all\nGive at least 1s.",
                        text);
}

gboolean
vmctl_parse_count (const char *text, gint64 *count, GError **error)
{
  if (g_ascii_string_to_signed (text, 10, 1, G_MAXINT, count, NULL))
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a count\nUse a whole number from 1 up.",
                     text);
}

char *
vmctl_format_size (gint64 bytes)
{
  if (bytes < 1024)
    return g_strdup_printf ("%" G_GINT64_FORMAT "B", bytes);

  gsize unit = 0;
  gint64 scale = 1024;

  for (; bytes / scale >= 1024 && size_units[unit + 1] != '\0'; unit++)
    scale *= 1024;

  gint64 tenths = (gint64) ((double) bytes * 10 / (double) scale + 0.5);

  if (tenths % 10 == 0)
    return g_strdup_printf ("%" G_GINT64_FORMAT "%c", tenths / 10, size_units[unit]);
  return g_strdup_printf ("%" G_GINT64_FORMAT ".%d%c", tenths / 10, (int) (tenths % 10),
                          size_units[unit]);
}

char *
vmctl_format_time (gint64 seconds)
{
  GString *text = g_string_new (seconds <= 0 ? "0s" : "");

  for (gsize i = 0; i < G_N_ELEMENTS (time_units); i++)
    if (seconds >= time_units[i].seconds)
      {
        g_string_append_printf (text, "%" G_GINT64_FORMAT "%c", seconds / time_units[i].seconds,
                                time_units[i].letter);
        seconds %= time_units[i].seconds;
      }
  return g_string_free (text, FALSE);
}

char *
vmctl_timestamp_now (void)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();

  return g_date_time_format (now, "%Y-%m-%dT%H:%M:%S.%fZ");
}
