/* Searches changed files for the traits that the rules define by content. */
#include "project/judging/search.h"

#include "base/text.h"
#include "evidence/content.h"
#include "evidence/risk-paths.h"
#include "project/judging/document.h"

#define MAX_SETTINGS_SIZE (1 << 20)
#define SMALL_SIZE (32 << 10)
#define START_SIZE 512

/* Each kind of file has its own share of the budget, so that a flood of one can't hide another.
 * Installed files are chosen in installs.c. */
enum
{
  SHARE_INSTALLED,
  SHARE_OUTPUT,
  SHARE_IGNORED,
  SHARE_SMALL,
  SHARE_LARGE,
  SHARES
};
static const gint64 shares[SHARES] = { G_MAXINT64, 1 << 20, 4 << 20, 16 << 20, 16 << 20 };

/* The traits that are looked for in the same files. */
typedef struct
{
  GPtrArray *traits;
  VmctlRiskPaths *paths;
  VmctlContentTests *tests; /* Compiled when first needed. */
} Group;

struct VmctlSearch
{
  GPtrArray *groups;
  gint64 spent[SHARES];
};

gboolean
vmctl_change_has_trait (const VmctlChange *change, const char *trait)
{
  return change->traits != NULL && g_strv_contains ((const char *const *) change->traits, trait);
}

void
vmctl_change_add_trait (VmctlChange *change, const char *trait)
{
  if (!vmctl_change_has_trait (change, trait))
    vmctl_strv_add (&change->traits, trait);
}

static void
free_group (gpointer data)
{
  g_autofree Group *group = data;

  g_ptr_array_unref (group->traits);
  g_clear_pointer (&group->paths, vmctl_risk_paths_free);
  g_clear_pointer (&group->tests, vmctl_content_tests_free);
}

static gboolean
takes_trait (gconstpointer group, gconstpointer trait)
{
  const VmctlContentTrait *one = ((const Group *) group)->traits->pdata[0];
  const VmctlContentTrait *other = trait;

  return g_strv_equal ((const char *const *) one->paths, (const char *const *) other->paths)
         && g_strv_equal ((const char *const *) one->unless, (const char *const *) other->unless);
}

VmctlSearch *
vmctl_search_new (const GPtrArray *traits)
{
  VmctlSearch *search = g_new0 (VmctlSearch, 1);

  search->groups = g_ptr_array_new_with_free_func (free_group);
  VMCTL_FOREACH (VmctlContentTrait, trait, traits)
    {
      guint index = search->groups->len;

      if (!g_ptr_array_find_with_equal_func (search->groups, trait, takes_trait, &index))
        {
          Group group = { g_ptr_array_new (), *trait->paths != NULL
                                                  ? vmctl_risk_paths_new (trait->paths, TRUE)
                                                  : NULL };

          g_ptr_array_add (search->groups, g_memdup2 (&group, sizeof group));
        }
      g_ptr_array_add (((Group *) search->groups->pdata[index])->traits, trait);
    }
  return search;
}

void
vmctl_search_free (VmctlSearch *search)
{
  g_ptr_array_unref (search->groups);
  g_free (search);
}

static int
find_share (const VmctlChange *change, gint64 size)
{
  return vmctl_change_has_trait (change, "installed") ? SHARE_INSTALLED
         : vmctl_change_has_trait (change, "output")  ? SHARE_OUTPUT
         : change->ignored && !vmctl_change_has_trait (change, "edited-dependency") ? SHARE_IGNORED
         : size <= SMALL_SIZE                                                       ? SHARE_SMALL
                                                                                    : SHARE_LARGE;
}

gboolean
vmctl_search_has_room (const VmctlSearch *search, const VmctlChange *change, gint64 size)
{
  int share = find_share (change, size);

  return size <= shares[share] - search->spent[share];
}

static gboolean
applies (const Group *group, const VmctlChange *change)
{
  VmctlRiskPath path = vmctl_risk_path (change->path);

  for (GStrv trait = ((VmctlContentTrait *) group->traits->pdata[0])->unless; *trait != NULL;
       trait++)
    if (vmctl_change_has_trait (change, *trait))
      return FALSE;
  return group->paths == NULL || vmctl_risk_paths_match (group->paths, &path);
}

