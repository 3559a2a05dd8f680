/* A container's recipe. */
#include "container/recipe.h"

#include "base/crypto.h"
#include "base/text.h"
#include "container/registries.h"
#include "container/variables.h"
#include "net/secret.h"

#define LISTS(recipe)                                                                              \
  {                                                                                                \
    &(recipe)->env_files, &(recipe)->compose_files, &(recipe)->images, &(recipe)->registries,      \
        &(recipe)->downloads, &(recipe)->variables, &(recipe)->late_env, &(recipe)->ports,         \
        &(recipe)->not_honoured, &(recipe)->secret_names, &(recipe)->folders                       \
  }

VmctlContainerRecipe *
vmctl_container_recipe_new (const VmctlSpec *session)
{
  VmctlContainerRecipe *recipe = g_new0 (VmctlContainerRecipe, 1);
  GStrv *lists[] = LISTS (recipe);

  recipe->session = session;
  recipe->env = g_strdupv (session->env);
  recipe->files = vmctl_list_new (&vmctl_file_text_type);
  recipe->approved = json_object_new ();
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    *lists[i] = g_new0 (char *, 1);
  for (GStrv entry = session->secret; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) secret = vmctl_secret_spec_parse (*entry, NULL);

      if (secret != NULL)
        vmctl_strv_add (&recipe->secret_names, secret->name);
    }
  return recipe;
}

VmctlContainerRecipe *
vmctl_container_recipe_for_image (const VmctlSpec *session, const char *image)
{
  VmctlContainerRecipe *recipe = vmctl_container_recipe_new (session);

  recipe->image = g_strdup (image);
  recipe->config = json_object_new ();
  json_object_set_string_member (recipe->config, "image", image);
  /* With no mount of a project, the layer serves them all. */
  json_object_set_string_member (recipe->config, "workspaceMount", "");
  json_object_set_string_member (recipe->config, "workspaceFolder", "/");
  vmctl_registries_add_image (recipe, image);
  return recipe;
}

void
vmctl_container_recipe_free (VmctlContainerRecipe *recipe)
{
  GStrv *lists[] = LISTS (recipe);

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    g_strfreev (*lists[i]);
  g_strfreev (recipe->env);
  g_free (recipe->project);
  g_free (recipe->file);
  g_free (recipe->image);
  g_clear_pointer (&recipe->config, json_object_unref);
  g_clear_pointer (&recipe->secrets, g_ptr_array_unref);
  g_ptr_array_unref (recipe->files);
  json_object_unref (recipe->approved);
  g_free (recipe);
}

void
vmctl_container_recipe_add (VmctlContainerRecipe *recipe, GStrv *list, const char *text)
{
  if (recipe->is_too_large || g_strv_contains ((const char *const *) *list, text))
    return;
  vmctl_strv_add (list, text);
  recipe->is_too_large = g_strv_length (*list) >= VMCTL_CONTAINER_MAX_ENTRIES;
}

void
vmctl_container_recipe_note (VmctlContainerRecipe *recipe, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree char *sentence = g_strdup_vprintf (format, args);
  va_end (args);

  g_autofree char *printable = vmctl_text_printable (sentence);

  vmctl_container_recipe_add (recipe, &recipe->not_honoured, printable);
}

const char *
vmctl_container_recipe_shorten (const VmctlContainerRecipe *recipe, const char *path)
{
  const char *rest = path + strlen (recipe->project);

  return *rest == '/' ? rest + 1 : ".";
}

char *
vmctl_container_recipe_digest (const VmctlContainerRecipe *recipe)
{
  g_autofree char *digests = vmctl_json_print (recipe->approved, VMCTL_JSON_CANONICAL);

  return vmctl_digest_strings (recipe->file != NULL ? recipe->file : recipe->image, digests, NULL);
}

static void
append_all (GString *text, GStrv list)
{
  for (; *list != NULL; list++)
    g_string_append_len (text, *list, (gssize) strlen (*list) + 1);
  g_string_append_c (text, '\0');
}

char *
vmctl_container_recipe_key (const VmctlContainerRecipe *recipe)
{
  g_autofree char *digest = vmctl_container_recipe_digest (recipe);
  g_autoptr (GString) text = g_string_new (digest);
  g_auto (GStrv) variables = vmctl_variables_list (recipe, FALSE);

  append_all (text, variables);
  /* An image must not hold a file that this session's guest isn't to see. */
  if (recipe->project != NULL)
    {
      append_all (text, recipe->session->hide);
      append_all (text, recipe->session->unhide);
    }
  return vmctl_digest (text->str, text->len);
}
