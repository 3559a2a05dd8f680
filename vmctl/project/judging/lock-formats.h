/* Reads the lockfiles of each package manager into one form. */
#pragma once

#include "project/judging/document.h"

/* One version of a package, as a lockfile fixes it. */
typedef struct
{
  char *name;
  char *version;      /* "" if there is none. */
  char *real_name;    /* Of the package that is installed under @name; often the same. */
  GPtrArray *sources; /* The URLs and paths that it comes from. With none, it is the registry. */
  GPtrArray *digests;
  gboolean is_aside; /* It is no package, and is listed only if it leads elsewhere. */
} VmctlLocked;

typedef struct
{
  const char *name; /* A glob for the file's name. */
  const char *manager;
  JsonNode *(*parse) (const char *text);
  void (*list) (JsonNode *document, GPtrArray *locked);
  gboolean uses_forges; /* Its packages ordinarily come from GitHub and its like. */
} VmctlLockFormat;

/* NULL unless @path is a lockfile's. */
const VmctlLockFormat *vmctl_lock_format_find (const char *path);

/* The VmctlLockeds in @text; NULL if that is NULL or can't be parsed. */
GPtrArray *vmctl_lock_format_read (const VmctlLockFormat *format, const char *text);

/* The rest is for the readers. */

/* Adds a package to @all, with the sources and digests that @record has, and gives it. */
VmctlLocked *vmctl_locked_add (GPtrArray *all, const char *name, const char *version,
                               JsonNode *record);
/* Adds a copy of @text, unless that is NULL or empty. */
void vmctl_locked_add_text (GPtrArray *list, const char *text);

JsonNode *vmctl_lock_parse_yarn (const char *text);
void vmctl_lock_list_npm (JsonNode *document, GPtrArray *all);
void vmctl_lock_list_pnpm (JsonNode *document, GPtrArray *all);
void vmctl_lock_list_yarn (JsonNode *document, GPtrArray *all);
void vmctl_lock_list_bun (JsonNode *document, GPtrArray *all);
