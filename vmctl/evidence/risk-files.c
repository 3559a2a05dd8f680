/* Finds the files that the risk rules come from. */
#include "evidence/risk-files.h"

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/spec.h"

#define KINDS VMCTL_ARGV (VMCTL_RISK_KINDS)
#define UNREAD                                                                                     \
  "The computer's policy, " VMCTL_MANDATE_PATH ", can't be read, so only vmctl's own rules were "  \
  "applied."

static void
add_text (GPtrArray *files, const char *path, const char *text)
{
  g_ptr_array_add (files, vmctl_file_text_copy (&(VmctlFileText){ path, text }));
}

static gboolean
add_built_in (GPtrArray *files, const char *name, GError **error)
{
  g_autofree char *relative = g_strconcat ("share/risks/", name, ".yaml", NULL);
  g_autofree char *path = vmctl_data_path (relative);
  g_autofree char *text = vmctl_yaml_read (path, error);

  if (text != NULL)
    add_text (files, path, text);
  return text != NULL;
}

static gboolean
check_text (const char *text, const char *origin, GError **error)
{
  g_autoptr (VmctlRisks) trial = vmctl_risks_new ();

  return text == NULL || vmctl_risks_add (trial, text, origin, error);
}

gboolean
vmctl_risks_check_mandate (const VmctlMandateFile *mandate, GError **error)
{
  for (gsize i = 0; i < VMCTL_N_RISK_KINDS; i++)
    if (!check_text (mandate->risks[i].text, VMCTL_MANDATE_PATH, error))
      return FALSE;
  return TRUE;
}

/* NULL if it can't be read. */
static VmctlMandateFile *
load_mandate (void)
{
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (NULL);

  return mandate != NULL && vmctl_risks_check_mandate (mandate, NULL) ? g_steal_pointer (&mandate)
                                                                      : NULL;
}

/* @text without its entries of these @names. It is checked first, since the lines will move. */
static char *
leave_out (const char *text, const char *path, GStrv names, GError **error)
{
  g_autoptr (VmctlYaml) yaml =
      check_text (text, path, error) ? vmctl_yaml_parse (text, path, error) : NULL;
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);
  gsize kept = 0;

  for (gsize i = 0; i < count; i++)
    if (!g_strv_contains ((const char *const *) names, vmctl_yaml_text_at (yaml, pairs[i].key)))
      pairs[kept++] = pairs[i];
  if (kept == count)
    return yaml != NULL ? g_strdup (text) : NULL;
  yaml_document_get_root_node (yaml)->data.mapping.pairs.top = pairs + kept;
  return vmctl_yaml_print (yaml);
}

static gboolean
add_users (GPtrArray *files, const char *path, GStrv fixed, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;

  g_autofree char *whole = vmctl_yaml_read (path, error);
  g_autofree char *text =
      whole != NULL && fixed != NULL ? leave_out (whole, path, fixed, error) : g_strdup (whole);

  if (text != NULL)
    add_text (files, path, text);
  return text != NULL;
}

/* The names that the user's entries may not have. Where nothing may be unheld, those are all of
 * vmctl's own for the project too, since a rule that is turned off holds nothing. */
static GStrv
list_fixed_names (const VmctlMandateFile *mandate, const char *kind, GStrv of_mandate)
{
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_file_text_type);

  if (!g_str_equal (kind, "project") || vmctl_mandate_file_find_emptying (mandate, "unhold") == NULL
      || !add_built_in (files, kind, NULL))
    return g_strdupv (of_mandate);

  const VmctlFileText *file = files->pdata[0];
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (file->text, file->path, NULL);
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);
  GStrv names = g_strdupv (of_mandate);

  for (gsize i = 0; i < count; i++)
    vmctl_strv_add (&names, vmctl_yaml_text_at (yaml, pairs[i].key));
  return names;
}

