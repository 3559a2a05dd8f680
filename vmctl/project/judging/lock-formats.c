/* Reads the lockfiles of each package manager into one form. */
#include "project/judging/lock-formats.h"

#include "base/glob.h"
#include "base/program.h"

/* Each pin of a Gemfile.lock repeats its section's remotes, so those have a bound. */
#define MAX_REMOTES 16
#define MAX_REMOTE_LENGTH 1024

/* The keys below which the formats keep where a package comes from, and its digests. */
static const char *const source_keys[] = { "resolved",  "tarball",  "url",      "git",
                                           "repo",      "registry", "location", "path",
                                           "directory", "editable", "remote",   NULL };
static const char *const digest_keys[] = { "integrity", "checksum", "hash",        "hashes",
                                           "sha256",    "shasum",   "contentHash", "narHash",
                                           "revision",  NULL };
static const char *const inner_keys[] = { "resolution",  "source",  "dist", "sdist",  "wheels",
                                          "files",       "archive", "vcs",  "locked", "state",
                                          "description", "mirrors", NULL };

static void
free_locked (gpointer data)
{
  g_autofree VmctlLocked *locked = data;

  g_free (locked->name);
  g_free (locked->version);
  g_free (locked->real_name);
  g_ptr_array_unref (locked->sources);
  g_ptr_array_unref (locked->digests);
}

void
vmctl_locked_add_text (GPtrArray *list, const char *text)
{
  if (text != NULL && *text != '\0')
    g_ptr_array_add (list, g_strdup (text));
}

/* Gathers the sources and digests in @value, which stands at @key. */
static void
gather (VmctlLocked *locked, const char *key, JsonNode *value)
{
  const char *text = vmctl_node_text (value);
  const char *inner = NULL;
  JsonNode *member = NULL;

  if (g_strv_contains (digest_keys, key))
    vmctl_locked_add_text (locked->digests, text);
  else if (g_strv_contains (source_keys, key)
           || (text != NULL && strstr (text, "://") != NULL
               && g_strv_contains (VMCTL_ARGV ("source", "index", "file"), key)))
    vmctl_locked_add_text (locked->sources, text);
  for (guint i = 0; i < vmctl_node_length (value); i++)
    gather (locked, key, vmctl_node_element (value, i));
  if (*key == '\0' || g_strv_contains (inner_keys, key) || g_str_equal (key, "hashes"))
    VMCTL_FOREACH_MEMBER (inner, member, value)
      if (*inner != '\0')
        gather (locked, inner, member);
}

VmctlLocked *
vmctl_locked_add (GPtrArray *all, const char *name, const char *version, JsonNode *record)
{
  VmctlLocked *locked = g_new (VmctlLocked, 1);

  name = name != NULL ? name : "";
  *locked = (VmctlLocked){ g_strdup (name), g_strdup (version != NULL ? version : ""),
                           g_strdup (name), g_ptr_array_new_with_free_func (g_free),
                           g_ptr_array_new_with_free_func (g_free) };
  gather (locked, "", record);
  g_ptr_array_add (all, locked);
  return locked;
}

static void
add_record (GPtrArray *all, const char *key, JsonNode *record)
{
  const char *name = vmctl_node_get (record, "name");
  const char *version = vmctl_node_get (record, "version");

  if (name == NULL)
    name = key != NULL ? key : vmctl_node_get (record, "identity");
  if (version == NULL)
    version = vmctl_node_get (vmctl_node_member (record, "state"), "version");
  vmctl_locked_add (all, name, version != NULL ? version + strspn (version, "=") : NULL, record);
}

/* Most formats have a list of records with a name and a version, or a table of them by name. */
static void
list_records (JsonNode *document, GPtrArray *all)
{
  JsonNode *indexes = vmctl_node_member (vmctl_node_member (document, "_meta"), "sources");
  const char *key = NULL;
  JsonNode *record = NULL;

  for (const char *const *part =
           VMCTL_ARGV ("package", "packages", "packages-dev", "default", "develop", "pins");
       *part != NULL; part++)
    {
      JsonNode *records = vmctl_node_member (document, *part);

      for (guint i = 0; i < vmctl_node_length (records); i++)
        add_record (all, NULL, vmctl_node_element (records, i));
      VMCTL_FOREACH_MEMBER (key, record, records)
        add_record (all, key, record);
    }
  for (guint i = 0; i < vmctl_node_length (indexes); i++)
    vmctl_locked_add (all, "(the index)", NULL, vmctl_node_element (indexes, i))->is_aside = TRUE;
}

