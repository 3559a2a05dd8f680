/* `my-settings` as a start sees it; session/mine/ rewrites the files. The user's answer for an
 * agent is a word in a file of the store's, since a manager of dotfiles may own their config.yaml.
 */
#include "session/my-settings.h"

#include "agent/copies.h"
#include "base/files.h"
#include "base/text.h"
#include "machine/containers.h"
#include "machine/grafts.h"
#include "net/compose.h"
#include "session/mine/mine.h"

/* In place of an answer: the user has had the notice, and is still to be asked on a terminal. */
#define TOLD "told"

static char *
find_answer (VmctlStore *store, const char *agent)
{
  return vmctl_path (store->data, "my-settings", agent);
}

/* Gives the files that the user is still to be asked about, which may be none. */
static GStrv
list_undecided (VmctlStore *store, VmctlDefinition *agent, gboolean *was_told)
{
  const VmctlSpec *spec = &agent->spec;
  g_autoptr (GStrvBuilder) shown = g_strv_builder_new ();

  if (*spec->user_files == NULL
      || vmctl_settings_get (agent->settings, &spec->my_settings)->source != NULL)
    return g_strv_builder_end (shown);

  g_autofree char *path = find_answer (store, agent->name);
  g_autofree char *answer = vmctl_read_text (path, NULL);

  *was_told = g_strcmp0 (answer, TOLD) == 0;
  if (answer != NULL && !*was_told
      && vmctl_settings_set (agent->settings, "my-settings", g_strstrip (answer), path, NULL))
    return g_strv_builder_end (shown);

  g_autoptr (GPtrArray) files = vmctl_user_files_find (spec->user_files);

  VMCTL_FOREACH (VmctlUserFile, file, files)
    {
      g_autofree char *name = vmctl_stage_show_path (file->source);

      g_strv_builder_add (shown, name);
    }
  return g_strv_builder_end (shown);
}

void
vmctl_my_settings_settle (VmctlStore *store, VmctlDefinition *agent, gboolean may_tell)
{
  gboolean was_told = FALSE;
  g_auto (GStrv) files = list_undecided (store, agent, &was_told);
  g_autofree char *path = find_answer (store, agent->name);

  if (*files != NULL && may_tell && !was_told && vmctl_write_file (path, TOLD, -1, NULL))
    vmctl_notice (&store->progress,
                  "%s starts without your own settings, such as %s; --my-settings, or "
                  "`my-settings: true` in config.yaml, brings them in without their tokens",
                  agent->name, *files);
}

VmctlSettingsOffer *
vmctl_my_settings_offer (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) agent = vmctl_request_gather (store, request, error);
  g_auto (GStrv) files = agent != NULL ? list_undecided (store, agent, &(gboolean){ FALSE }) : NULL;

  return agent != NULL ? vmctl_settings_offer_copy (&(VmctlSettingsOffer){ agent->name, files })
                       : NULL;
}

gboolean
vmctl_my_settings_answer (VmctlStore *store, const char *agent, gboolean is_wanted, GError **error)
{
  g_autofree char *known = vmctl_store_find_file (store, "agent", agent, error);
  g_autofree char *path = known != NULL ? find_answer (store, agent) : NULL;

  return path != NULL && vmctl_write_file (path, is_wanted ? "yes\n" : "no\n", -1, error);
}

gboolean
vmctl_my_settings_bring (VmctlStore *store, VmctlStage *stage, const VmctlSpec *spec,
                         const VmctlLayer *image, VmctlBind *bind, GError **error)
{
  g_autofree char *top =
      vmctl_grafts_find_folder (vmctl_containers_find (image), bind->share->project, NULL);
  g_autoptr (GPtrArray) brought =
      mine_gather (store, stage, &(MineSession){ spec, bind->share, bind->network, top }, error);
  g_autoptr (GPtrArray) parts = vmctl_stage_list_tree (stage);

  if (brought == NULL)
    return FALSE;
  vmctl_stage_announce (stage, FALSE);
  for (guint i = 0; i < parts->len; i++)
    g_ptr_array_insert (bind->copies, (int) i, vmctl_copy_copy (parts->pdata[i]));
  return TRUE;
}

static JsonObject *
show_file (const VmctlCopy *file)
{
  g_autofree char *path = vmctl_text_escape_bytes (file->path);
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), path);

  return vmctl_shown_setting_to_json (&(VmctlShownSetting){ node, NULL, file->source });
}

gboolean
vmctl_my_settings_show (VmctlStore *store, const VmctlDefinition *agent, const VmctlShare *share,
                        JsonObject *shown, GError **error)
{
  const VmctlSpec *spec = &agent->spec;
  g_autoptr (VmctlStage) stage = vmctl_stage_new (store, share, spec->recorded.project);
  g_autoptr (GPtrArray) copies = vmctl_copies_list (spec, FALSE, spec->recorded.project, NULL);

  /* A source that can't be copied stops only a real start, as it may be there by then. */
  if (copies != NULL)
    vmctl_stage_copies (stage, copies, NULL);
  vmctl_stage_announce (stage, TRUE);
  if (!spec->my_settings)
    return TRUE;

  g_autoptr (VmctlNetwork) network =
      vmctl_network_from_settings (store, NULL, agent->settings, spec, FALSE, error);
  MineSession session = { spec, share, network, share->project, TRUE };
  g_autoptr (GPtrArray) brought =
      network != NULL ? mine_gather (store, stage, &session, error) : NULL;

  if (brought == NULL)
    return FALSE;
  vmctl_stage_announce (stage, TRUE);
  json_object_set_array_member (shown, "my-files", json_array_new ());
  VMCTL_FOREACH (VmctlCopy, file, brought)
    json_array_add_object_element (json_object_get_array_member (shown, "my-files"),
                                   show_file (file));
  return TRUE;
}
