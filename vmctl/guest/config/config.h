/* An agent's settings file, in JSON or TOML, as a tree that can be merged and written again. The
 * host uses this too, so that it knows what a merge in the guest will write. */
#pragma once

#include "ipc/wire.h"

#define VMCTL_CONFIG_MAX_SIZE (64 << 20)

typedef enum
{
  VMCTL_CONFIG_TABLE,
  VMCTL_CONFIG_LIST,
  VMCTL_CONFIG_STRING,
  VMCTL_CONFIG_BARE, /* A number, a date, true, false or null, as it was written. */
} VmctlConfigKind;

typedef struct VmctlConfig VmctlConfig;

/* The texts come from malloc(), and spell a zero byte as VMCTL_CONFIG_ZERO. */
struct VmctlConfig
{
  VmctlConfigKind kind;
  char *key; /* NULL at the top and in a list. */
  char *text;
  VmctlConfig *first;
  VmctlConfig *last;
  VmctlConfig *next;
  size_t start; /* Where vmctl_config_print() last put a string, with its quotes. */
  size_t end;
};

#define VMCTL_CONFIG_ZERO "\xc0\x80"

/* Runs the next statement with @child as each member or element of @parent. */
#define VMCTL_CONFIG_FOREACH(child, parent)                                                        \
  for (VmctlConfig *child = (parent)->first; child != NULL; child = child->next)

typedef struct
{
  char text[128];
} VmctlConfigProblem;

/* Any file that is not TOML is taken for JSON. */
bool vmctl_config_is_toml (const char *path);

/* Gives a table, which is empty for an empty file. JSON may have comments and trailing commas.
 * @text has a zero after its @size bytes. */
VmctlConfig *vmctl_config_parse (const char *text, size_t size, bool is_toml,
                                 VmctlConfigProblem *problem);
/* Comments are not kept. Free the text with free(). */
char *vmctl_config_print (VmctlConfig *table, bool is_toml);

VmctlConfig *vmctl_config_new (VmctlConfigKind kind, const char *key, const char *text);
void vmctl_config_free (VmctlConfig *config);
void vmctl_config_clear (VmctlConfig **config);

#define vmctl_autoconfig __attribute__ ((cleanup (vmctl_config_clear)))

/* Takes @child, and gives it. */
VmctlConfig *vmctl_config_add (VmctlConfig *parent, VmctlConfig *child);
/* NULL if @table has no such member, or is NULL. */
VmctlConfig *vmctl_config_find (const VmctlConfig *table, const char *key);
/* Removes the children of @parent for which @keep gives false. */
void vmctl_config_filter (VmctlConfig *parent, bool (*keep) (VmctlConfig *child, void *data),
                          void *data);

/* Tables are merged key by key, a list gains the elements that it lacks, and any other value of
 * @from's replaces that of @into. Gives whether @into has changed. */
bool vmctl_config_merge (VmctlConfig *into, const VmctlConfig *from);

/* Merges the text @addition into the file at @path, which may be missing, and changes no file.
 * *@merged is the text to write, or NULL if the file has it all already. */
bool vmctl_config_merge_file (const char *path, bool is_toml, const char *addition, char **merged,
                              VmctlConfigProblem *problem);