static void
list_nuget (JsonNode *document, GPtrArray *all)
{
  const char *framework = NULL;
  const char *name = NULL;
  JsonNode *records = NULL;
  JsonNode *record = NULL;

  VMCTL_FOREACH_MEMBER (framework, records, vmctl_node_member (document, "dependencies"))
    VMCTL_FOREACH_MEMBER (name, record, records)
      vmctl_locked_add_text (
          vmctl_locked_add (all, name, vmctl_node_get (record, "resolved"), NULL)->digests,
          vmctl_node_get (record, "contentHash"));
}

/* An array for each line that has text: its indentation, and then its words. */
static JsonNode *
parse_words (const char *text)
{
  JsonNode *document = vmctl_node_new_array ();

  for (text += strspn (text, "\n"); *text != '\0'; text += strspn (text, "\n"))
    {
      JsonNode *words = vmctl_node_append (document, vmctl_node_new_array ());

      vmctl_node_append (words, vmctl_node_new_text (g_strndup (text, strspn (text, " "))));
      for (gsize length = 0; (length = strcspn (text += strspn (text, " \t"), " \t\n")) > 0;
           text += length)
        vmctl_node_append (words, vmctl_node_new_text (g_strndup (text, length)));
    }
  return document;
}

/* The indentation is word 0. "" where the line has no more. */
static const char *
word (JsonNode *line, guint number)
{
  const char *text = vmctl_node_text (vmctl_node_element (line, number));

  return text != NULL ? text : "";
}

static void
list_go_sum (JsonNode *document, GPtrArray *all)
{
  for (guint i = 0; i < vmctl_node_length (document); i++)
    {
      JsonNode *line = vmctl_node_element (document, i);

      if (*word (line, 3) == '\0')
        continue;

      VmctlLocked *locked = vmctl_locked_add (all, word (line, 1), word (line, 2), NULL);

      locked->is_aside = g_str_has_suffix (locked->version, "/go.mod");
      vmctl_locked_add_text (locked->digests, word (line, 3));
    }
}

static void
list_go_mod (JsonNode *document, GPtrArray *all)
{
  const char *block = "";

  for (guint i = 0; i < vmctl_node_length (document); i++)
    {
      JsonNode *line = vmctl_node_element (document, i);
      guint first = *block == '\0' ? 2 : 1;
      const char *verb = *block == '\0' ? word (line, 1) : block;
      guint arrow = first + (g_str_equal (word (line, first + 1), "=>") ? 1 : 2);
      const char *target = word (line, arrow + 1);

      if (g_str_has_prefix (word (line, 1), "//") || *word (line, 1) == '\0')
        continue;
      if (*word (line, 1) == ')' || *word (line, 2) == '(' || g_str_has_suffix (verb, "("))
        block =
            *word (line, 1) == ')' || *word (line, 3) == ')' || g_str_equal (word (line, 2), "()")
                ? ""
                : word (line, 1);
      else if (g_str_has_prefix (verb, "require"))
        vmctl_locked_add (all, word (line, first), word (line, first + 1), NULL);
      if (g_str_equal (word (line, arrow), "=>") && !g_str_equal (target, word (line, first)))
        {
          VmctlLocked *locked =
              vmctl_locked_add (all, word (line, first), word (line, arrow + 2), NULL);

          locked->is_aside = TRUE;
          g_ptr_array_add (
              locked->sources,
              g_strconcat (strchr ("./", *target) != NULL ? "" : "module:", target, NULL));
        }
    }
}

