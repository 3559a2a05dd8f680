/* Has a build's VM make the containers of a recipe. */
#include "container/build.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/document.h"
#include "container/logins.h"
#include "container/registries.h"
#include "container/variables.h"
#include "net/compose.h"
#include "net/secret.h"
#include "project/layout.h"
#include "project/rules.h"
#include "project/serve.h"
#include "project/share-settings.h"
#include "store/scratch.h"

#include <fcntl.h>

/* In the guest's memory, and out of any container's sight. */
#define FOLDER "/run/vmctl-build"
#define SCRIPTS "build.py", "compose.py", "project.py", "rights.py", "steps.py"
#define BUILD_SECONDS (4L * 60 * 60)
#define MAX_STEPS 200
#define MAX_REPORT (256 << 10)
#define CAUSE_LINES 20
#define NEEDS_LOGIN "unauthorized:|no basic auth credentials|pull access denied"

struct VmctlContainerBuild
{
  VmctlStore *store;
  const VmctlContainerRecipe *recipe;
  VmctlLayer *layer;
  JsonObject *plan; /* The guest's plan.json. */
  VmctlShare *share;
  VmctlScratch *scratch; /* What a session's folder is to a share. */

  /* What the guest has said. */
  char *step;
  guint steps;
  GString *cause;
  GString *result;
};

void
vmctl_container_build_free (VmctlContainerBuild *build)
{
  json_object_unref (build->plan);
  g_clear_pointer (&build->share, vmctl_share_free);
  g_clear_pointer (&build->scratch, vmctl_scratch_free);
  g_free (build->step);
  g_string_free (build->cause, TRUE);
  g_string_free (build->result, TRUE);
  g_free (build);
}

static void
set_list (JsonObject *object, const char *key, GStrv list)
{
  JsonArray *array = json_array_new ();

  for (; list != NULL && *list != NULL; list++)
    json_array_add_string_element (array, *list);
  json_object_set_array_member (object, key, array);
}

static gboolean
is_shown_whole (VmctlRules *rules, const char *name)
{
  g_autofree char *path = vmctl_path (VMCTL_AREA_PROJECT, name);

  return !vmctl_rules_is_mixed (rules, path)
         && !(vmctl_rules_secrecy (rules, path, FALSE) & VMCTL_HIDDEN_BY_NAME);
}

/* The guest checks the files against these digests. It gets none of a file that it may not see as
 * it is, from which it could guess a short password. A link may lead to such a file. */
static JsonObject *
list_approved (const VmctlContainerBuild *build)
{
  g_autoptr (VmctlRules) rules = vmctl_rules_new (build->share);
  g_auto (GStrv) names = vmctl_document_keys (build->recipe->approved);
  JsonObject *approved = json_object_new ();

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *on_host = vmctl_path (build->recipe->project, *name);
      g_autofree char *real = realpath (on_host, NULL);
      const char *identity = vmctl_document_text (build->recipe->approved, *name);
      gboolean is_checked =
          strchr (identity, ' ') == NULL && real != NULL
          && vmctl_path_within (real, build->recipe->project) && is_shown_whole (rules, *name)
          && is_shown_whole (rules, vmctl_container_recipe_shorten (build->recipe, real));

      json_object_set_string_member (approved, *name, is_checked ? identity : "");
    }
  return approved;
}

