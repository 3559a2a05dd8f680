/* A template's recipe. */
#include "template/recipe.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"

/* cloud-init warns without ip and ssh-keygen, and a warning fails a build. */
#define NEEDED_PACKAGES                                                                            \
  "ca-certificates,cloud-init,dbus,e2fsprogs,initramfs-tools,iproute2,kmod,openssh-client,"        \
  "procps,sudo,systemd-sysv,tzdata,udev,zstd"

/* Changed when older templates lack something that vmctl needs, so that they are rebuilt. */
#define LAYOUT "1"

#define DEFAULTS                                                                                   \
  "suite: trixie\nkernel: linux-image-cloud-amd64\ndisk: 64G\nsnapshot-memory: 384M\n"

static gboolean
check_word (const char *text, GError **error)
{
  if (g_ascii_isalnum (text[0]) && text[strspn (text, G_CSET_a_2_z G_CSET_DIGITS "+-.:")] == '\0')
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' is not a Debian name\nGive one name, in lower case, for each entry.",
                     text);
}

static gboolean
check_mirror (const char *text, GError **error)
{
  if (g_uri_is_valid (text, G_URI_FLAGS_NONE, NULL) && strpbrk (text, " \n") == NULL)
    return TRUE;
  return vmctl_fail (
      error, INVALID_ARGUMENT,
      "'%s' is not a URL\nGive the address of a Debian mirror, up to its 'dists' folder.", text);
}

static gboolean
check_at_least (const char *text, const char *least, GError **error)
{
  gint64 bytes = 0;
  gint64 least_bytes = 0;

  return vmctl_parse_size (text, &bytes, error) && vmctl_parse_size (least, &least_bytes, error)
         && (bytes >= least_bytes
             || vmctl_fail (error, INVALID_ARGUMENT,
                            "%s is too small\nGive at least %s, with its unit.", text, least));
}

gboolean
vmctl_check_memory (const char *text, GError **error)
{
  return check_at_least (text, "256M", error);
}

static gboolean
check_disk (const char *text, GError **error)
{
  return check_at_least (text, "2G", error);
}

static gboolean
check_image (const char *text, GError **error)
{
  return g_path_is_absolute (text)
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a whole path\nBegin it with a slash.",
                        text);
}

static const VmctlKey keys[] = {
  { "description", VMCTL_KEY_TEXT },
  { "image", VMCTL_KEY_TEXT, check_image },
  { "suite", VMCTL_KEY_TEXT, check_word },
  { "mirror", VMCTL_KEY_TEXT, check_mirror },
  { "kernel", VMCTL_KEY_TEXT, check_word },
  { "packages", VMCTL_KEY_LIST, check_word },
  { "run", VMCTL_KEY_LIST },
  { "display", VMCTL_KEY_FLAG },
  { "disk", VMCTL_KEY_SIZE, check_disk },
  { "snapshot-memory", VMCTL_KEY_SIZE, vmctl_check_memory },
  { NULL },
};

static char *
join_list (VmctlSettings *settings, const char *key, const char *separator)
{
  g_auto (GStrv) list = vmctl_settings_list (settings, key);

  return g_strjoinv (separator, list);
}

char *
vmctl_recipe_packages (const VmctlRecipe *recipe)
{
  g_autofree char *own = join_list (recipe->settings, "packages", ",");

  return g_strjoin (",", NEEDED_PACKAGES, vmctl_settings_text (recipe->settings, "kernel"),
                    *own != '\0' ? own : NULL, NULL);
}

static gboolean
check_installs_nothing (const VmctlRecipe *recipe, GError **error)
{
  for (const char *const *key = VMCTL_ARGV ("suite", "mirror", "kernel", "packages", "run");
       *key != NULL; key++)
    {
      const char *source = vmctl_settings_source (recipe->settings, *key);

      if (source != NULL && !g_str_equal (source, VMCTL_SOURCE_DEFAULT))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "%s: '%s' can't go with 'image'\nRemove it, and add software in an "
                           "agent's 'cloud-init'.",
                           source, *key);
    }
  return TRUE;
}

VmctlRecipe *
vmctl_recipe_load (const char *path, GError **error)
{
  g_autofree char *text = vmctl_read_text (path, error);

  return text != NULL ? vmctl_recipe_parse (path, text, error) : NULL;
}

VmctlRecipe *
vmctl_recipe_parse (const char *path, const char *text, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = g_new0 (VmctlRecipe, 1);
  VmctlSettings *settings = recipe->settings = vmctl_settings_new (keys);

  recipe->path = g_strdup (path);
  recipe->text = g_strdup (text);
  if (!vmctl_settings_load (settings, DEFAULTS, VMCTL_SOURCE_DEFAULT, error)
      || !vmctl_settings_load (settings, text, path, error))
    return NULL;
  recipe->image = vmctl_settings_text (settings, "image");
  if (recipe->image != NULL && !check_installs_nothing (recipe, error))
    return NULL;

  g_autofree char *packages =
      recipe->image != NULL ? g_strdup (recipe->image) : vmctl_recipe_packages (recipe);
  g_autofree char *steps = join_list (settings, "run", "\n\n");

  recipe->digest = vmctl_digest_strings (
      vmctl_settings_number (settings, "display") ? LAYOUT " display" : LAYOUT,
      vmctl_settings_text (settings, "suite"), packages, steps,
      vmctl_settings_text (settings, "disk"), vmctl_settings_text (settings, "snapshot-memory"),
      vmctl_settings_text (settings, "mirror"), NULL);
  return g_steal_pointer (&recipe);
}

void
vmctl_recipe_free (VmctlRecipe *recipe)
{
  vmctl_settings_free (recipe->settings);
  g_free (recipe->path);
  g_free (recipe->text);
  g_free (recipe->digest);
  g_free (recipe);
}
