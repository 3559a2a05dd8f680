/* Works out where a session's shared folders go in its containers. */
#include "machine/grafts.h"

#include "base/files.h"
#include "ipc/containers.h"
#include "project/layout.h"
#include "project/rules.h"

/* A place in a container, and what belongs there. */
typedef struct
{
  char *target;
  char *part;         /* Of the project, from its top, which is "". Or NULL, and there is: */
  const char *source; /* A path in the VM. */
  gboolean read_only;
  gboolean is_optional;
} Graft;

static void
clear_graft (gpointer data)
{
  Graft *graft = data;

  g_free (graft->target);
  g_free (graft->part);
}

/* The rest of @path, without a slash before it, if @path is within @folder. */
static const char *
find_below (const char *path, const char *folder)
{
  if (folder == NULL || !(g_str_equal (folder, "/") || vmctl_path_within (path, folder)))
    return NULL;
  path += strlen (folder);
  return path + (*path == '/');
}

/* The deepest graft of the project that @path lies in, or NULL. */
static const Graft *
find_cover (const GArray *grafts, const char *path)
{
  const Graft *cover = NULL;

  for (guint i = 0; i < grafts->len; i++)
    {
      const Graft *graft = &g_array_index (grafts, Graft, i);

      if (graft->part != NULL && find_below (path, graft->target) != NULL
          && (cover == NULL || strlen (graft->target) > strlen (cover->target)))
        cover = graft;
    }
  return cover;
}

static void
add_graft (GArray *grafts, Graft graft)
{
  g_array_append_val (grafts, graft);
}

/* The project's places in @container, and the other mounts that those would cover. */
static GArray *
list_grafts (const VmctlContainers *containers, const VmctlContainer *container)
{
  GArray *grafts = g_array_new (FALSE, FALSE, sizeof (Graft));
  const char *project = containers->project;
  const char *workspace = container == containers->all->pdata[0] ? containers->workspace : NULL;

  g_array_set_clear_func (grafts, clear_graft);
  VMCTL_FOREACH (VmctlContainerMount, mount, container->mounts)
    {
      const char *part = find_below (mount->source, project);
      /* Compose files often mount the folder that holds the project. */
      const char *way = project != NULL ? find_below (project, mount->source) : NULL;

      /* A part may be gone or hidden by now, and a service may have ended. */
      if (part != NULL || way != NULL)
        add_graft (grafts,
                   (Graft){ vmctl_path (mount->target, part != NULL ? "" : way),
                            g_strdup (part != NULL ? part : ""), .read_only = mount->read_only,
                            .is_optional = workspace == NULL || (part != NULL && *part != '\0') });
    }
  if (workspace != NULL && !g_str_equal (workspace, "/") && find_cover (grafts, workspace) == NULL)
    add_graft (grafts, (Graft){ g_strdup (workspace), g_strdup ("") });
  VMCTL_FOREACH (VmctlContainerMount, mount, container->mounts)
    {
      const Graft *cover = find_cover (grafts, mount->target);

      if (cover != NULL && !g_str_equal (cover->target, mount->target)
          && find_below (mount->source, project) == NULL)
        add_graft (grafts, (Graft){ g_strdup (mount->target), NULL, mount->source, mount->read_only,
                                    .is_optional = TRUE });
    }
  return grafts;
}

GPtrArray *
vmctl_grafts_list_own_folders (const VmctlContainers *containers)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);

  for (GStrv folder = containers->built_folders; *folder != NULL; folder++)
    g_ptr_array_add (folders, g_strdup (*folder));
  /* A volume in the workspace needs a folder to be mounted on, which the host must not get. */
  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    {
      g_autoptr (GArray) grafts = list_grafts (containers, container);

      for (guint i = 0; i < grafts->len; i++)
        {
          const Graft *volume = &g_array_index (grafts, Graft, i);
          const Graft *cover = volume->part == NULL ? find_cover (grafts, volume->target) : NULL;

          if (cover != NULL)
            g_ptr_array_add (folders,
                             vmctl_path (cover->part, find_below (volume->target, cover->target)));
        }
    }
  return folders;
}

static void
queue_graft (VmctlChannel *channel, const char *container, const char *source, const Graft *graft)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (container != NULL)
    vmctl_fields_add (&fields, "container", container);
  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  vmctl_fields_add (&fields, "source", source);
  vmctl_fields_add (&fields, "target", graft->target);
  vmctl_fields_add_number (&fields, "read-only", graft->read_only);
  vmctl_fields_add_number (&fields, "optional", graft->is_optional);
  vmctl_channel_queue (channel, "graft", &fields);
}

/* These are mounted in the VM, and so come along with every graft of the project. A folder that the
 * user has chosen to share or to cache stays so. */
static void
queue_built_folders (const VmctlContainers *containers, const VmctlShare *share,
                     VmctlChannel *channel)
{
  for (GStrv folder = containers->built_folders; *folder != NULL; folder++)
    {
      g_autofree char *source = vmctl_path (VMCTL_BUILT_PROJECT, *folder);
      g_autofree char *target = vmctl_path (share->project, *folder);

      if (g_strv_contains ((const char *const *) share->mount_points, *folder)
          && !g_strv_contains ((const char *const *) share->cache, *folder))
        queue_graft (channel, NULL, source, &(Graft){ target, .is_optional = TRUE });
    }
}

/* A folder is mounted before those that lie in it. */
static int
compare_depth (gconstpointer one, gconstpointer other)
{
  return (int) strlen (((const Graft *) one)->target)
         - (int) strlen (((const Graft *) other)->target);
}

void
vmctl_grafts_queue (const VmctlContainers *containers, const VmctlShare *share,
                    VmctlChannel *channel)
{
  if (share->project != NULL)
    queue_built_folders (containers, share, channel);
  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    {
      g_autoptr (GArray) grafts = list_grafts (containers, container);
      gboolean is_main = container == containers->all->pdata[0];

      if (share->project == NULL)
        g_array_set_size (grafts, 0);
      VMCTL_FOREACH (VmctlArea, area, share->areas)
        if (is_main)
          add_graft (grafts, (Graft){ g_strdup (area->guest), .source = area->guest });
      g_array_sort (grafts, compare_depth);
      for (guint i = 0; i < grafts->len; i++)
        {
          const Graft *graft = &g_array_index (grafts, Graft, i);
          g_autofree char *source = graft->part != NULL ? vmctl_path (share->project, graft->part)
                                                        : g_strdup (graft->source);

          queue_graft (channel, container->id, source, graft);
        }
    }
}

char *
vmctl_grafts_find_folder (const VmctlContainers *containers, const char *project,
                          const char *workdir)
{
  if (project == NULL)
    return NULL;

  const char *workspace = containers != NULL ? containers->workspace : NULL;
  g_autoptr (GArray) grafts =
      workspace != NULL ? list_grafts (containers, containers->all->pdata[0]) : NULL;
  const Graft *cover = grafts != NULL ? find_cover (grafts, workspace) : NULL;

  if (cover != NULL && workdir == NULL)
    return g_strdup (workspace);
  return vmctl_path (cover != NULL && *cover->part == '\0' ? cover->target : project, workdir);
}