/* The build sees the project through a share like the session's, and so misses the same files. */
static gboolean
prepare_share (VmctlContainerBuild *build, GCancellable *cancellable, GError **error)
{
  const VmctlContainerRecipe *recipe = build->recipe;
  VmctlSpec spec = *recipe->session;

  spec.recorded.project = recipe->project;
  spec.recorded.share = VMCTL_SHARE_RO;
  spec.mount = spec.keep_memory = (char *[]){ NULL };
  if ((build->share = vmctl_share_from_spec (build->store, &spec, error)) == NULL
      || (build->scratch = vmctl_scratch_new (build->store, NULL, error)) == NULL)
    return FALSE;

  VmctlShare *share = build->share;
  GStrv *own_folders[] = { &share->private, &share->cache, &share->bound };

  /* The guest's own folders stay empty in the view, and the build makes them in its copy. */
  for (gsize i = 0; i < G_N_ELEMENTS (own_folders); i++)
    {
      g_strfreev (*own_folders[i]);
      *own_folders[i] = g_new0 (char *, 1);
    }
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    {
      g_free ((char *) area->guest);
      area->guest = vmctl_path (FOLDER, area->name);
    }
  json_object_set_string_member (build->plan, "project", recipe->project);
  json_object_set_string_member (build->plan, "file", recipe->file);
  json_object_set_object_member (build->plan, "approved", list_approved (build));
  set_list (build->plan, "own_folders", share->mount_points);
  set_list (build->plan, "env_files", recipe->env_files);
  set_list (build->plan, "compose_files", recipe->compose_files);
  return vmctl_share_prepare (share, build->scratch->path, cancellable, error);
}

static void
allow_downloads (VmctlNetwork *network, const char *host, const char *source, gboolean trusted)
{
  VmctlRule rule;

  if (vmctl_rule_parse (host, &rule, NULL))
    vmctl_network_add_downloads (network, &(VmctlPolicyRule){ .written = host, .source = source },
                                 &rule, trusted);
}

/* A registry that the user has named, or has a login for, may be at a private address, as a mirror
 * may. A login's token endpoint and a secret's hosts are allowed with it. */
static void
add_secrets (VmctlContainerBuild *build, VmctlNetwork *network, GCancellable *cancellable)
{
  const VmctlContainerRecipe *recipe = build->recipe;
  guint first = network->secrets->len;

  json_object_set_object_member (build->plan, "logins",
                                 vmctl_registry_logins_add (recipe, network, cancellable));
  for (guint i = first; i < network->secrets->len; i++)
    {
      const VmctlSecret *login = network->secrets->pdata[i];

      allow_downloads (network, *login->hosts, login->from, TRUE);
    }
  for (GStrv registry = recipe->registries; recipe->project == NULL && *registry != NULL;
       registry++)
    allow_downloads (network, *registry, "the image's name", TRUE);
  VMCTL_FOREACH (const VmctlSecret, secret, recipe->secrets)
    if (vmctl_variables_include (recipe, secret->name))
      {
        VmctlSecret for_reading = *secret;

        for_reading.use = VMCTL_SECRET_FOR_READING;
        vmctl_network_add_secret (network, &for_reading);
      }
}

/* Only the VM's own tools are set up for the host's mirrors, so a Dockerfile's steps also need the
 * servers that those stand in for. */
static void
add_public_servers (VmctlContainerBuild *build, VmctlNetwork *network)
{
  network->ignores_mirrors = TRUE;
  for (const char *const *preset = VMCTL_ARGV ("@apt", "@npm", "@pip", "@go"); *preset != NULL;
       preset++)
    vmctl_network_add_rule (network, build->store, NULL, *preset, FALSE, build->recipe->file, NULL);
  network->ignores_mirrors = FALSE;
}

/* Names the images that are pulled before anything is built, each with where it comes from. */
static void
list_pulls (VmctlContainerBuild *build)
{
  const VmctlContainerRecipe *recipe = build->recipe;
  JsonObject *logins = vmctl_document_object (build->plan, "logins");
  JsonObject *pulls = json_object_new ();
  g_auto (GStrv) plain = NULL;

  for (GStrv image = recipe->images; *image != NULL; image++)
    {
      g_autofree char *registry = vmctl_registry_of (*image);
      g_autofree char *key = vmctl_registry_login_key (registry);
      gboolean is_local = vmctl_registry_is_local (registry);
      g_autofree char *source =
          is_local ? g_strconcat (key, strchr (*image, '/'), NULL) : g_strdup (*image);

      /* Docker speaks plain HTTP to a registry on its own computer. */
      if (is_local)
        vmctl_strv_add (&plain, key);
      if (is_local || json_object_has_member (logins, key)
          || g_strcmp0 (*image, recipe->image) == 0)
        json_object_set_string_member (pulls, *image, source);
    }
  json_object_set_object_member (build->plan, "pulls", pulls);
  set_list (build->plan, "plain_registries", plain);
  if (recipe->image != NULL)
    json_object_set_string_member (build->plan, "image", recipe->image);
}

