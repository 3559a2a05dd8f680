/* The notice that the guest lacks a version. It goes by what the image was built from, since a
 * question to the guest would delay the start, and says nothing where that leaves doubt. */
#include "init/lacking.h"

#include "agent/project-file.h"
#include "agent/toolchains.h"
#include "base/crypto.h"
#include "base/files.h"
#include "init/needs.h"

static gboolean
mentions (const char *text, const VmctlToolchain *row)
{
  return text != NULL && g_regex_match_simple (row->mention, text, G_REGEX_RAW, 0);
}

/* Whether a script may have installed some version of the tool. */
static gboolean
is_in_doubt (const VmctlToolchain *row, const VmctlSpec *spec, const VmctlLayer *image,
             gboolean is_in_template)
{
  for (const VmctlLayer *layer = image; layer != NULL; layer = layer->parent)
    if (layer->made->edited || mentions (layer->made->cloud_config, row)
        || (!is_in_template
            && (layer->made->image_digest != NULL || mentions (layer->made->recipe, row))))
      return TRUE;
  for (GStrv script = spec->setup; *script != NULL; script++)
    if (mentions (*script, row))
      return TRUE;
  return FALSE;
}

/* The version that `tools` gives the tool, or NULL. */
static char *
find_in_tools (const VmctlSpec *spec, const GPtrArray *rows, const VmctlToolchain *row)
{
  for (GStrv entry = spec->tools; *entry != NULL; entry++)
    {
      g_auto (GStrv) parts = g_strsplit (*entry, "=", 2);

      if (vmctl_toolchain_find (rows, parts[0]) == row)
        return vmctl_toolchain_spell_version (row, parts[1]);
    }
  return NULL;
}

/* With `tools: {node: 22}`, the guest's release may well be the 22.11.0 that @clue asks for. */
static gboolean
may_be_meant (const VmctlNeed *need, const VmctlProjectClue *clue, const char *chosen)
{
  g_autofree char *asked = vmctl_toolchain_spell_version (need->row, clue->version);

  return !g_ascii_isdigit (*chosen)
         || (g_str_has_prefix (asked, chosen) && asked[strlen (chosen)] == '.');
}

/* NULL unless the guest certainly lacks what @need asks for. */
static char *
describe_lack (const VmctlNeed *need, const GPtrArray *rows, const VmctlSpec *spec,
               VmctlLayer *image)
{
  g_autofree char *chosen = find_in_tools (spec, rows, need->row);
  g_autofree char *version =
      chosen != NULL ? g_strdup (chosen) : vmctl_need_find_in_template (need, image);
  const VmctlProjectClue *clue = vmctl_need_find_unmet (need, version);

  if (clue == NULL
      || (chosen != NULL ? may_be_meant (need, clue, chosen)
                         : is_in_doubt (need->row, spec, image, version != NULL)))
    return NULL;
  return g_strdup_printf ("%s asks for %s%s%s, and the guest has %s", clue->file, need->row->name,
                          clue->version != NULL ? " " : "",
                          clue->version != NULL ? clue->version : "",
                          version != NULL ? version : "none");
}

static gboolean
is_news (VmctlStore *store, const char *project, const char *lack)
{
  g_autofree char *digest = vmctl_digest_strings (project, lack, NULL);
  g_autofree char *path = vmctl_path (store->cache, "told", digest);

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return FALSE;
  vmctl_write_file (path, "", 0, NULL);
  return TRUE;
}

void
vmctl_lacking_announce (VmctlStore *store, const VmctlDefinition *agent, VmctlLayer *image)
{
  const VmctlSpec *spec = &agent->spec;
  const char *project = spec->recorded.project;

  if (project == NULL || spec->recorded.image != NULL || spec->recorded.devcontainer != NULL)
    return;

  g_autoptr (VmctlSurvey) survey = vmctl_survey_tools (store, project, spec->workdir, NULL);
  g_autoptr (GPtrArray) rows =
      survey != NULL && survey->clues->len > 0 ? vmctl_toolchains_load (store, NULL) : NULL;

  if (rows == NULL)
    return;

  g_autoptr (GPtrArray) needs = vmctl_needs_add_up (survey, rows);
  g_autoptr (GString) news = g_string_new (NULL);
  g_autofree char *file = vmctl_path (project, VMCTL_PROJECT_FILE);

  VMCTL_FOREACH (const VmctlNeed, need, needs)
    {
      g_autofree char *lack =
          need->row->mention != NULL ? describe_lack (need, rows, spec, image) : NULL;

      if (lack != NULL && is_news (store, project, lack))
        g_string_append_printf (news, "%s; ", lack);
    }
  if (news->len > 0)
    vmctl_notice (&store->progress, "%s`vmctl project init` %s", news->str,
                  g_file_test (file, G_FILE_TEST_EXISTS)
                      ? "shows what to put under 'tools' in " VMCTL_PROJECT_FILE
                      : "writes a " VMCTL_PROJECT_FILE " that installs what is missing");
}
