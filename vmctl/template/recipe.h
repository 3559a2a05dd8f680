/* A template's recipe: the YAML file that says what goes into it. */
#pragma once

#include "settings/settings.h"

typedef struct
{
  char *path;
  char *text;
  char *all_packages; /* The recipe's own and those that vmctl needs, between commas. */
  char *digest;       /* Of what shapes the image: comments and the description don't count. */

  VmctlSettings *settings; /* Owns the rest. */
  const char *description;
  const char *image; /* The disk image to import; NULL for a system that is installed. */
  const char *suite;
  const char *mirror;
  const char *kernel;
  GStrv packages;
  GStrv npm;
  GStrv run;
  gboolean display;
  gint64 disk;
  gint64 snapshot_memory;
} VmctlRecipe;

VmctlRecipe *vmctl_recipe_load (const char *path, GError **error);
/* For a @text that is not at @path yet. */
VmctlRecipe *vmctl_recipe_parse (const char *path, const char *text, GError **error);
void vmctl_recipe_free (VmctlRecipe *recipe);

/* An option's check: the size is enough memory to boot in. */
gboolean vmctl_check_memory (const char *text, GError **error);
/* Another: the text is NAME or NAME@VERSION, and so safe as a word of a command. */
gboolean vmctl_check_npm_package (const char *text, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRecipe, vmctl_recipe_free)