VmctlContainerBuild *
vmctl_container_build_new (VmctlStore *store, const VmctlContainerRecipe *recipe, VmctlLayer *layer,
                           VmctlNetwork *network, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlContainerBuild) build = g_new (VmctlContainerBuild, 1);
  g_auto (GStrv) variables = vmctl_variables_list (recipe, TRUE);
  g_auto (GStrv) command_env = vmctl_variables_list_late (recipe);
  guint first = network->secrets->len;

  *build = (VmctlContainerBuild){ store,
                                  recipe,
                                  layer,
                                  json_object_new (),
                                  .cause = g_string_new (NULL),
                                  .result = g_string_new (NULL) };
  add_secrets (build, network, cancellable);
  for (guint i = first; i < network->secrets->len; i++)
    {
      const VmctlSecret *secret = network->secrets->pdata[i];

      for (GStrv host = secret->hosts; *host != NULL; host++)
        allow_downloads (network, *host, secret->from, FALSE);
    }
  if (recipe->project != NULL)
    add_public_servers (build, network);
  for (GStrv rule = recipe->session->deny; *rule != NULL; rule++)
    if (!vmctl_network_add_rule (network, store, layer, *rule, TRUE, "the session's 'deny'", error))
      return NULL;
  for (GStrv entry = network->env; *entry != NULL; entry++)
    vmctl_strv_add (&command_env, *entry);
  json_object_set_object_member (build->plan, "config", json_object_ref (recipe->config));
  set_list (build->plan, "variables", variables);
  set_list (build->plan, "command_env", command_env);
  list_pulls (build);
  return recipe->project == NULL || prepare_share (build, cancellable, error)
             ? g_steal_pointer (&build)
             : NULL;
}

static gboolean
send_files (const VmctlContainerBuild *build, VmctlMachine *machine, GError **error)
{
  g_autofree char *plan = vmctl_json_print (build->plan, VMCTL_JSON_LINE);

  vmctl_machine_write_file (machine, FOLDER "/plan.json", plan, FALSE);
  for (const char *const *name = VMCTL_ARGV (SCRIPTS); *name != NULL; name++)
    {
      g_autofree char *relative = vmctl_path ("cloud-init/container", *name);
      g_autofree char *source = vmctl_data_path (relative);
      g_autofree char *path = vmctl_path (FOLDER, *name);
      g_autofree char *text = vmctl_read_text (source, error);

      if (text == NULL)
        return FALSE;
      vmctl_machine_write_file (machine, path, text, FALSE);
    }
  return TRUE;
}

static gboolean
share_project (const VmctlContainerBuild *build, VmctlMachine *machine, GCancellable *cancellable,
               GError **error)
{
  vmctl_autofd int reports = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  return vmctl_machine_add_view (machine, cancellable, error)
         && vmctl_machine_settle (machine, cancellable, error)
         && vmctl_machine_share (machine, build->share, build->scratch->path, reports, cancellable,
                                 error)
         && vmctl_machine_settle (machine, cancellable, error);
}

/* Each line of cloud-init/container/steps.py has a word that says what the rest is. */
static void
take_line (const char *line, gpointer data)
{
  VmctlContainerBuild *build = data;
  const VmctlProgress *progress = &build->store->progress;
  const char *text = strchr (line, ' ') != NULL ? strchr (line, ' ') + 1 : "";
  gboolean is_step = g_str_has_prefix (line, "vmctl-step ");

  if (is_step || g_str_has_prefix (line, "vmctl-failed "))
    {
      g_autofree char *start = g_strndup (text, 200);

      g_free (build->step);
      build->step = vmctl_text_printable (start);
    }
  if (is_step && build->steps++ < MAX_STEPS)
    {
      vmctl_step_done (progress);
      vmctl_step (progress, "%s", build->step);
    }
  else if (g_str_has_prefix (line, "vmctl-detail "))
    vmctl_detail (progress, -1, text);
  else if (g_str_has_prefix (line, "vmctl-cause ") && build->cause->len < MAX_REPORT)
    g_string_append_printf (build->cause, "%s\n", text);
  else if (g_str_has_prefix (line, "vmctl-result ") && build->result->len < MAX_REPORT)
    g_string_append (build->result, text);
}

