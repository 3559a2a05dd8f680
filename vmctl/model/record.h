/* A session's record, and the other values that are stored with it: its request and its seal. */
#pragma once
/* clang-format off */

#include "model/denial.h"
#include "model/finding.h"
#include "model/refusal.h"
#include "model/spec.h"

/* The member that tells a record that has lost its check from one of 0.1.0, even if it is null. */
#define VMCTL_SHARE_CHECK_KEY "plan_check"

/* What is known when a session starts. This is also the log's "start" entry. */
VMCTL_STRUCT (VmctlSessionStart, vmctl_session_start,
  (const char *, id, TEXT, REQUIRED, UNMASKED)
  (VmctlRecorded, settings, INLINE (vmctl_recorded), REQUIRED)
  (gboolean, warm, BOOL, REQUIRED)
  (gboolean, edit, BOOL, REQUIRED, INNER)
  /* The id of the session that this one resumes. */
  (const char *, parent, BYTES, NULLABLE, UNMASKED)
  /* For a resume, the agent's snapshot below @layer. */
  (const char *, clean_layer, TEXT, OPTIONAL, INNER)
  (const char *, layer, TEXT, NULLABLE, INNER) /* The snapshot that the guest started from. */
  (gint64, generation, INT, REQUIRED)
  (const char *, accelerator, TEXT, NULLABLE, UNMASKED)
  (gboolean, display, BOOL, REQUIRED)
  (gboolean, scope, BOOL, REQUIRED)
  (const char *, started, TEXT, REQUIRED, UNMASKED)
  /* Who ran the session, where, and with which vmctl. Not in a record of 0.1.0. */
  (const char *, user, BYTES, OPTIONAL, UNMASKED)
  (const char *, machine, BYTES, OPTIONAL, UNMASKED)
  (const char *, version, TEXT, OPTIONAL, UNMASKED)
  (GStrv, loosened, STRV, OPTIONAL) /* A sentence for each protection that it started without. */
  /* These three are not in a record of 0.1.0. The repository is set if it is shared as a folder of
   * its own. Each check is that of a stored file, if the session has that file. */
  (const char *, repository, BYTES, NULLABLE, INNER)
  (const char *, share_check, TEXT, NULLABLE, INNER, .key = VMCTL_SHARE_CHECK_KEY)
  (const char *, request_check, TEXT, NULLABLE, INNER))

VMCTL_ENUM (VmctlEndReason, vmctl_end_reasons,
  (VMCTL_END_NONE, "")
  (VMCTL_END_EXIT, "exit")
  (VMCTL_END_STOP, "stop")
  (VMCTL_END_TIMEOUT, "timeout")
  (VMCTL_END_DISK_LIMIT, "disk-limit")
  (VMCTL_END_DISK_FULL, "disk-full")
  (VMCTL_END_FAILURE, "failure") /* The start failed. */
  (VMCTL_END_CRASH, "crash"))

/* How a session ended; all unset until it has. This is also the log's "end" entry. */
VMCTL_STRUCT (VmctlSessionEnd, vmctl_session_end,
  (VmctlEndReason, reason, ENUM (vmctl_end_reasons), OPTIONAL)
  (VmctlMaybe, exit_code, MAYBE_INT, OPTIONAL)
  (VmctlMaybe, disk_clean, MAYBE_BOOL, OPTIONAL))

/* A port of the guest's that is published on the host. */
VMCTL_STRUCT (VmctlPort, vmctl_port,
  (guint16, host, INT, REQUIRED)
  (guint16, guest, INT, REQUIRED))

/* The paths of a session's files, for other tools. */
VMCTL_STRUCT (VmctlSessionFiles, vmctl_session_files,
  (char *, disk, BYTES, REQUIRED)
  (char *, clean_disk, BYTES, OPTIONAL) /* NULL if the session's layer is unknown. */
  (char *, log, BYTES, REQUIRED)
  (char *, display, BYTES, OPTIONAL)) /* NULL unless the session is running with a display. */

VMCTL_ENUM (VmctlSessionState, vmctl_session_states,
  (VMCTL_SESSION_AS_STORED, "") /* The record as its supervisor keeps and saves it. */
  (VMCTL_SESSION_RUNNING, "running")
  (VMCTL_SESSION_ENDED, "ended")
  (VMCTL_SESSION_CRASHED, "crashed")
  (VMCTL_SESSION_DAMAGED, "damaged"))

