/* The key `npm`. */
#include "agent/npm.h"

#include "agent/cloud-config.h"
#include "base/error.h"

/* These are part of the user-data, so a change to either rebuilds every user's agents. */
#define INSTALL_STEP "npm install --global --no-audit --no-fund --no-update-notifier "
#define CLEAN_STEP "npm cache clean --force"

static int
add_text (VmctlYaml *yaml, const char *text)
{
  return yaml_document_add_scalar (yaml, NULL, (guchar *) text, -1, YAML_ANY_SCALAR_STYLE);
}

/* The pair of `runcmd`, which is added if @yaml lacks it. */
static yaml_node_pair_t *
ensure_runcmd (VmctlYaml *yaml)
{
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    if (g_str_equal (vmctl_yaml_text_at (yaml, pairs[i].key), "runcmd"))
      return &pairs[i];

  int key = add_text (yaml, "runcmd");

  yaml_document_append_mapping_pair (yaml, 1, key, add_text (yaml, "null"));
  pairs = vmctl_yaml_pairs (yaml, &count);
  return &pairs[count - 1];
}

/* @text is valid cloud-config. */
static char *
prepend_steps (const char *text, GStrv packages)
{
  g_autoptr (VmctlYaml) parsed = vmctl_yaml_parse (text, "", NULL);
  gsize count = 0;

  vmctl_yaml_pairs (parsed, &count);

  g_autoptr (VmctlYaml) yaml =
      count > 0 ? g_steal_pointer (&parsed) : vmctl_yaml_parse ("runcmd:", "", NULL);
  yaml_node_pair_t *runcmd = ensure_runcmd (yaml);
  g_autofree char *names = g_strjoinv (" ", packages);
  g_autofree char *install = g_strconcat (INSTALL_STEP, names, NULL);
  int steps = yaml_document_add_sequence (yaml, NULL, YAML_BLOCK_SEQUENCE_STYLE);

  yaml_document_append_sequence_item (yaml, steps, add_text (yaml, install));
  yaml_document_append_sequence_item (yaml, steps, add_text (yaml, CLEAN_STEP));

  const yaml_node_t *own = yaml_document_get_node (yaml, runcmd->value);

  if (own->type == YAML_SEQUENCE_NODE)
    for (const yaml_node_item_t *step = own->data.sequence.items.start;
         step < own->data.sequence.items.top; step++)
      yaml_document_append_sequence_item (yaml, steps, *step);
  runcmd->value = steps;

  /* The first line may say that the text is a template, and printing drops comments. */
  g_autofree char *header = g_strndup (text, *text == '#' ? strcspn (text, "\n") : 0);
  g_autofree char *body = vmctl_yaml_print (yaml);

  return g_strconcat (header, "\n", body, NULL);
}

char *
vmctl_npm_prepare_cloud_config (GStrv packages, const char *text, const char *origin,
                                GError **error)
{
  /* The text is checked as it was written, so that an error gives the right line. */
  g_autofree char *alone = vmctl_cloud_config_prepare (text, origin, error);

  if (alone == NULL || packages[0] == NULL)
    return g_steal_pointer (&alone);
  if (g_str_has_prefix (text, "#!"))
    return vmctl_fail_null (error, INVALID_DATA,
                            "'npm' can't be added to a cloud-init that is a script\nRun `npm "
                            "install --global` in the script, and add \"@npm\" to 'build-allow'.");

  g_autofree char *whole = prepend_steps (text, packages);

  return vmctl_cloud_config_prepare (whole, origin, error);
}

void
vmctl_npm_allow_registry (VmctlDefinition *definition, GStrv packages)
{
  if (packages[0] != NULL
      && !g_strv_contains ((const char *const *) definition->spec.build_allow, "@npm"))
    vmctl_settings_set (definition->settings, "build-allow", "@npm", definition->path, NULL);
}
