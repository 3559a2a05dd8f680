/* Turns a definition's cloud-config into the user-data that cloud-init gets. */
#include "agent/cloud-config.h"

#include "base/error.h"
#include "base/program.h"
#include "base/yaml.h"

#define JINJA_HEADER "## template: jinja\n"
#define STEP_FILE "/run/vmctl-step"
#define MAX_STEP_LABEL 60

static int
add_word (VmctlYaml *yaml, const char *word)
{
  return yaml_document_add_scalar (yaml, NULL, (guchar *) word, -1, YAML_PLAIN_SCALAR_STYLE);
}

/* The value of @key at the top, or NULL. */
static yaml_node_t *
find_value (VmctlYaml *yaml, const char *key)
{
  gsize count = 0;
  const yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  while (count-- > 0)
    if (g_strcmp0 (vmctl_yaml_text_at (yaml, pairs[count].key), key) == 0)
      return yaml_document_get_node (yaml, pairs[count].value);
  return NULL;
}

/* Gives @key a mapping, unless it has a value. @words are names and values in turn. */
static void
add_default (VmctlYaml *yaml, const char *key, const char *const *words)
{
  if (find_value (yaml, key) != NULL)
    return;

  int mapping = yaml_document_add_mapping (yaml, NULL, YAML_FLOW_MAPPING_STYLE);

  for (; *words != NULL; words += 2)
    yaml_document_append_mapping_pair (yaml, mapping, add_word (yaml, words[0]),
                                       add_word (yaml, words[1]));
  yaml_document_append_mapping_pair (yaml, 1, add_word (yaml, key), mapping);
}

/* Some keys are about "the default user", which templates don't have. That user's sudo is vmctl's
 * to give, and a password that has expired would have to be changed in every session. */
static void
name_default_user (VmctlYaml *yaml)
{
  gboolean has_password = find_value (yaml, "password") != NULL;

  if (has_password || find_value (yaml, "ssh_authorized_keys") != NULL
      || find_value (yaml, "ssh_import_id") != NULL)
    add_default (yaml, "user", VMCTL_ARGV ("name", "agent", "sudo", "null"));
  if (has_password)
    add_default (yaml, "chpasswd", VMCTL_ARGV ("expire", "false"));
}

static void
append_line (VmctlYaml *yaml, int sequence, const char *line)
{
  yaml_document_append_sequence_item (
      yaml, sequence,
      yaml_document_add_scalar (yaml, NULL, (guchar *) line, -1, YAML_DOUBLE_QUOTED_SCALAR_STYLE));
}

