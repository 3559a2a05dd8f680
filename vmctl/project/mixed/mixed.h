/* A mixed file holds the user's credentials among settings that the guest needs. The guest gets it
 * without the credentials, and its changes are merged into the host's file, never copied over it.
 *
 * Everywhere here, NULL bytes stand for no file. */
#pragma once

#include "model/share.h"

/* A larger file is not read, and the guest sees none. */
#define VMCTL_MIXED_MAX_SIZE (4 << 20)

/* Which of the guest's changes go to the host. */
typedef enum
{
  VMCTL_PASS_UNASKED, /* Those that can make the host run nothing. */
  VMCTL_PASS_APPLIED, /* All, unless the host has changed the same thing. */
  VMCTL_PASS_FORCED,  /* All. */
} VmctlPassing;

typedef struct
{
  const VmctlShare *share;
  const char *path; /* The view's. */
  GBytes *hosts;    /* The host's file now. */
  GBytes *before;   /* What the guest saw, and what it made of that. */
  GBytes *after;
  VmctlPassing passing;
} VmctlMixedChange;

typedef struct
{
  /* What the guest sees of the host's file. */
  GBytes *(*clean) (GBytes *hosts);
  /* Sets *@merged to the host's file with the change in it. FALSE for a conflict. */
  gboolean (*merge) (const VmctlMixedChange *change, GBytes **merged);
  /* Whether two files have the same settings. Neither is NULL. */
  gboolean (*same) (GBytes *a, GBytes *b);
} VmctlMixedFormat;

extern const VmctlMixedFormat vmctl_mixed_git_config;