static void
explain_failure (const VmctlContainerBuild *build, VmctlTranscript *output, GError **error)
{
  g_autofree char *cause =
      vmctl_text_quote_tail (build->cause->str, build->cause->len, CAUSE_LINES);

  if (error != NULL && vmctl_private_error_is (*error, GUEST_FAILED) && build->step != NULL
      && *build->step != '\0')
    {
      g_clear_error (error);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%c%s failed",
                   g_ascii_tolower (*build->step), build->step + 1);
    }
  if (build->cause->len > 0)
    vmctl_error_append (error, "%s", cause);
  else
    vmctl_transcript_explain (output, error);
  if (g_regex_match_simple (NEEDS_LOGIN, build->cause->str, G_REGEX_RAW, 0))
    vmctl_error_append (error, "If the image is private, run `docker login`, or give USER:PASSWORD "
                               "with --secret NAME@REGISTRY.");
}

static gboolean
all_match (GStrv list, const char *pattern)
{
  while (*list != NULL && g_regex_match_simple (pattern, *list, G_REGEX_RAW | G_REGEX_DOTALL, 0))
    list++;
  return *list == NULL;
}

/* The build ran the project's code as root, so its account is only trusted to have this shape. */
static gboolean
is_sound (const VmctlContainers *containers)
{
#define NAMES "(?!(?:.*/)?\\.\\.?(?:/|\\z))[^/]+(?:/[^/]+)*\\z"
  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    if (!g_regex_match_simple ("^[0-9a-f]{64}\\z", container->id, 0, 0)
        || *container->layers == NULL || !all_match (container->layers, "^/" NAMES))
      return FALSE;
  return containers->all->len > 0 && *containers->user != '-'
         && all_match (containers->env, "^[^=]+=")
         && all_match (containers->built_folders, "^(?!(?:.*/)?(?i:\\.git)(?:/|\\z))" NAMES);
}

/* The ports are those that the user has approved, whatever the guest says. */
static gboolean
take_result (const VmctlContainerBuild *build, GError **error)
{
  g_autoptr (VmctlContainers) reported =
      vmctl_value_parse (&vmctl_containers_type, build->result->str, build->result->len, NULL);

  if (reported == NULL || !is_sound (reported))
    return vmctl_fail (error, INVALID_DATA, "the VM's account of its containers can't be read");

  g_auto (GStrv) sentences = g_strdupv (build->recipe->not_honoured);
  VmctlContainers containers = *reported;
  guint room = MAX_STEPS;

  for (GStrv sentence = reported->not_honoured; *sentence != NULL && room-- > 0; sentence++)
    if (!g_strv_contains ((const char *const *) sentences, *sentence))
      {
        g_autofree char *printable = vmctl_text_printable (*sentence);

        vmctl_notice (&build->store->progress, "%s", printable);
        vmctl_strv_add (&sentences, printable);
      }
  containers.not_honoured = sentences;
  containers.ports = build->recipe->ports;
  containers.project = build->recipe->project;
  build->layer->made->containers = vmctl_containers_copy (&containers);
  return TRUE;
}

gboolean
vmctl_container_build_run (VmctlContainerBuild *build, VmctlMachine *machine,
                           GCancellable *cancellable, GError **error)
{
  VmctlCommand command = { VMCTL_ARGV ("/usr/bin/python3", "-B", FOLDER "/build.py"),
                           .as_root = TRUE };
  g_auto (VmctlTranscript) output = { .on_line = take_line, .data = build };

  for (GStrv sentence = build->recipe->not_honoured; *sentence != NULL; sentence++)
    vmctl_notice (&build->store->progress, "%s", *sentence);
  if (!send_files (build, machine, error)
      || (build->share != NULL && !share_project (build, machine, cancellable, error)))
    return FALSE;
  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (BUILD_SECONDS), cancellable, error))
    return take_result (build, error);
  explain_failure (build, &output, error);
  return FALSE;
}