/* A section names its remotes, and then has a line "    name (version)" for each gem. */
static void
list_gems (JsonNode *document, GPtrArray *all)
{
  g_autoptr (JsonNode) section = vmctl_node_new_object ();
  JsonNode *remotes = NULL;

  for (guint i = 0; i < vmctl_node_length (document); i++)
    {
      JsonNode *line = vmctl_node_element (document, i);
      gsize indent = strlen (word (line, 0));
      g_autofree char *second =
          g_strndup (word (line, 2), MIN (strlen (word (line, 2)), MAX_REMOTE_LENGTH));
      gboolean is_digest = g_str_has_prefix (word (line, 3), "sha256=");

      if (indent == 0)
        remotes = vmctl_node_set (section, "remote", vmctl_node_new_array ());
      else if (g_str_equal (word (line, 1), "remote:"))
        vmctl_node_append (remotes, vmctl_node_new_text (g_strdup (second)));
      else if (vmctl_node_length (remotes) > MAX_REMOTES)
        vmctl_locked_add_text (vmctl_locked_add (all, word (line, 1), NULL, NULL)->sources,
                               "remotes: too many");
      else if (indent == 4 && *second == '(')
        vmctl_locked_add (all, word (line, 1), g_strstrip (g_strdelimit (second, "()", ' ')),
                          section);
      else if (is_digest)
        {
          VmctlLocked *locked = vmctl_locked_add (all, word (line, 1), second, NULL);

          locked->is_aside = TRUE;
          vmctl_locked_add_text (locked->digests, word (line, 3));
        }
    }
}

/* Each line is "group:artifact:version=configurations". */
static void
list_gradle (JsonNode *document, GPtrArray *all)
{
  for (guint i = 0; i < vmctl_node_length (document); i++)
    {
      JsonNode *line = vmctl_node_element (document, i);
      g_autofree char *name = g_strndup (word (line, 1), strcspn (word (line, 1), "=#"));
      char *colon = strrchr (name, ':');

      if (colon != NULL)
        {
          *colon = '\0';
          vmctl_locked_add (all, name, colon + 1, NULL);
        }
    }
}

static const VmctlLockFormat formats[] = {
  { "package-lock.json", "npm", vmctl_document_read_json, vmctl_lock_list_npm },
  { "npm-shrinkwrap.json", "npm", vmctl_document_read_json, vmctl_lock_list_npm },
  { "pnpm-lock.yaml", "npm", vmctl_document_read_yaml, vmctl_lock_list_pnpm },
  { "deno.lock", "npm", vmctl_document_read_json, vmctl_lock_list_pnpm },
  { "yarn.lock", "npm", vmctl_lock_parse_yarn, vmctl_lock_list_yarn },
  /* YAML takes JSON with commas at the ends. */
  { "bun.lock", "npm", vmctl_document_read_yaml, vmctl_lock_list_bun },
  { "Cargo.lock", "cargo", vmctl_document_read_toml, list_records },
  { "poetry.lock", "pip", vmctl_document_read_toml, list_records },
  { "uv.lock", "pip", vmctl_document_read_toml, list_records },
  { "pdm.lock", "pip", vmctl_document_read_toml, list_records },
  { "pylock*.toml", "pip", vmctl_document_read_toml, list_records },
  { "Pipfile.lock", "pip", vmctl_document_read_json, list_records },
  { "composer.lock", "composer", vmctl_document_read_json, list_records, TRUE },
  { "Package.resolved", "swift", vmctl_document_read_json, list_records, TRUE },
  { "pubspec.lock", "pub", vmctl_document_read_yaml, list_records },
  { "packages.lock.json", "nuget", vmctl_document_read_json, list_nuget },
  { "go.sum", "go", parse_words, list_go_sum },
  { "go.work.sum", "go", parse_words, list_go_sum },
  { "go.mod", "go", parse_words, list_go_mod },
  { "go.work", "go", parse_words, list_go_mod },
  { "Gemfile.lock", "gem", parse_words, list_gems },
  { "gems.locked", "gem", parse_words, list_gems },
  { "*gradle.lockfile", "gradle", parse_words, list_gradle },
};

const VmctlLockFormat *
vmctl_lock_format_find (const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (vmctl_glob_match (formats[i].name, path, TRUE))
      return &formats[i];
  return NULL;
}

GPtrArray *
vmctl_lock_format_read (const VmctlLockFormat *format, const char *text)
{
  g_autoptr (JsonNode) document = text != NULL ? format->parse (text) : NULL;
  GPtrArray *all = document != NULL ? g_ptr_array_new_with_free_func (free_locked) : NULL;

  if (all != NULL)
    format->list (document, all);
  return all;
}
