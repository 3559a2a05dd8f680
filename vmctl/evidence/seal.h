/* Seals a session's evidence with digests in the last line of its log, and checks them later. */
#pragma once

#include "evidence/log.h"
#include "store/layer.h"

/* For the log's "image" entry: {"layers": [ID...], "digests": [HEX...]}, from @layer down. */
JsonObject *vmctl_seal_describe_image (VmctlLayer *layer, GError **error);

/* The digests of the "disk" and the "recording" in a session's @dir, and the given one of its
 * "project". Null for each that there is none of. The seal also has the "record", the "plan", the
 * "spare_plan" and the "request", which the caller adds; one of 0.1.0 has none of those. */
JsonObject *vmctl_seal_measure (const char *dir, const char *project_digest);

typedef struct
{
  const char *log;
  JsonObject *record;
  JsonObject *measured; /* By vmctl_seal_measure(), now. */
  VmctlLayer *image;    /* NULL if it is missing. */
  const char *digest;   /* What the user noted at the session's end, or NULL. */
  gboolean is_export;   /* An export leaves out the request. */
  gboolean quick;       /* Leaves out the image, which takes a second. */
} VmctlSealed;

/* {"ok", "digest", "checks": [{"name", "ok", "detail"}], "uncovered": [TEXT]}. A check that doesn't
 * hold is no error. */
JsonObject *vmctl_seal_verify (const VmctlSealed *sealed, GError **error);
/* Adds a check to such a @result, with the detail @if_so or @if_not. */
void vmctl_seal_add_check (JsonObject *result, const char *name, gboolean ok, const char *if_so,
                           const char *if_not);
