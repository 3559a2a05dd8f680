/* Templates and agents: what is stored about their layers, and how they are listed and shown. */
#pragma once

#include "model/type.h"

typedef enum
{
  VMCTL_LAYER_TEMPLATE,
  VMCTL_LAYER_GENERATION, /* An agent's disk, provisioned or edited. */
  VMCTL_LAYER_SNAPSHOT,   /* A generation that has been booted, with its memory. */
} VmctlLayerKind;
extern const char *const vmctl_layer_kinds[];

typedef struct
{
  const char *name;
  const char *digest;
} VmctlFileDigest;
VMCTL_DECLARE_TYPE (VmctlFileDigest, vmctl_file_digest)

/* layer.json: how a layer was made. */
typedef struct
{
  char *parent; /* NULL for a template. */
  gint64 disk_size;
  char *key;          /* A digest of all that a generation or a snapshot was made from. */
  GPtrArray *digests; /* Of VmctlFileDigest. NULL until the layer is sealed, as is the time. */
  char *created;

  /* Only in a template. */
  char *template;
  char *recipe; /* The text. */
  char *recipe_digest;
  char *image_digest; /* Only if the template was imported. */
  gboolean display;
  gint64 snapshot_memory;

  /* Only in a generation. */
  char *agent;
  gint64 generation;
  char *cloud_config;
  char *copies; /* From vmctl_copies_stamp(). */
  gboolean edited;
} VmctlLayerFacts;
VMCTL_DECLARE_TYPE (VmctlLayerFacts, vmctl_layer_facts)

/* The id of a generation's snapshot for each accelerator, or NULL. */
typedef struct
{
  char *kvm;
  char *tcg;
} VmctlSnapshots;
VMCTL_DECLARE_TYPE (VmctlSnapshots, vmctl_snapshots)

/* The layers that a template, an agent or a project's addition to an agent was built into. */
typedef struct
{
  char *layer;       /* NULL if nothing is built. A template has only this. */
  char *previous;    /* The generation that a rollback returns to. */
  gint64 generation; /* The highest number so far. */
  VmctlSnapshots *snapshots;
  char *file; /* The project's .vmctl.yaml. */
} VmctlBuilt;
VMCTL_DECLARE_TYPE (VmctlBuilt, vmctl_built)

typedef enum
{
  VMCTL_IMAGE_INVALID, /* Its file can't be used, and the description says why. */
  VMCTL_IMAGE_UNBUILT,
  VMCTL_IMAGE_STALE,
  VMCTL_IMAGE_READY, /* A start would build nothing. */
} VmctlImageState;
extern const char *const vmctl_image_states[];

/* All unset where there is no layer. */
typedef struct
{
  char *built; /* When. */
  VmctlMaybe size;
  char *disk;
  char *layer;
} VmctlLayerInfo;
VMCTL_DECLARE_TYPE (VmctlLayerInfo, vmctl_layer_info)

/* An entry of vmctl_client_list_templates(). An invalid one ends at its state. */
typedef struct
{
  const char *name;
  const char *description;
  VmctlImageState state;
  const char *recipe; /* The path. */
  const char *suite;
  const char *image;
  const char *image_digest;
  GStrv packages;
  gboolean display;
  VmctlLayerInfo top;
} VmctlTemplateInfo;
VMCTL_DECLARE_TYPE (VmctlTemplateInfo, vmctl_template_info)

/* An entry of vmctl_client_list_agents(). An invalid one ends at its state. */
typedef struct
{
  const char *name;
  const char *description;
  VmctlImageState state;
  const char *definition; /* The path. */
  const char *template;
  const char *extends;
  GStrv command;
  gint64 generation;
  gboolean edited;
  VmctlLayerInfo top;
  VmctlLayerInfo *snapshot;
  gint64 warm;       /* How many warm VMs are ready. */
  gint64 warm_count; /* How many are wanted. */
} VmctlAgentInfo;
VMCTL_DECLARE_TYPE (VmctlAgentInfo, vmctl_agent_info)

/* What a layer was made from; see VmctlLayerFacts. */
typedef struct
{
  VmctlLayerKind kind;
  const char *name;
  gboolean edited;
  const char *recipe;
  const char *cloud_config;
  GPtrArray *digests;
} VmctlLayerOrigin;
VMCTL_DECLARE_TYPE (VmctlLayerOrigin, vmctl_layer_origin)

typedef struct
{
  const char *name;
  const char *version;
} VmctlInstalled;
VMCTL_DECLARE_TYPE (VmctlInstalled, vmctl_installed)

typedef struct
{
  GPtrArray *layers;    /* Of VmctlLayerOrigin, from the top down. */
  GPtrArray *installed; /* Of VmctlInstalled, or NULL if the packages can't be read. */
} VmctlContents;
VMCTL_DECLARE_TYPE (VmctlContents, vmctl_contents)

/* The result of vmctl_client_show_template(). */
typedef struct
{
  VmctlTemplateInfo info;
  VmctlContents contents;
} VmctlShownTemplate;
VMCTL_DECLARE_TYPE (VmctlShownTemplate, vmctl_shown_template)

/* The result of vmctl_client_show_agent(). */
typedef struct
{
  VmctlAgentInfo info;
  VmctlContents contents;
} VmctlShownAgent;
VMCTL_DECLARE_TYPE (VmctlShownAgent, vmctl_shown_agent)
