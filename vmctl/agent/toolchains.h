/* What vmctl knows of each tool: the rows of share/tools.yaml. */
#pragma once

#include "model/toolchain.h"
#include "store/store.h"

/* An option's check: the text is NAME=VERSION, and both are safe as words of a command. */
gboolean vmctl_check_tool (const char *entry, GError **error);

/* A list of VmctlToolchain. */
GPtrArray *vmctl_toolchains_load (VmctlStore *store, GError **error);
/* The row for the tool with that name or alias, or for its backend; NULL if there is none. */
const VmctlToolchain *vmctl_toolchain_find (const GPtrArray *rows, const char *name);

/* @version as mise spells it, such as "22" for "v22.x". @row may be NULL. */
char *vmctl_toolchain_spell_version (const VmctlToolchain *row, const char *version);
const char *vmctl_toolchain_get_default (const VmctlToolchain *row);

/* The words of a cell of a table, which may be NULL. */
GStrv vmctl_cell_split (const char *cell);
