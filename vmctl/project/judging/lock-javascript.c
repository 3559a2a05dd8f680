/* Reads the lockfiles of npm, pnpm, Yarn, Bun and Deno. */
#include "project/judging/lock-formats.h"

#include "base/program.h"

static void
replace (char **text, const char *by, gsize length)
{
  char *copy = g_strndup (by, length);

  g_free (*text);
  *text = copy;
}

/* The length of the name in "name@version" or "@scope/name@version". */
static gsize
name_length (const char *spec)
{
  return *spec == '\0' ? 0 : 1 + strcspn (spec + 1, "@");
}

static const char *
after_name (const char *spec)
{
  spec += name_length (spec);
  return spec + (*spec == '@');
}

/* In JavaScript's lockfiles, a version may be "npm:other@1.0", or a place. */
static void
interpret_version (VmctlLocked *locked)
{
  g_autofree char *given = g_strdup (locked->version);
  const char *rest = g_str_has_prefix (given, "npm:") ? given + strlen ("npm:") : given;
  const char *archive = strstr (rest, "__archiveUrl=");

  if (archive != NULL)
    {
      g_autofree char *url = g_uri_unescape_string (strchr (archive, '=') + 1, NULL);

      vmctl_locked_add_text (locked->sources, url != NULL ? url : archive);
    }
  else if (rest != given && *after_name (rest) != '\0')
    {
      replace (&locked->real_name, rest, name_length (rest));
      rest = after_name (rest);
    }
  else if (strchr (rest, ':') != NULL)
    {
      if (!g_str_has_prefix (rest, "patch:") && locked->sources->len == 0)
        vmctl_locked_add_text (locked->sources, rest);
      return;
    }
  replace (&locked->version, rest, strcspn (rest, ":"));
}

static VmctlLocked *
add_spec (GPtrArray *all, const char *spec, JsonNode *record)
{
  g_autofree char *name = g_strndup (spec, name_length (spec));
  VmctlLocked *locked = vmctl_locked_add (all, name, after_name (spec), record);

  interpret_version (locked);
  return locked;
}

static gboolean
is_bundled (JsonNode *record)
{
  return (vmctl_node_member (record, "inBundle") != NULL
          || vmctl_node_member (record, "bundled") != NULL)
         && vmctl_node_member (record, "resolved") == NULL;
}

/* The first format nests "dependencies", and the third has "packages". The second has both. */
void
vmctl_lock_list_npm (JsonNode *document, GPtrArray *all)
{
  const char *key = NULL;
  JsonNode *record = NULL;

  VMCTL_FOREACH_MEMBER (key, record, vmctl_node_member (document, "packages"))
    {
      const char *folder = g_strrstr (key, "node_modules/");
      const char *real_name = vmctl_node_get (record, "name");

      if (folder == NULL || is_bundled (record))
        continue;

      VmctlLocked *locked = vmctl_locked_add (all, strchr (folder, '/') + 1,
                                              vmctl_node_get (record, "version"), record);

      if (real_name != NULL)
        replace (&locked->real_name, real_name, strlen (real_name));
      interpret_version (locked);
    }
  VMCTL_FOREACH_MEMBER (key, record, vmctl_node_member (document, "dependencies"))
    {
      if (!is_bundled (record))
        interpret_version (vmctl_locked_add (all, key, vmctl_node_get (record, "version"), record));
      vmctl_lock_list_npm (record, all);
    }
}

/* A key is "name@1.0(peers)"; in earlier formats "/name@1.0(peers)" or "/name/1.0_peers". Deno's
 * keys are the same, below other names. */
void
vmctl_lock_list_pnpm (JsonNode *document, GPtrArray *all)
{
  const char *format = vmctl_node_get (document, "lockfileVersion");
  const char *key = NULL;
  JsonNode *record = NULL;

  for (const char *const *part = VMCTL_ARGV ("packages", "npm", "jsr"); *part != NULL; part++)
    VMCTL_FOREACH_MEMBER (key, record, vmctl_node_member (document, *part))
      {
        g_autofree char *spec = g_strndup (key + (*key == '/'), strcspn (key + (*key == '/'), "("));
        char *slash = format != NULL && *format == '5' ? strrchr (spec, '/') : NULL;

        if (slash != NULL)
          {
            *slash = '@';
            slash[strcspn (slash, "_")] = '\0';
          }
        add_spec (all, spec, record);
      }
  VMCTL_FOREACH_MEMBER (key, record, vmctl_node_member (document, "remote"))
    {
      VmctlLocked *locked = vmctl_locked_add (all, key, NULL, NULL);

      vmctl_locked_add_text (locked->sources, key);
      vmctl_locked_add_text (locked->digests, vmctl_node_text (record));
    }
}

static char *
unquote (char *text)
{
  return g_strstrip (g_strdelimit (text, "\"", ' '));
}

/* Yarn 2 and later write YAML. Yarn 1 writes nearly that, with no colon after a field's name. */
JsonNode *
vmctl_lock_parse_yarn (const char *text)
{
  if (strstr (text, "\n__metadata:") != NULL || g_str_has_prefix (text, "__metadata:"))
    return vmctl_document_read_yaml (text);

  g_autoptr (JsonNode) document = vmctl_node_new_object ();
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  JsonNode *record = NULL;

  for (GStrv line = lines; *line != NULL; line++)
    {
      gsize indent = strspn (g_strchomp (*line), " ");
      char *value = *line + indent + strcspn (*line + indent, " :");

      if ((*line)[indent] == '\0' || (*line)[indent] == '#' || indent > 2)
        continue;
      if (indent == 0 ? !g_str_has_suffix (*line, ":") : record == NULL || *value == '\0')
        return NULL;
      if (indent == 0)
        record = vmctl_node_set (document, unquote (*line), vmctl_node_new_object ());
      else
        {
          *value++ = '\0';
          vmctl_node_set (record, unquote (*line),
                          vmctl_node_new_text (g_strdup (unquote (value))));
        }
    }
  return g_steal_pointer (&document);
}

void
vmctl_lock_list_yarn (JsonNode *document, GPtrArray *all)
{
  const char *key = NULL;
  JsonNode *record = NULL;

  VMCTL_FOREACH_MEMBER (key, record, document)
    {
      const char *resolution = vmctl_node_get (record, "resolution");
      const char *range = after_name (key);

      if (g_str_equal (key, "__metadata"))
        continue;

      VmctlLocked *locked =
          resolution != NULL
              ? add_spec (all, resolution, record)
              : vmctl_locked_add (all, NULL, vmctl_node_get (record, "version"), record);

      replace (&locked->name, key, name_length (key));
      if (resolution == NULL)
        {
          const char *real = g_str_has_prefix (range, "npm:") ? range + strlen ("npm:") : key;

          replace (&locked->real_name, real, name_length (real));
        }
    }
}

/* A record is ["name@version", "tarball, or nothing", {...}, "digest"]. */
void
vmctl_lock_list_bun (JsonNode *document, GPtrArray *all)
{
  const char *key = NULL;
  JsonNode *record = NULL;

  VMCTL_FOREACH_MEMBER (key, record, vmctl_node_member (document, "packages"))
    {
      const char *spec = vmctl_node_text (vmctl_node_element (record, 0));
      VmctlLocked *locked = add_spec (all, spec != NULL ? spec : key, NULL);

      vmctl_locked_add_text (locked->sources, vmctl_node_text (vmctl_node_element (record, 1)));
      vmctl_locked_add_text (locked->digests, vmctl_node_text (vmctl_node_element (record, 3)));
    }
}
