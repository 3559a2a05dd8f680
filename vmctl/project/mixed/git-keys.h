/* Git's configuration key by key, as the guest sees it. */
#pragma once

#include "project/git/config.h"
#include "project/mixed/mixed.h"

typedef struct
{
  const VmctlGitSetting *setting;
  char *shown;          /* The value without credentials. */
  gboolean is_redacted; /* The value or the subsection has lost one. */
} VmctlGitValue;

typedef struct
{
  GBytes *bytes;
  GPtrArray *settings;  /* All of them, hidden ones too. */
  GPtrArray *names;     /* Of the keys, in the file's order. */
  GHashTable *values;   /* For each name, a GArray of VmctlGitValues. */
  GHashTable *sections; /* For each section that has a key, the last setting in it. */
} VmctlGitKeys;

/* With @cleans, the keys are those that the guest sees. NULL if @bytes can't be parsed. */
VmctlGitKeys *vmctl_git_keys_new (GBytes *bytes, gboolean cleans);
void vmctl_git_keys_free (VmctlGitKeys *keys);

/* NULL if there is no such key. */
const GArray *vmctl_git_keys_find (const VmctlGitKeys *keys, const char *name);

/* Whether both have the same values for @name, in the same order. */
gboolean vmctl_git_keys_agree (const VmctlGitKeys *a, const VmctlGitKeys *b, const char *name);

/* The names about which they don't agree. Free only the array. */
GPtrArray *vmctl_git_keys_compare (const VmctlGitKeys *a, const VmctlGitKeys *b);

/* The file of @keys, in which the keys @names have the values that they have in @wanted. All else
 * stays as it is. No credential leaves the file: one whose key gets another value becomes a
 * comment. NULL if the result would not read as meant. */
GBytes *vmctl_git_keys_edit (const VmctlGitKeys *keys, GPtrArray *names,
                             const VmctlGitKeys *wanted);

/* In git-harmless.c. Takes out of @names the keys whose change may not pass unasked. */
void vmctl_git_keys_keep_harmless (const VmctlMixedChange *change, const VmctlGitKeys *hosts,
                                   const VmctlGitKeys *after, GPtrArray *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlGitKeys, vmctl_git_keys_free)
