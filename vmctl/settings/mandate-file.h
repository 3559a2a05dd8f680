/* Reads the computer's policy; see model/mandate.h. This checks the file's shape. Its rules,
 * settings and risk rules are checked by the parts that know them, which session/required.h calls.
 */
#pragma once

#include "model/mandate.h"
#include "store/store.h"

/* The names of the files in share/risks/ that have rules. */
#define VMCTL_RISK_KINDS "project", "disk", "behaviour"
#define VMCTL_N_RISK_KINDS G_N_ELEMENTS (((const char *[]){ VMCTL_RISK_KINDS }))

typedef struct
{
  char *text;            /* A rules file, with each line where it is in the mandate; or NULL. */
  GStrv names;           /* The entries that it defines, and the traits that they name. */
  gboolean has_fallback; /* A rule of it yields to other rules. */
} VmctlFixedRisks;

typedef struct
{
  char *digest; /* NULL if there is no file. All else is then empty. */

  /* Of VmctlMandateRule, with any preset as it was written. */
  GPtrArray *deny;
  GPtrArray *allow_only; /* NULL if the file has none. */
  GPtrArray *for_builds;
  char *allow_only_source;

  GPtrArray *required; /* Of VmctlRequirement: the required profile's, and then the file's. */
  /* That profile's `allow`, or NULL. It is where a session's rules begin, and no limit to them. */
  VmctlRequirement *profile_allow;
  char *profile_path;
  VmctlLogger log;
  VmctlFixedRisks risks[VMCTL_N_RISK_KINDS];
  gboolean ignores_own_risks;
} VmctlMandateFile;

VmctlMandateFile *vmctl_mandate_file_load (GError **error);
void vmctl_mandate_file_free (VmctlMandateFile *file);

/* The last requirement of the option @name, or NULL. */
const VmctlRequirement *vmctl_mandate_file_find (const VmctlMandateFile *file, const char *name);
/* The requirement that takes all of the user's entries out of the list @name, or NULL. */
const VmctlRequirement *vmctl_mandate_file_find_emptying (const VmctlMandateFile *file,
                                                          const char *name);
/* Like "share: review". The values of variables are left out. */
char *vmctl_requirement_describe (const VmctlRequirement *requirement);

/* Finds the presets, profiles and token formats that the mandate means: those in its own folder,
 * or else vmctl's, and never a user's. */
VmctlStore *vmctl_mandate_store_new (void);

/* Adds to an error in the mandate who can mend it. Always gives FALSE. */
gboolean vmctl_mandate_blame (GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMandateFile, vmctl_mandate_file_free)