/* What is kept about a session, and what loading or describing the session adds to that. */
VMCTL_STRUCT (VmctlRecord, vmctl_record,
  (VmctlSessionStart, start, INLINE (vmctl_session_start), REQUIRED)
  (GPtrArray *, ports, LIST (vmctl_port), REQUIRED)
  (GPtrArray *, denied, LIST (vmctl_denial), REQUIRED)
  (GPtrArray *, failures, LIST (vmctl_denial), OPTIONAL) /* What was allowed, and yet failed. */
  (GStrv, warnings, STRV, REQUIRED)
  (GStrv, hidden, STRV, OPTIONAL) /* Hidden paths that the guest tried to use. */
  (GStrv, refused, STRV, OPTIONAL) /* Paths that the rules did not let the guest change. */
  (GPtrArray *, refusals, LIST (vmctl_refused), OPTIONAL) /* These two and the rest, by reason. */
  (GStrv, taken_back, STRV, OPTIONAL) /* Paths at which the guest undid a held change. */
  /* The parts of the VM that changed while the session ran. */
  (GStrv, drift, STRV, OPTIONAL, INNER)
  (VmctlSessionEnd, end, INLINE (vmctl_session_end), REQUIRED)
  (const char *, ended, TEXT, OPTIONAL, UNMASKED)
  /* Of the log's last line. This and the check depend on the seal, so the seal can't hold them. The
   * digest is compared with the log instead, and the check with the rest of the file. */
  (const char *, digest, TEXT, OPTIONAL, UNMASKED | VMCTL_UNSEALED)
  /* See store/checked.h. NULL in a record of 0.1.0, and in a stand-in. */
  (char *, check, TEXT, OPTIONAL, INNER | VMCTL_UNSEALED)

  /* The rest is never stored. Loading a record sets its state, and with that these exist. */
  (VmctlSessionState, state, TAG (vmctl_session_states), OPTIONAL)
  (char *, dir, BYTES, OPTIONAL, IF_LOADED, INNER) /* The session's folder. */
  (gboolean, pinned, BOOL, REQUIRED, IF_LOADED)
  /* The stored record is damaged or missing; see history/stand-in.c. */
  (gboolean, stand_in, BOOL, OPTIONAL, IF_LOADED, INNER)
  /* In a stand-in or a description, what is wrong with the session. */
  (char *, damaged, BYTES, NULLABLE, IF_LOADED, UNMASKED)
  /* In a stand-in: a newer vmctl wrote the record. */
  (gboolean, newer, BOOL, OPTIONAL, IF_LOADED, INNER)
  /* The record is from an export, so its paths are another host's. */
  (gboolean, exported, BOOL, OPTIONAL, IF_LOADED, INNER)
  (gint64, size, INT, REQUIRED, IF_LOADED) /* Only in a description. */
  /* Only in a description: the session is over, and held changes wait or, after a crash, may. */
  (gboolean, waiting, BOOL, ADDED, IF_LOADED)
  /* Only in a description, once the findings have been worked out. */
  (VmctlSessionVerdict *, verdict, STRUCT (vmctl_verdict), OPTIONAL, IF_LOADED)
  /* Only in a description. */
  (VmctlSessionFiles *, files, STRUCT (vmctl_session_files), OPTIONAL, IF_LOADED, UNMASKED))

/* A record as the public API gives it: with no field that is marked UNSHOWN, and with null for each
 * that is unknown. Reading one back leaves all of those unset. */
JsonObject *vmctl_record_to_public (const VmctlRecord *record);
VmctlRecord *vmctl_record_from_public (JsonObject *object, GError **error);
/* Removes the fields that are marked UNSEALED from a record's JSON. All else is sealed. */
void vmctl_record_remove_unsealed (JsonObject *object);

/* How long the session lasted, and at least 1; 0 if that is not known. */
gint64 vmctl_record_seconds (const VmctlRecord *record);

/* Enough of a secret to find it in a text; see redact/fingerprint.h. */
VMCTL_STRUCT (VmctlFingerprint, vmctl_fingerprint,
  (const char *, salt, TEXT, REQUIRED)
  (gint64, length, INT, REQUIRED)
  (gint64, hint, INT, REQUIRED)
  (const char *, digest, TEXT, REQUIRED))

/* What a session was asked to run, for a resume to repeat. It may hold passwords. */
VMCTL_STRUCT (VmctlStoredRequest, vmctl_stored_request,
  (const char *, agent, BYTES, REQUIRED)
  (GStrv, command, STRV, REQUIRED)
  (GStrv, options, STRV, REQUIRED) /* Names and values, in turn. */
  (GPtrArray *, fingerprints, LIST (vmctl_fingerprint), ADDED) /* The session's secrets. */
  (char *, salt, TEXT, OPTIONAL) /* Saving sets the salt and the check. */
  (char *, check, TEXT, OPTIONAL))

/* The log's "image" entry: the ids of a session's layers from the top, and their disks' digests. */
VMCTL_STRUCT (VmctlImageDigests, vmctl_image_digests,
  (GStrv, layers, STRV, REQUIRED)
  (GStrv, digests, STRV, REQUIRED))

/* The log's last entry: the digests of a session's files, or NULL for each that it doesn't have. */
VMCTL_STRUCT (VmctlSeal, vmctl_seal,
  (char *, disk, TEXT, NULLABLE)
  (char *, project, TEXT, NULLABLE) /* Of the journal. */
  (char *, recording, TEXT, NULLABLE)
  /* A seal of 0.1.0 has none of the rest. Every later seal has the record's digest. */
  (char *, record, TEXT, NULLABLE)
  (char *, share, TEXT, NULLABLE, .key = "plan")
  (char *, spare_share, TEXT, NULLABLE, .key = "spare_plan")
  (char *, request, TEXT, NULLABLE))
