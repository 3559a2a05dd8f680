/* Finds what a Dockerfile takes from elsewhere. */
#include "container/dockerfile.h"

#include "container/registries.h"
#include "container/sources.h"
#include "container/variables.h"

#define SYNTAX "\\A(?:#.*\\n){0,3}?#[ \\t]*syntax[ \\t]*=[ \\t]*(\\S+)"

typedef struct
{
  VmctlContainerRecipe *recipe;
  const char *context;
  JsonObject *args;
  GHashTable *stages;
} Dockerfile;

static void
add_source_image (const Dockerfile *file, const char *word)
{
  g_autofree char *name = vmctl_variables_interpolate (word, file->args, NULL);
  g_autofree char *stage = g_ascii_strdown (name, -1);

  if (!g_hash_table_contains (file->stages, stage) && name[strspn (name, G_CSET_DIGITS)] != '\0')
    vmctl_registries_add_image (file->recipe, name);
}

static void
read_arg (const Dockerfile *file, GStrv words)
{
  for (; *words != NULL; words++)
    {
      g_auto (GStrv) parts = g_strsplit (*words, "=", 2);
      g_autofree char *value =
          parts[1] != NULL ? vmctl_variables_interpolate (parts[1], file->args, NULL) : NULL;

      if (value != NULL && !json_object_has_member (file->args, parts[0]))
        json_object_set_string_member (file->args, parts[0], value);
    }
}

/* A script in a here-document may have a line such as "from os import path". */
static void
read_from (const Dockerfile *file, GStrv words)
{
  guint count = g_strv_length (words);
  gboolean is_named = count == 3 && g_ascii_strcasecmp (words[1], "as") == 0;

  if (count == 1 || is_named)
    add_source_image (file, words[0]);
  if (is_named)
    g_hash_table_add (file->stages, g_ascii_strdown (words[2], -1));
}

/* The last word is the destination. */
static gboolean
read_copy (const Dockerfile *file, GStrv words, GError **error)
{
  for (; words[0] != NULL && words[1] != NULL; words++)
    {
      g_autofree char *source = vmctl_variables_interpolate (*words, file->args, NULL);

      vmctl_registries_add_url (file->recipe, source);
      if (file->context != NULL
          && !vmctl_sources_add_own (file->recipe, file->context, source + strspn (source, "/"),
                                     error))
        return FALSE;
    }
  return TRUE;
}

/* Quotes and the marks of a JSON list are left out. */
static GStrv
split_words (const char *line)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autoptr (GString) word = g_string_new (NULL);
  gboolean is_list = strstr (line, "[\"") != NULL || strstr (line, "[ \"") != NULL;

  for (const char *c = line;; c++)
    {
      gboolean ends_word = strchr (is_list ? " \t[]," : " \t", *c) != NULL;

      if (ends_word && word->len > 0)
        g_strv_builder_add (words, word->str);
      if (*c == '\0')
        return g_strv_builder_end (words);
      if (ends_word)
        g_string_truncate (word, 0);
      else if (*c != '"' && *c != '\'')
        g_string_append_c (word, *c);
    }
}

static gboolean
read_instruction (const Dockerfile *file, const char *line, GError **error)
{
  g_auto (GStrv) words = split_words (line);
  GStrv rest = words + (*words != NULL);
  gboolean is_of_context = TRUE;

  for (; *rest != NULL && g_str_has_prefix (*rest, "--"); rest++)
    {
      const char *from = strstr (*rest, "from=");
      g_autofree char *name = from != NULL ? g_strndup (from + 5, strcspn (from + 5, ",")) : NULL;

      is_of_context &= name == NULL;
      if (name != NULL)
        add_source_image (file, name);
    }
  if (*rest == NULL)
    return TRUE;
  if (g_ascii_strcasecmp (*words, "arg") == 0)
    read_arg (file, rest);
  else if (g_ascii_strcasecmp (*words, "from") == 0)
    read_from (file, rest);
  else if (is_of_context
           && (g_ascii_strcasecmp (*words, "copy") == 0 || g_ascii_strcasecmp (*words, "add") == 0))
    return read_copy (file, rest, error);
  return TRUE;
}

gboolean
vmctl_dockerfile_read (VmctlContainerRecipe *recipe, const char *text, const char *context,
                       JsonObject *args, GError **error)
{
  g_autoptr (GHashTable) stages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Dockerfile file = { recipe, context, args, stages };
  g_auto (GStrv) directive = g_regex_split_simple (SYNTAX, text, 0, 0);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) instruction = g_string_new (NULL);

  if (g_strv_length (directive) > 1)
    vmctl_registries_add_image (recipe, directive[1]);
  for (GStrv line = lines; *line != NULL; line++)
    {
      const char *start = g_strchomp (*line) + strspn (*line, " \t");
      gboolean goes_on = g_str_has_suffix (*line, "\\");

      if (*start == '#' || *start == '\0')
        continue;
      g_string_append_len (instruction, *line, (gssize) strlen (*line) - goes_on);
      if (goes_on)
        continue;
      if (!read_instruction (&file, instruction->str, error))
        return FALSE;
      g_string_truncate (instruction, 0);
    }
  return TRUE;
}

gboolean
vmctl_dockerfile_load (VmctlContainerRecipe *recipe, const char *path, const char *context,
                       JsonObject *args, GError **error)
{
  g_autofree char *text = vmctl_sources_read (recipe, path, error);

  return text != NULL && vmctl_dockerfile_read (recipe, text, context, args, error);
}
