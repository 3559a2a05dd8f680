/* Chooses how much of a changed file a walk sends. What the rules see is the same with patches as
 * without. */
#pragma once

#include "evidence/reader/walk.h"

typedef enum
{
  SAMPLE_HEADS,
  SAMPLE_BODIES,
  SAMPLE_PATCHES, /* Old content that only a patch needs. */
  SAMPLE_BUDGETS
} SampleBudget;

typedef struct
{
  const WalkJob *job;
  Tree **trees; /* The clean one, and the session's. */
  char *bytes;
  uint64_t spent[SAMPLE_BUDGETS];
  bool has_packages;    /* The system's records of packaged files have changed. */
  VmctlBuffer sources;  /* The Nodes beside the __pycache__ that was met last. */
  char *sources_folder; /* The path of that __pycache__. */
} Sampler;

bool path_matches_any (const char *const *patterns, const char *path);

/* Sends the records that come before the entry for @path. @nodes has its two sides, which are
 * mapped or NULL. */
void sampler_send (Sampler *sampler, const char *path, Node **nodes, bool same_content);
/* Call this before the walk goes on at another top. */
void sampler_leave_top (Sampler *sampler);
/* Sends the /etc/passwd below the clean disk's @root, if it has one. */
void sampler_send_accounts (Sampler *sampler, Node *root);
void sampler_clear (Sampler *sampler);
