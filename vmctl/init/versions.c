/* Versions and ranges. */
#include "init/versions.h"

#include <string.h>

#define PARTS 3
#define LAST 999999
#define MAX_RANGE 200

typedef struct
{
  int parts[PARTS];
  int count;
} Version;

/* One comparison in a range. */
typedef struct
{
  char sign[4];
  Version version;
  gboolean begins_choice; /* It follows a "||". */
} Bound;

/* Moves *@text past the version. A wildcard ends the numbers that count. */
static gboolean
read_version (const char **text, Version *version)
{
  const char *at = *text + (**text == 'v');
  gboolean is_wild = FALSE;

  *version = (Version){ 0 };
  for (;; at++)
    {
      gsize digits = strspn (at, G_CSET_DIGITS);

      if (digits > 5 || (digits == 0 && (*at == '\0' || strchr ("xX*", *at) == NULL)))
        return FALSE;
      is_wild |= digits == 0;
      if (!is_wild && version->count < PARTS)
        version->parts[version->count++] = (int) g_ascii_strtoll (at, NULL, 10);
      at += MAX (digits, 1);
      *text = at;
      if (*at != '.')
        return TRUE;
    }
}

static gboolean
read_bound (const char **text, Bound *bound)
{
  static const char *const signs[] = { "",  "=",  "==", "===", "!=", "<",  "<=",
                                       ">", ">=", "^",  "~",   "~=", "~>", NULL };
  gsize length = strspn (*text, "<>=!^~");

  if (length >= sizeof bound->sign)
    return FALSE;
  memcpy (bound->sign, *text, length);
  *text += length + strspn (*text + length, " ");
  if (!g_strv_contains (signs, bound->sign) || !read_version (text, &bound->version))
    return FALSE;
  /* A bound may be a pre-release. With no sign, "3.13t" is a word. */
  if (length > 0)
    *text += strspn (*text, G_CSET_a_2_z G_CSET_DIGITS ".+-");
  return strchr (" ,|", **text) != NULL;
}

/* An array of Bound, or NULL. */
static GArray *
parse_range (const char *text)
{
  g_autoptr (GArray) bounds = g_array_new (FALSE, FALSE, sizeof (Bound));

  if (strlen (text) > MAX_RANGE)
    return NULL;
  while (*(text += strspn (text, " ,")) != '\0')
    {
      Bound bound = { .begins_choice = *text == '|' && bounds->len > 0 };
      gboolean ends_span = g_str_has_prefix (text, "- ") && bounds->len > 0;

      text += strspn (text, ends_span ? "- " : "| ");
      if (!read_bound (&text, &bound))
        return NULL;
      if (ends_span)
        {
          g_strlcpy (g_array_index (bounds, Bound, bounds->len - 1).sign, ">=", sizeof bound.sign);
          g_strlcpy (bound.sign, "<=", sizeof bound.sign);
        }
      g_array_append_val (bounds, bound);
    }
  return bounds->len > 0 ? g_steal_pointer (&bounds) : NULL;
}

gboolean
vmctl_range_is_valid (const char *text)
{
  g_autoptr (GArray) bounds = parse_range (text);

  return bounds != NULL;
}

/* By the first @count numbers. */
static int
compare (const Version *one, const Version *other, int count)
{
  for (int i = 0; i < count; i++)
    {
      int a = i < one->count ? one->parts[i] : LAST;
      int b = i < other->count ? other->parts[i] : LAST;

      if (a != b)
        return a < b ? -1 : 1;
    }
  return 0;
}

static gboolean
is_within (const Version *version, const Bound *bound)
{
  const char *sign = bound->sign;
  int count = bound->version.count;
  int order = compare (version, &bound->version, count);

  if (*sign == '^' || *sign == '~')
    {
      int fixed = *sign == '^'      ? 1 + (bound->version.parts[0] == 0)
                  : sign[1] == '\0' ? 2
                                    : MAX (count - 1, 1);

      return order >= 0 && compare (version, &bound->version, MIN (fixed, count)) == 0;
    }
  if (order == 0)
    return *sign == '\0' || (*sign != '!' && strchr (sign, '=') != NULL);
  return *sign == '!' || *sign == (order < 0 ? '<' : '>');
}

static gboolean
is_in_range (const Version *version, const GArray *bounds)
{
  gboolean holds = TRUE;

  for (guint i = 0; i < bounds->len; i++)
    {
      const Bound *bound = &g_array_index (bounds, Bound, i);

      if (bound->begins_choice && holds)
        return TRUE;
      holds = (holds || bound->begins_choice) && is_within (version, bound);
    }
  return holds;
}

gboolean
vmctl_range_holds (const char *range, const char *version)
{
  g_autoptr (GArray) bounds = parse_range (range);
  Version numbers;

  read_version (&version, &numbers);
  return bounds != NULL && numbers.count > 0 && is_in_range (&numbers, bounds);
}

/* The ways in which a bound suggests a version, the best first. */
typedef enum
{
  ITS_SERIES, /* For an upper bound, also the supported series before. */
  AS_WRITTEN,
  NEXT_SERIES,
} Guess;

typedef struct
{
  GPtrArray *ranges;
  int length; /* How many numbers name a series. */
  int step;
  Version best;
} Choice;

static void
consider (Choice *choice, Version version)
{
  if (version.count == 0 || version.parts[version.count - 1] < 0
      || (choice->best.count > 0 && compare (&version, &choice->best, PARTS) <= 0))
    return;
  for (guint i = 0; i < choice->ranges->len; i++)
    if (!is_in_range (&version, choice->ranges->pdata[i]))
      return;
  choice->best = version;
}

static void
consider_bound (Choice *choice, const Bound *bound, Guess guess)
{
  Version version = bound->version;
  int *last = &version.parts[choice->length - 1];

  if (guess != AS_WRITTEN)
    version.count = MIN (version.count, choice->length);
  if (guess == NEXT_SERIES)
    *last += choice->step - *last % choice->step;
  consider (choice, version);
  if (guess == ITS_SERIES && *bound->sign == '<' && version.count == choice->length)
    {
      *last -= (*last + choice->step - 1) % choice->step + 1;
      consider (choice, version);
    }
}

char *
vmctl_range_choose (const char *const *ranges, const char *series)
{
  g_autoptr (GPtrArray) parsed = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  Choice choice = { parsed, g_strcmp0 (series, "0.1") == 0 ? 2 : 1,
                    g_strcmp0 (series, "2") == 0 ? 2 : 1 };

  for (; *ranges != NULL; ranges++)
    {
      GArray *bounds = parse_range (*ranges);

      if (bounds == NULL)
        return NULL;
      g_ptr_array_add (parsed, bounds);
    }
  for (Guess guess = ITS_SERIES; guess <= NEXT_SERIES && choice.best.count == 0; guess++)
    for (guint i = 0; i < parsed->len; i++)
      for (guint j = 0; j < ((GArray *) parsed->pdata[i])->len; j++)
        consider_bound (&choice, &g_array_index ((GArray *) parsed->pdata[i], Bound, j), guess);

  GString *text = g_string_new (NULL);

  for (int i = 0; i < choice.best.count; i++)
    g_string_append_printf (text, "%s%d", i > 0 ? "." : "", choice.best.parts[i]);
  return g_string_free (text, text->len == 0);
}
