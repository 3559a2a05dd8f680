/* Templates by name: built on first use, and again when their recipe changes. */
#pragma once

#include "store/layer.h"

/* The template's layer. With @refresh it is built anew in any case. */
VmctlLayer *vmctl_template_ensure (VmctlStore *store, const char *name, gboolean refresh,
                                   GCancellable *cancellable, GError **error);
/* Builds the recipe at @path, and on success keeps it as the user's. Gives the template's name. */
char *vmctl_template_add (VmctlStore *store, const char *path, gboolean refresh,
                          GCancellable *cancellable, GError **error);

/* The same, for a recipe that names the disk image at @image. */
gboolean vmctl_template_import (VmctlStore *store, const char *name, const char *image,
                                gboolean replace, GCancellable *cancellable, GError **error);

/* Builds nothing. Gives NULL if the template is not built or out of date. */
VmctlLayer *vmctl_template_open_current (VmctlStore *store, const char *name);

/* Any template that is up to date, for a caller that needs only a kernel; or NULL. */
VmctlLayer *vmctl_template_open_any (VmctlStore *store);

VmctlTemplateInfo *vmctl_template_describe (VmctlStore *store, const char *name, GError **error);

/* The memory that snapshots are saved with, by the template below @layer. */
gint64 vmctl_template_snapshot_memory (VmctlLayer *layer);