static char *
label_step (VmctlYaml *yaml, const char *key, gsize number, int step)
{
  yaml_node_t *node = yaml_document_get_node (yaml, step);
  g_autoptr (GString) words = g_string_new (vmctl_yaml_text (node));
  char start[4 * MAX_STEP_LABEL + 1]; /* A character has up to 4 bytes. */

  if (node->type == YAML_SEQUENCE_NODE)
    for (yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
      {
        const char *word = vmctl_yaml_text_at (yaml, *item);

        g_string_append_printf (words, "%s ", word != NULL ? word : "");
      }
  g_utf8_strncpy (start, g_strchomp (words->str), MAX_STEP_LABEL);
  /* The label is matched by awk, and so must be one line without backslashes. */
  return g_strdup_printf ("step %zu of %s (%s)", number, key, g_strdelimit (start, "\n\t\\", ' '));
}

/* Makes the steps of bootcmd or runcmd stop at the first that fails. They stay in one shell, so
 * that a `cd` or a variable still carries over. */
static gboolean
guard_steps (VmctlYaml *yaml, yaml_node_pair_t *pair, const char *origin, GError **error)
{
  const char *key = vmctl_yaml_text_at (yaml, pair->key);
  yaml_node_t *list = yaml_document_get_node (yaml, pair->value);

  if (!g_str_equal (key, "bootcmd") && !g_str_equal (key, "runcmd"))
    return TRUE;
  if (list->type != YAML_SEQUENCE_NODE && !vmctl_yaml_is_null (list))
    return vmctl_fail (error, INVALID_DATA, "%s:%zu: '%s' takes a list\nBegin each step with '- '.",
                       origin, list->start_mark.line + 1, key);

  /* Adding a node moves all nodes in memory, but this array of items stays where it is. */
  yaml_node_item_t *steps =
      list->type == YAML_SEQUENCE_NODE ? list->data.sequence.items.start : NULL;
  gsize count = steps != NULL ? (gsize) (list->data.sequence.items.top - steps) : 0;

  pair->value = yaml_document_add_sequence (yaml, NULL, YAML_BLOCK_SEQUENCE_STYLE);
  append_line (yaml, pair->value,
               "[ ! -e " STEP_FILE " ] || exit 1; trap '[ $? -ne 0 ] || rm -f " STEP_FILE "' EXIT");
  for (gsize i = 0; i < count; i++)
    {
      yaml_node_t *step = yaml_document_get_node (yaml, steps[i]);

      if (step->type == YAML_MAPPING_NODE)
        return vmctl_fail (error, INVALID_DATA,
                           "%s:%zu: step %zu of %s is read as a key and a value, since it contains "
                           "': '\nPut the step in quotes.",
                           origin, step->start_mark.line + 1, i + 1, key);
      /* So that a command such as `false` is not taken for a boolean. */
      if (step->type == YAML_SCALAR_NODE)
        step->data.scalar.style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;

      g_autofree char *label = label_step (yaml, key, i + 1, steps[i]);
      g_autofree char *quoted = g_shell_quote (label);
      g_autofree char *marker =
          g_strdup_printf ("echo %s >" STEP_FILE "; printf '\\nvmctl: %%s\\n' %s", quoted, quoted);

      append_line (yaml, pair->value, marker);
      yaml_document_append_sequence_item (yaml, pair->value, steps[i]);
      append_line (yaml, pair->value,
                   "vmctl_status=$?; [ $vmctl_status -eq 0 ] || { echo \"(status $vmctl_status)\"; "
                   "exit 1; }");
    }
  append_line (yaml, pair->value, "rm -f " STEP_FILE);
  return TRUE;
}

char *
vmctl_cloud_config_prepare (const char *text, const char *origin, GError **error)
{
  if (g_str_has_prefix (text, "#!"))
    return g_strdup (text);

  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, origin, error);
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  if (yaml == NULL)
    return NULL;
  for (gsize i = 0; i < count; i++)
    if (!guard_steps (yaml, &pairs[i], origin, error))
      return NULL;
  name_default_user (yaml);

  g_autofree char *body = count > 0 ? vmctl_yaml_print (yaml) : g_strdup ("{}\n");

  return g_strconcat (g_str_has_prefix (text, JINJA_HEADER) ? JINJA_HEADER : "", "#cloud-config\n",
                      body, NULL);
}

/* The value of @key is in *@yaml. Every start asks this, so most texts are not even parsed. */
static const yaml_node_t *
look_up (const char *user_data, const char *key, VmctlYaml **yaml)
{
  if (user_data != NULL && strstr (user_data, key) != NULL && !g_str_has_prefix (user_data, "#!"))
    *yaml = vmctl_yaml_parse (user_data, "cloud-init", NULL);
  return find_value (*yaml, key);
}

void
vmctl_cloud_config_name_overruled (const char *user_data, const VmctlProgress *progress)
{
  static const char *const overruled[][2] = {
    { "hostname", "the host name is the session's, which --name sets" },
    { "fqdn", "the host name is the session's, which --name sets" },
    { "resolv_conf", "your computer looks up the guest's names" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (overruled); i++)
    {
      g_autoptr (VmctlYaml) yaml = NULL;

      if (look_up (user_data, overruled[i][0], &yaml) != NULL)
        vmctl_notice (progress, "cloud-init's '%s' has no effect: %s", overruled[i][0],
                      overruled[i][1]);
    }
}

char *
vmctl_cloud_config_get_name (const char *user_data, const char *key)
{
  static const char *const no_names[] = { "",    "~",  "null", "true", "false",
                                          "yes", "no", "on",   "off",  NULL };
  g_autoptr (VmctlYaml) yaml = NULL;
  const yaml_node_t *node = look_up (user_data, key, &yaml);
  const char *name = node != NULL ? vmctl_yaml_text (node) : NULL;
  g_autofree char *lower = g_ascii_strdown (name != NULL ? name : "", -1);

  return g_strv_contains (no_names, lower) ? NULL : g_strdup (name);
}
