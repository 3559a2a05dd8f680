/* A session's record, and the other values that are stored with it: its request and its seal. */
#pragma once

#include "model/spec.h"

/* The member that tells a record that has lost its check from one of 0.1.0, even if it is null. */
#define VMCTL_SHARE_CHECK_KEY "plan_check"

/* What is known when a session starts. This is also the log's "start" entry. */
typedef struct
{
  const char *id;
  VmctlRecorded settings;
  gboolean warm;
  gboolean edit;
  const char *parent;      /* The id of the session that this one resumes. */
  const char *clean_layer; /* For a resume, the agent's snapshot below @layer. */
  const char *layer;       /* The snapshot that the guest started from. */
  gint64 generation;
  const char *accelerator;
  gboolean display;
  gboolean scope;
  const char *started;
  /* Release 0.1.0 recorded none of these three. */
  const char *repository;    /* The project's, if it is shared as a folder of its own. */
  const char *share_check;   /* The check of the stored share, if there is one. */
  const char *request_check; /* The check of the stored request, if there is one. */
} VmctlSessionStart;
VMCTL_DECLARE_TYPE (VmctlSessionStart, vmctl_session_start)

typedef enum
{
  VMCTL_END_NONE,
  VMCTL_END_EXIT,
  VMCTL_END_STOP,
  VMCTL_END_TIMEOUT,
  VMCTL_END_DISK_LIMIT,
  VMCTL_END_DISK_FULL,
  VMCTL_END_FAILURE, /* The start failed. */
  VMCTL_END_CRASH,
} VmctlEndReason;
extern const char *const vmctl_end_reasons[];

/* How a session ended; all unset until it has. This is also the log's "end" entry. */
typedef struct
{
  VmctlEndReason reason;
  VmctlMaybe exit_code;
  VmctlMaybe disk_clean;
} VmctlSessionEnd;
VMCTL_DECLARE_TYPE (VmctlSessionEnd, vmctl_session_end)

/* A port of the guest's that is published on the host. */
typedef struct
{
  guint16 host;
  guint16 guest;
} VmctlPort;
VMCTL_DECLARE_TYPE (VmctlPort, vmctl_port)

/* A destination that the guest was denied. Any of the texts may be NULL. */
typedef struct
{
  const char *host;
  const char *rule;
  const char *reason;
  const char *fix;
  guint16 port;
} VmctlDenial;
VMCTL_DECLARE_TYPE (VmctlDenial, vmctl_denial)

/* The paths of a session's files, for other tools. */
typedef struct
{
  char *disk;
  char *clean_disk; /* NULL if the session's layer is unknown. */
  char *log;
  char *display; /* NULL unless the session is running with a display. */
} VmctlSessionFiles;
VMCTL_DECLARE_TYPE (VmctlSessionFiles, vmctl_session_files)

typedef enum
{
  VMCTL_SESSION_AS_STORED, /* The record as its supervisor keeps and saves it. */
  VMCTL_SESSION_RUNNING,
  VMCTL_SESSION_ENDED,
  VMCTL_SESSION_CRASHED,
  VMCTL_SESSION_DAMAGED,
} VmctlSessionState;
extern const char *const vmctl_session_states[];

/* What is kept about a session, and what loading or describing the session adds to that. */
typedef struct
{
  VmctlSessionStart start;
  GPtrArray *ports;  /* Of VmctlPort. */
  GPtrArray *denied; /* Of VmctlDenial. */
  GStrv warnings;
  GStrv hidden;  /* Hidden paths that the guest tried to use. */
  GStrv refused; /* Read-only paths that the guest tried to change. */
  GStrv drift;   /* The parts of the VM that changed while the session ran. */
  VmctlSessionEnd end;
  const char *ended;
  const char *digest; /* Of the log's last line, which is the seal. */
  char *check;        /* See store/checked.h. NULL in a record of 0.1.0, and in a stand-in. */

  /* The rest is never stored. Loading a record sets its state, and with that these exist. */
  VmctlSessionState state;
  char *dir; /* The session's folder. */
  gboolean pinned;
  gboolean stand_in;        /* The stored record is damaged or missing; see history/stand-in.h. */
  char *damaged;            /* In a stand-in or a description, what is wrong with the session. */
  gboolean newer;           /* In a stand-in: a newer vmctl wrote the record. */
  gboolean exported;        /* The record is from an export, so its paths are another host's. */
  gint64 size;              /* Only in a description. */
  VmctlSessionFiles *files; /* Only in a description. */
} VmctlRecord;
VMCTL_DECLARE_TYPE (VmctlRecord, vmctl_record)

/* A record as the public API gives it: with no field that is marked UNSHOWN, and with null for each
 * that is unknown. Reading one back leaves all of those unset. */
JsonObject *vmctl_record_to_public (const VmctlRecord *record);
VmctlRecord *vmctl_record_from_public (JsonObject *object, GError **error);
/* Removes the fields that are marked UNSEALED from a record's JSON. All else is sealed. */
void vmctl_record_remove_unsealed (JsonObject *object);

/* Enough of a secret to find it in a text; see redact/fingerprint.h. */
typedef struct
{
  const char *salt;
  gint64 length;
  gint64 hint;
  const char *digest;
} VmctlFingerprint;
VMCTL_DECLARE_TYPE (VmctlFingerprint, vmctl_fingerprint)

/* What a session was asked to run, for a resume to repeat. It may hold passwords. */
typedef struct
{
  const char *agent;
  GStrv command;
  GStrv options;           /* Names and values, in turn. */
  GPtrArray *fingerprints; /* Of VmctlFingerprint: the session's secrets. */
  char *salt;              /* Saving sets the salt and the check. */
  char *check;
} VmctlStoredRequest;
VMCTL_DECLARE_TYPE (VmctlStoredRequest, vmctl_stored_request)

/* The log's "image" entry: the ids of a session's layers from the top, and their disks' digests. */
typedef struct
{
  GStrv layers;
  GStrv digests;
} VmctlImageDigests;
VMCTL_DECLARE_TYPE (VmctlImageDigests, vmctl_image_digests)

/* The log's last entry: the digests of a session's files, or NULL for each that it doesn't have. */
typedef struct
{
  char *disk;
  char *project; /* Of the journal. */
  char *recording;
  /* A seal of 0.1.0 has none of the rest. Every later seal has the record's digest. */
  char *record;
  char *share;
  char *spare_share;
  char *request;
} VmctlSeal;
VMCTL_DECLARE_TYPE (VmctlSeal, vmctl_seal)
