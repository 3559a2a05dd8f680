/* What comes of reading a session's evidence: the summary of its log, and vmctl-disk's reports. */
#pragma once

#include "model/change.h"
#include "model/event.h"
#include "model/mask.h"

/* The sum of a session's connections to one port of one host, with one verdict. */
typedef struct
{
  const char *host;
  guint16 port;
  VmctlDecision verdict;
  const char *reason; /* Why the first of them failed or was denied, or NULL. */
  guint64 count, bytes_sent, bytes_received;
} VmctlTraffic;
VMCTL_DECLARE_TYPE (VmctlTraffic, vmctl_traffic)

/* Something that vmctl itself wrote in the guest. A folder has only a path. */
typedef struct
{
  const char *path;
  const char *digest;
  VmctlMaybe size; /* Unset if the write is the whole file. */
  gboolean append;
} VmctlOwnWrite;
VMCTL_DECLARE_TYPE (VmctlOwnWrite, vmctl_own_write)

typedef struct
{
  GPtrArray *flags;    /* Of VmctlFlag, about the session as a whole. */
  GPtrArray *writes;   /* Of VmctlOwnWrite. */
  GPtrArray *hosts;    /* Of VmctlTraffic. */
  GPtrArray *timeline; /* Of VmctlEvent: the first of each type, without vmctl's bookkeeping. */
  gint64 omitted;      /* How many more entries the timeline has no room for. */
  gint64 programs;     /* How many programs the guest reported. */
  GStrv carried_in, carried_out; /* The paths of kept files. */
} VmctlActivity;
VMCTL_DECLARE_TYPE (VmctlActivity, vmctl_activity)

/* What vmctl-disk needs to judge changes. */
typedef struct
{
  GPtrArray *writes;   /* Of VmctlOwnWrite. */
  VmctlMaskSpec *mask; /* Finds credentials in files. May be NULL. */
} VmctlReaderSetup;
VMCTL_DECLARE_TYPE (VmctlReaderSetup, vmctl_reader_setup)

typedef enum
{
  VMCTL_READER_CHANGE,
  VMCTL_READER_PACKAGE,
  VMCTL_READER_DONE, /* A report of this kind or of a later one is the last. */
  VMCTL_READER_FAILED,
  VMCTL_READER_UNFIT, /* A failure that the other engine may get past. */
} VmctlReaderKind;

/* One line of vmctl-disk's output. */
typedef struct
{
  VmctlReaderKind kind;
  VmctlChange *change; /* With traits, and not yet flagged. */
  VmctlPackage *package;
  VmctlMaybe unowned_blocks;
  const char *problem;
} VmctlReaderReport;
VMCTL_DECLARE_TYPE (VmctlReaderReport, vmctl_reader_report)

/* An entry in the output of `qemu-img map`. */
typedef struct
{
  guint64 start, length;
  gboolean present;
} VmctlExtent;
VMCTL_DECLARE_TYPE (VmctlExtent, vmctl_extent)