static void
run_tests (VmctlSearch *search, GBytes *before, GBytes *after, gboolean is_whole,
           VmctlChange *change)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  VMCTL_FOREACH (Group, group, search->groups)
    {
      if (!applies (group, change))
        continue;
      /* The expressions were checked when their file was read. */
      if (group->tests == NULL
          && (group->tests = vmctl_content_tests_new (group->traits, NULL)) == NULL)
        g_strv_builder_add (builder, "unread");
      else if (is_whole)
        vmctl_content_add_traits (group->tests, before, after, builder);
      else
        vmctl_content_add_partial_traits (group->tests, before, after, builder);
    }

  g_auto (GStrv) found = g_strv_builder_end (builder);

  for (GStrv trait = found; *trait != NULL; trait++)
    vmctl_change_add_trait (change, *trait);
}

void
vmctl_search_start (VmctlSearch *search, GBytes *start, VmctlChange *change)
{
  g_autoptr (GBytes) part =
      g_bytes_new_from_bytes (start, 0, MIN (g_bytes_get_size (start), START_SIZE));

  run_tests (search, NULL, part, FALSE, change);
}

/* @bytes as UTF-8 if they are UTF-16, as Windows saves scripts; otherwise as they are. */
static GBytes *
decode (GBytes *bytes)
{
  gsize size = 0;
  const gunichar2 *units = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;
  glong length = 0;
  char *text = size >= 2 && *units == 0xfeff
                   ? g_utf16_to_utf8 (units + 1, (glong) (size / 2 - 1), NULL, &length, NULL)
                   : NULL;

  return text != NULL    ? g_bytes_new_take (text, (gsize) length)
         : bytes != NULL ? g_bytes_ref (bytes)
                         : NULL;
}

/* NULL unless the file is JSON or TOML. */
static GBytes *
list_settings (const char *path, GBytes *bytes)
{
  gboolean is_toml = g_str_has_suffix (path, ".toml") || g_str_has_suffix (path, "Pipfile");
  g_autofree char *text = (is_toml || g_str_has_suffix (path, ".json")) && bytes != NULL
                                  && g_bytes_get_size (bytes) <= MAX_SETTINGS_SIZE
                              ? vmctl_document_text (bytes)
                              : NULL;
  g_autoptr (JsonNode) document = text == NULL ? NULL
                                  : is_toml    ? vmctl_document_read_toml (text)
                                               : vmctl_document_read_json (text);

  return vmctl_document_flatten (document);
}

void
vmctl_search_file (VmctlSearch *search, GBytes *before, GBytes *after, VmctlChange *change)
{
  g_autoptr (GBytes) old = decode (before);
  g_autoptr (GBytes) new = decode (after);
  gsize size = 0;
  const char *text = g_bytes_get_data (new, &size);

  if (size > 0 && *text != '#' && memchr (text, '\0', MIN (size, START_SIZE)) != NULL)
    {
      vmctl_change_add_trait (change, "binary");
      vmctl_search_start (search, new, change);
      return;
    }

  g_autoptr (GBytes) settings = list_settings (change->path, new);
  g_autoptr (GBytes) earlier = settings != NULL ? list_settings (change->path, old) : NULL;

  if (old == NULL)
    vmctl_change_add_trait (change, "new");
  search->spent[find_share (change, (gint64) size)] += (gint64) size;
  run_tests (search, old, new, TRUE, change);
  if (settings != NULL)
    run_tests (search, earlier, settings, TRUE, change);
  /* No expression can say that a change lacks something, so these two are found here. */
  if (settings != NULL && !vmctl_change_has_trait (change, "unusual-setting"))
    vmctl_change_add_trait (change, "plain-settings");
  if (old != NULL && change->change == VMCTL_CHANGE_MODIFIED
      && !vmctl_change_has_trait (change, "reaches-out"))
    vmctl_change_add_trait (change, "plain-edit");
}
