/* What is known of the system whose files a walk is at: the VM, or one of its containers. */
#include "base/glob.h"
#include "base/program.h"
#include "evidence/reader/judge.h"
#include "evidence/reader/samples.h"

#define LAYER "/var/lib/docker/overlay2/*"
#define DOCKER_CONFIG "/var/lib/docker/containers/*/config.v2.json"
/* The members of a container's settings that Docker rewrites as the container runs and stops. */
#define RUNNING_STATE                                                                              \
  "\"(?:State|NetworkSettings)\":(\\{(?:[^{}\"]++|\"(?:[^\"\\\\]++|\\\\.)*+\"|(?1))*+\\})"         \
  "|\"(?:RestartCount|HasBeen\\w+)\":\\w+"

/* The home in the line of @accounts that has @user as its name or its id, or NULL. */
static char *
find_home (const GString *accounts, const char *user)
{
  g_auto (GStrv) lines = g_strsplit (accounts != NULL ? accounts->str : "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, ":", 7);

      if (g_strv_length (fields) == 7 && *fields[5] == '/' && strlen (fields[5]) < PATH_MAX
          && (g_str_equal (fields[0], user) || g_str_equal (fields[2], user)))
        return g_canonicalize_filename (fields[5], NULL);
    }
  return NULL;
}

/* As cloud-init/furnish-container chooses it. That gives most users the id of the share's owner. */
static char *
choose_home (const VmctlReaderSetup *setup, const GString *accounts)
{
  g_autofree char *home =
      setup->home != NULL ? g_strdup (setup->home) : find_home (accounts, setup->user);

  if (home == NULL)
    home = find_home (accounts, READER_ORDINARY_USER);
  return g_strdup (home == NULL
                           || g_strv_contains (VMCTL_ARGV ("/", "/nonexistent", "/dev/null"), home)
                       ? VMCTL_GUEST_HOME
                       : home);
}

const char *
system_find_in_guest_home (const char *path)
{
  return g_str_has_prefix (path, VMCTL_GUEST_HOME "/") ? path + strlen (VMCTL_GUEST_HOME) : NULL;
}

static void
add_write (System *system, const VmctlOwnWrite *write, const char *path)
{
  g_ptr_array_add (system->writes, vmctl_own_write_copy (&(VmctlOwnWrite){
                                       path, write->digest, write->size, write->append }));
}

/* The log has "~" as the VM's home. What vmctl adds to the VM's bundle of certificates goes into
 * every container's too, under whichever name that has. */
static void
add_writes (System *system, const GPtrArray *writes)
{
  VMCTL_FOREACH (VmctlOwnWrite, write, writes)
    {
      const char *rest = system->home != NULL ? system_find_in_guest_home (write->path) : NULL;
      g_autofree char *in_home = rest != NULL ? g_build_filename (system->home, rest, NULL) : NULL;

      if (system->kind != SYSTEM_VM && g_strcmp0 (write->path, VMCTL_CA_BUNDLE) == 0)
        for (const char *const *bundle = VMCTL_ARGV (CONTAINER_BUNDLES); *bundle != NULL; bundle++)
          add_write (system, write, *bundle);
      else if (system->kind != SYSTEM_SIDECAR)
        add_write (system, write, write->path);
      if (in_home != NULL && g_strcmp0 (in_home, write->path) != 0)
        add_write (system, write, in_home);
    }
}

System *
system_new (const VmctlReaderSetup *setup, const char *prefix, const GString *accounts)
{
  System *system = g_new0 (System, 1);

  system->kind = prefix == NULL ? SYSTEM_VM : *prefix == '\0' ? SYSTEM_CONTAINER : SYSTEM_SIDECAR;
  system->prefix = prefix != NULL ? prefix : setup->parts->len > 0 ? VMCTL_VM_PREFIX : "";
  system->writes = vmctl_list_new (&vmctl_own_write_type);
  system->layers = new_table (NULL);
  if (system->kind == SYSTEM_CONTAINER)
    system->home = choose_home (setup, accounts);
  add_writes (system, setup->writes);
  VMCTL_FOREACH (VmctlDiskPart, part, setup->parts)
    if (system->kind == SYSTEM_VM && g_str_equal (part->target, "/"))
      for (GStrv layer = part->sources; *layer != NULL; layer++)
        g_hash_table_add (system->layers, g_path_get_dirname (*layer));
  return system;
}

void
system_free (System *system)
{
  g_ptr_array_unref (system->writes);
  g_hash_table_unref (system->layers);
  g_free (system->home);
  g_free (system);
}

/* LAYER has five names. */
static gboolean
is_in_layer (const System *system, const char *path)
{
  const char *end = path;

  if (g_hash_table_size (system->layers) == 0)
    return FALSE;
  for (int names = 0; names < 5 && *end != '\0'; names++)
    end = strchrnul (end + 1, '/');

  g_autofree char *folder = g_strndup (path, (gsize) (end - path));

  return g_hash_table_contains (system->layers, folder);
}

/* The texts are compared, since parsers differ in what they make of a repeated key. */
static gboolean
differs_only_in_state (const Entry *entry)
{
  const GString *sides[] = { entry->before.content, entry->after.content };

  if (sides[0] == NULL || sides[1] == NULL || strlen (sides[1]->str) != sides[1]->len
      || !has_same_access (entry) || !path_matches_any (VMCTL_ARGV (DOCKER_CONFIG), entry->path))
    return FALSE;

  g_autoptr (GRegex) state = g_regex_new (RUNNING_STATE, G_REGEX_RAW, 0, NULL);
  g_autofree char *old = g_regex_replace_literal (state, sides[0]->str, -1, 0, "\1", 0, NULL);
  g_autofree char *new = g_regex_replace_literal (state, sides[1]->str, -1, 0, "\1", 0, NULL);

  return old != NULL && g_strcmp0 (old, new) == 0;
}

/* Docker makes and removes the folder that an overlay is mounted on, and overlayfs keeps a whiteout
 * in its own folder to link to. */
static gboolean
is_scaffolding (const Entry *entry)
{
  const Side *latest = entry->after.exists ? &entry->after : &entry->before;

  return *latest->attributes == '\0'
         && (S_ISDIR (latest->mode)
                 ? vmctl_glob_match (LAYER "/merged", entry->path, FALSE)
                       || vmctl_glob_match (LAYER "/work/work", entry->path, FALSE)
                 : is_whiteout (latest)
                       && vmctl_glob_match (LAYER "/work/work/*", entry->path, FALSE));
}

void
system_add_traits (const System *system, const Entry *entry, GStrvBuilder *found)
{
  add_if (found, "contained", system->kind != SYSTEM_VM);
  add_if (found, "sidecar", system->kind == SYSTEM_SIDECAR);
  add_if (found, "volume", system->is_in_volume);
  if (system->kind == SYSTEM_VM
      && !add_if (found, "container-state",
                  is_scaffolding (entry) || differs_only_in_state (entry)))
    add_if (found, "layer", is_in_layer (system, entry->path));
}
