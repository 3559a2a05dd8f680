/* Finds the files that the risk rules come from. */
#include "evidence/risk-files.h"

#include "base/files.h"
#include "base/program.h"
#include "base/yaml.h"
#include "model/spec.h"

#define BUILT_IN_FILES 2

static const char *const kinds[] = { "project", "disk", "behaviour", NULL };

static gboolean
add_file (GPtrArray *files, const char *path, GError **error)
{
  g_autofree char *text = vmctl_yaml_read (path, error);

  if (text != NULL)
    g_ptr_array_add (files, vmctl_file_text_copy (&(VmctlFileText){ path, text }));
  return text != NULL;
}

/* The VmctlFileTexts, in the order in which they apply. */
static GPtrArray *
read_files (VmctlStore *store, const char *kind, GError **error)
{
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_file_text_type);
  g_autofree char *name = g_strconcat ("share/risks/", kind, ".yaml", NULL);
  g_autofree char *content = vmctl_data_path ("share/risks/content.yaml");
  g_autofree char *built_in = vmctl_data_path (name);
  g_autofree char *own =
      store->config != NULL ? vmctl_path (store->config, name + strlen ("share/")) : NULL;

  if (!add_file (files, content, error) || !add_file (files, built_in, error)
      || (own != NULL && g_file_test (own, G_FILE_TEST_EXISTS) && !add_file (files, own, error)))
    return NULL;
  return g_steal_pointer (&files);
}

VmctlRisks *
vmctl_risks_load (VmctlStore *store, const char *kind, GError **error)
{
  g_autoptr (GPtrArray) files = read_files (store, kind, error);
  g_autoptr (VmctlRisks) risks = files != NULL ? vmctl_risks_new () : NULL;

  for (guint i = 0; files != NULL && i < files->len; i++)
    {
      const VmctlFileText *file = files->pdata[i];

      risks->notes_changes = i >= BUILT_IN_FILES;
      if (!vmctl_risks_add (risks, file->text, file->path, error))
        return NULL;
    }
  return g_steal_pointer (&risks);
}

GStrv
vmctl_risks_list_changes (VmctlStore *store, GError **error)
{
  g_autoptr (GStrvBuilder) changes = g_strv_builder_new ();

  for (const char *const *kind = kinds; *kind != NULL; kind++)
    {
      g_autoptr (GPtrArray) files = read_files (store, *kind, error);

      if (files != NULL && files->len == BUILT_IN_FILES)
        continue;

      g_autoptr (VmctlRisks) risks = files != NULL ? vmctl_risks_load (store, *kind, error) : NULL;

      if (risks == NULL)
        return NULL;
      g_strv_builder_addv (changes, (const char **) risks->changes);
    }
  return g_strv_builder_end (changes);
}

char *
vmctl_risks_digest (VmctlStore *store, GError **error)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);

  for (const char *const *kind = kinds; *kind != NULL; kind++)
    {
      g_autoptr (GPtrArray) files = read_files (store, *kind, error);

      if (files == NULL)
        return NULL;
      VMCTL_FOREACH (VmctlFileText, file, files)
        g_checksum_update (sum, (const guchar *) file->text, (gssize) strlen (file->text) + 1);
    }
  return g_strdup (g_checksum_get_string (sum));
}