/* Adds the VmctlFileTexts that follow vmctl's own, in the order in which they apply. */
static gboolean
add_changes (GPtrArray *files, VmctlStore *store, const VmctlMandateFile *mandate, const char *kind,
             GError **error)
{
  if (mandate == NULL)
    return TRUE;

  const VmctlFixedRisks *fixed = &mandate->risks[vmctl_enum_parse (KINDS, kind)];
  /* Any rule of the user's could keep a fallback from applying. */
  g_autofree char *own =
      store->config != NULL && !mandate->ignores_own_risks && !fixed->has_fallback
          ? g_strconcat (store->config, "/risks/", kind, ".yaml", NULL)
          : NULL;
  g_auto (GStrv) names = own != NULL ? list_fixed_names (mandate, kind, fixed->names) : NULL;

  if (own != NULL && !add_users (files, own, names, error))
    return FALSE;
  if (fixed->text != NULL)
    add_text (files, VMCTL_MANDATE_PATH, fixed->text);
  return TRUE;
}

static gboolean
apply_files (VmctlRisks *risks, GPtrArray *files, GError **error)
{
  VMCTL_FOREACH (VmctlFileText, file, files)
    if (!vmctl_risks_add (risks, file->text, file->path, error))
      return FALSE;
  return TRUE;
}

VmctlRisks *
vmctl_risks_load (VmctlStore *store, const char *kind, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = load_mandate ();
  g_autoptr (GPtrArray) built_in = vmctl_list_new (&vmctl_file_text_type);
  g_autoptr (GPtrArray) changes = vmctl_list_new (&vmctl_file_text_type);
  g_autoptr (VmctlRisks) risks = vmctl_risks_new ();

  if (!add_built_in (built_in, "content", error) || !add_built_in (built_in, kind, error)
      || !add_changes (changes, store, mandate, kind, error)
      || !apply_files (risks, built_in, error))
    return NULL;
  risks->notes_changes = TRUE;
  return apply_files (risks, changes, error) ? g_steal_pointer (&risks) : NULL;
}

char *
vmctl_risks_digest (VmctlStore *store, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = load_mandate ();
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_file_text_type);
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);

  add_text (files, "", mandate == NULL ? UNREAD : "");
  if (!add_built_in (files, "content", error))
    return NULL;
  for (const char *const *kind = KINDS; *kind != NULL; kind++)
    if (!add_built_in (files, *kind, error) || !add_changes (files, store, mandate, *kind, error))
      return NULL;
  VMCTL_FOREACH (VmctlFileText, file, files)
    g_checksum_update (sum, (const guchar *) file->text, (gssize) strlen (file->text) + 1);
  return g_strdup (g_checksum_get_string (sum));
}

GStrv
vmctl_risks_list_changes (VmctlStore *store, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = load_mandate ();
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();

  if (mandate == NULL)
    g_strv_builder_add (sentences, UNREAD);
  for (const char *const *kind = KINDS; *kind != NULL; kind++)
    {
      g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_file_text_type);

      if (!add_changes (files, store, mandate, *kind, error))
        return NULL;
      if (files->len == 0)
        continue;

      g_autoptr (VmctlRisks) risks = vmctl_risks_load (store, *kind, error);

      if (risks == NULL)
        return NULL;
      g_strv_builder_addv (sentences, (const char **) risks->changes);
    }
  return g_strv_builder_end (sentences);
}

/* A replacement may cover less than the original, though what the mandate replaces is taken to be
 * stricter. */
static gboolean
weakens (const char *change)
{
  return strstr (change, "' is added in ") == NULL
         && !g_str_has_suffix (change, "' is replaced in " VMCTL_MANDATE_PATH ".");
}

GStrv
vmctl_risks_list_weakened (VmctlStore *store)
{
  g_auto (GStrv) changes = vmctl_risks_list_changes (store, NULL);
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();

  for (GStrv change = changes; change != NULL && *change != NULL; change++)
    if (weakens (*change))
      g_strv_builder_add (sentences, *change);
  return g_strv_builder_end (sentences);
}

GPtrArray *
vmctl_risks_list_mandated_holds (const VmctlMandateFile *mandate)
{
  const char *text = mandate->risks[vmctl_enum_parse (KINDS, "project")].text;
  g_autoptr (VmctlRisks) risks = vmctl_risks_new ();
  GPtrArray *rules = vmctl_list_new (&vmctl_hold_rule_type);

  if (text != NULL && vmctl_risks_add (risks, text, VMCTL_MANDATE_PATH, NULL))
    vmctl_risks_list_held (risks, rules);
  return rules;
}
