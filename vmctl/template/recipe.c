/* A template's recipe. */
#include "template/recipe.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/units.h"
#include "base/yaml.h"

/* cloud-init warns without ip and ssh-keygen, and a warning fails a build. */
#define NEEDED_PACKAGES                                                                            \
  "ca-certificates,cloud-init,dbus,e2fsprogs,initramfs-tools,iproute2,kmod,openssh-client,"        \
  "procps,sudo,systemd-sysv,tzdata,udev,zstd"

/* Changed when older templates lack something that vmctl needs, so that they are rebuilt. */
#define LAYOUT "1"

static gboolean
check_word (const char *text, GError **error)
{
  if (g_ascii_isalnum (text[0]) && text[strspn (text, G_CSET_a_2_z G_CSET_DIGITS "+-.:")] == '\0')
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' is not a Debian name\nGive one name, in lower case, for each entry.",
                     text);
}

gboolean
vmctl_check_npm_package (const char *text, GError **error)
{
  return g_regex_match_simple ("^(@\\w[\\w.-]*/)?\\w[\\w.-]*(@[\\w.+-]+)?$", text,
                               G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not an npm package\nWrite it as NAME or NAME@VERSION, like "
                        "prettier@3.",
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

static const VmctlOption options[] = {
  VMCTL_OPTION (VmctlRecipe, "description", description, TEXT, NULL),
  VMCTL_OPTION (VmctlRecipe, "image", image, TEXT, check_image),
  VMCTL_OPTION (VmctlRecipe, "suite", suite, TEXT, check_word, .fallback = "trixie"),
  VMCTL_OPTION (VmctlRecipe, "mirror", mirror, TEXT, check_mirror),
  VMCTL_OPTION (VmctlRecipe, "kernel", kernel, TEXT, check_word,
                .fallback = "linux-image-cloud-amd64"),
  VMCTL_OPTION (VmctlRecipe, "packages", packages, LIST, check_word),
  VMCTL_OPTION (VmctlRecipe, "npm", npm, LIST, vmctl_check_npm_package),
  VMCTL_OPTION (VmctlRecipe, "run", run, LIST, NULL),
  VMCTL_OPTION (VmctlRecipe, "display", display, FLAG, NULL),
  VMCTL_OPTION (VmctlRecipe, "disk", disk, SIZE, check_disk, .fallback = "64G"),
  VMCTL_OPTION (VmctlRecipe, "snapshot-memory", snapshot_memory, SIZE, vmctl_check_memory,
                .fallback = "384M"),
  { NULL },
};

/* The options from "suite" to "run" say what to install, which an imported image has already. */
static gboolean
check_installs_nothing (const VmctlRecipe *recipe, GError **error)
{
  for (const VmctlOption *option = vmctl_option_find (options, "suite");
       option <= vmctl_option_find (options, "run"); option++)
    {
      const char *source =
          vmctl_settings_get (recipe->settings, G_STRUCT_MEMBER_P (recipe, option->offset))->source;

      if (source != NULL && !g_str_equal (source, VMCTL_SOURCE_DEFAULT))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "%s: '%s' can't go with 'image'\nRemove it, and add software in an "
                           "agent's 'cloud-init'.",
                           source, option->name);
    }
  return TRUE;
}

static gboolean
check_has_npm (const VmctlRecipe *recipe, GError **error)
{
  return recipe->npm[0] == NULL || g_strv_contains ((const char *const *) recipe->packages, "npm")
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "%s: 'npm' installs with Debian's npm\nAdd npm to 'packages'.",
                        vmctl_settings_get (recipe->settings, &recipe->npm)->source);
}

VmctlRecipe *
vmctl_recipe_load (const char *path, GError **error)
{
  g_autofree char *text = vmctl_yaml_read (path, error);

  return text != NULL ? vmctl_recipe_parse (path, text, error) : NULL;
}

VmctlRecipe *
vmctl_recipe_parse (const char *path, const char *text, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = g_new0 (VmctlRecipe, 1);
  VmctlSettings *settings = recipe->settings = vmctl_settings_new (options, recipe);

  recipe->path = g_strdup (path);
  recipe->text = g_strdup (text);
  vmctl_settings_apply_fallbacks (settings);
  if (!vmctl_settings_load (settings, text, path, error)
      || (recipe->image != NULL && !check_installs_nothing (recipe, error))
      || !check_has_npm (recipe, error))
    return NULL;

  g_autofree char *own = g_strjoinv (",", recipe->packages);
  g_autofree char *from_npm = g_strjoinv (" ", recipe->npm);
  g_autofree char *scripts = g_strjoinv ("\n\n", recipe->run);
  g_autofree char *steps =
      g_strjoin ("\n\nnpm ", scripts, *from_npm != '\0' ? from_npm : NULL, NULL);

  recipe->all_packages =
      g_strjoin (",", NEEDED_PACKAGES, recipe->kernel, *own != '\0' ? own : NULL, NULL);
  recipe->digest = vmctl_digest_strings (
      recipe->display ? LAYOUT " display" : LAYOUT, recipe->suite,
      recipe->image != NULL ? recipe->image : recipe->all_packages, steps,
      vmctl_settings_get (settings, &recipe->disk)->text,
      vmctl_settings_get (settings, &recipe->snapshot_memory)->text, recipe->mirror, NULL);
  return g_steal_pointer (&recipe);
}

void
vmctl_recipe_free (VmctlRecipe *recipe)
{
  vmctl_settings_free (recipe->settings);
  g_free (recipe->path);
  g_free (recipe->text);
  g_free (recipe->all_packages);
  g_free (recipe->digest);
  g_free (recipe);
}
