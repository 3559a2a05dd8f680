/* Finds a project's dev containers, where the specification looks for them. */
#pragma once

#include <gio/gio.h>

/* Their files, from the top of @project. */
GStrv vmctl_devcontainers_find (const char *project);

/* Whether a value of the option `devcontainer`, which may be NULL, asks for one. */
gboolean vmctl_devcontainer_is_wanted (const char *value);

/* The whole path of the file that such a @value means. A relative one starts from @folder or from
 * @project. Fails with NOT_FOUND if @value is "true" and there is none. */
char *vmctl_devcontainer_choose (const char *project, const char *folder, const char *value,
                                 GError **error);
