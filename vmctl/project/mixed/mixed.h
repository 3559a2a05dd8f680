/* A mixed file holds the user's credentials among settings that the guest needs. The guest gets it
 * without the credentials, and its changes are merged into the host's file, never copied over it.
 *
 * Everywhere here, NULL bytes stand for no file. */
#pragma once

#include "model/share.h"
#include "project/journal/content.h"
#include "project/rules.h"

/* A larger file is not read, and the guest sees none. */
#define VMCTL_MIXED_MAX_SIZE (4 << 20)

/* Which of the guest's changes go to the host. */
typedef enum
{
  VMCTL_PASS_UNASKED, /* Those that can make the host run nothing. */
  VMCTL_PASS_APPLIED, /* All, unless the host has changed the same thing. */
  VMCTL_PASS_FORCED,  /* All. */
} VmctlPassing;

/* What decides which of git's keys pass unasked. */
typedef struct
{
  GBytes *users;      /* The host's file without what the guest has passed since the user's edit. */
  gboolean is_guests; /* The guest made the repository. */
  /* Whether core.worktree may be @value, or with NULL unset, in the file at @path. */
  gboolean (*is_checkout) (const char *path, const char *value, gpointer data);
  gpointer data;
} VmctlGitOwner;

/* An "is_checkout" that takes any value. */
gboolean vmctl_git_is_any_checkout (const char *path, const char *value, gpointer data);

typedef struct
{
  const VmctlShare *share;
  const char *path; /* The view's. */
  GBytes *hosts;    /* The host's file now. */
  GBytes *before;   /* What the guest saw, and what it made of that. */
  GBytes *after;
  VmctlPassing passing;
  const VmctlGitOwner *owner; /* NULL stands for a new repository. */
} VmctlMixedChange;

typedef struct
{
  /* What the guest sees of the host's file. */
  GBytes *(*clean) (GBytes *hosts);
  /* Sets *@merged to the host's file with the change in it. FALSE for a conflict. */
  gboolean (*merge) (const VmctlMixedChange *change, GBytes **merged);
  /* Whether two files have the same settings. Neither is NULL. */
  gboolean (*same) (GBytes *a, GBytes *b);
  /* May be NULL. As merge, for a change between two of the host's files, credentials and all. */
  gboolean (*merge_whole) (const VmctlMixedChange *change, GBytes **merged);
} VmctlMixedFormat;

extern const VmctlMixedFormat vmctl_mixed_git_config;

/* The format of the view's @path, or NULL. @hold is why a change there is held, if that is known:
 * git's configuration can have any name. */
const VmctlMixedFormat *vmctl_mixed_format (VmctlRules *rules, const char *path, VmctlHold hold);

/* Either may be NULL, for no file. */
static inline gboolean
vmctl_mixed_equal (GBytes *a, GBytes *b)
{
  return a == NULL || b == NULL ? a == b : g_bytes_equal (a, b);
}

/* Whether the guest doesn't see all of the host's file. */
gboolean vmctl_mixed_hides (const VmctlMixedFormat *format, GBytes *hosts);

/* The same for a content. FALSE if @format is NULL. */
gboolean vmctl_mixed_is_private (const VmctlMixedFormat *format, const VmctlContent *content);

/* Brings the guest's change from *@before to *@after up to date with the host's cleaned file
 * @shown, so that it is only of the keys that the host doesn't have yet. FALSE if it can't. */
gboolean vmctl_git_config_catch_up (GBytes *shown, GBytes **before, GBytes **after);
