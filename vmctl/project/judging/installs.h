/* Tells what a package manager installed from what else was written among its files. The managers'
 * records are the guest's too, so this finds an edit, and not a forgery of those records. */
#pragma once

#include "project/journal/worker.h"

typedef enum
{
  VMCTL_STANDING_INSTALLED, /* It is as its manager wrote it. */
  VMCTL_STANDING_GENERATED, /* A tool writes such a file, but no record says what it should hold. */
  VMCTL_STANDING_EDITED,    /* It was changed outside its manager. */
  VMCTL_STANDING_UNLISTED,  /* No record has it. */
  VMCTL_STANDING_BULK, /* It is one of very many unlisted ones, of which a few stand for all. */
} VmctlStanding;

/* A folder that a manager fills. */
typedef struct
{
  char *path;
  const char *manager;
  gboolean is_loaded;
  GHashTable *listed; /* What its records list, from strings to strings. */
  GArray *ends;       /* The times at which the guest's installs ended, as gint64s in order. */
  const VmctlEntry *record; /* The one that was written last. */
  gboolean is_exact;        /* @listed has paths, and not only names. */
  guint unlisted;
  guint shown;
} VmctlInstallRoot;

/* A changed file among installed dependencies. */
typedef struct
{
  const VmctlDelta *delta;
  const char *path; /* From the project's top. */
  VmctlInstallRoot *root;
  char *package; /* Or NULL. */
  VmctlStanding standing;
  gboolean is_interpreter; /* It is the link to the Python that made its environment. */
  gboolean is_searched;    /* Its content is to be judged. */
  gboolean is_skipped;     /* It is code, and the budget had no room for it. */
} VmctlInstalled;

typedef struct VmctlInstalls VmctlInstalls;

/* @worker is that of the shared files. */
VmctlInstalls *vmctl_installs_new (VmctlWorker *worker);
void vmctl_installs_free (VmctlInstalls *installs);

/* Examines the VmctlDeltas, of the shared files or of the held ones. They must outlive @installs.
 */
void vmctl_installs_add (VmctlInstalls *installs, const GArray *deltas);

/* NULL unless @path was changed, and lies among installed dependencies. */
const VmctlInstalled *vmctl_installs_find (const VmctlInstalls *installs, const char *path);

/* The rest is for the files that each know a kind of manager. */

struct VmctlInstalls
{
  VmctlWorker *worker;
  GHashTable *roots;
  GHashTable *files;
  GHashTable *exists; /* Remembers vmctl_around_has(). */
  GHashTable *texts;  /* What the examiners have worked out once, from strings to strings. */
};

/* Each fills in @file and gives TRUE if that lies in a folder of its kind. */
gboolean vmctl_installs_examine_node (VmctlInstalls *installs, VmctlInstalled *file);
gboolean vmctl_installs_examine_python (VmctlInstalls *installs, VmctlInstalled *file);
gboolean vmctl_installs_examine_vendor (VmctlInstalls *installs, VmctlInstalled *file);

/* The root at the first @length bytes of @path. */
VmctlInstallRoot *vmctl_installs_get_root (VmctlInstalls *installs, const char *path, gsize length,
                                           const char *manager);

/* These take the first @length bytes of @path, and then @name. */
gboolean vmctl_installs_has (VmctlInstalls *installs, const char *path, gsize length,
                             const char *name);
const VmctlEntry *vmctl_installs_find_written (VmctlInstalls *installs, const char *path,
                                               gsize length, const char *name);

/* The entries whose paths begin with @prefix, from the project's top. Free only the array. */
GPtrArray *vmctl_installs_list_entries (VmctlInstalls *installs, const char *prefix);

/* If the guest wrote the record at @path, notes that as the end of an install, and adds each word
 * in it to what @root lists. */
void vmctl_installs_add_record (VmctlInstalls *installs, VmctlInstallRoot *root, const char *path);

/* Where the first folder called @name in @path ends, or 0. */
gsize vmctl_installs_find_folder (const char *path, const char *name);

/* When the guest last changed what is at @entry, in microseconds; 0 for NULL or for a removal. */
gint64 vmctl_installs_time (const VmctlEntry *entry);

/* Whether what the guest left at @file has the SHA-256 digest @wanted, in hex or in base64url. */
gboolean vmctl_installs_has_digest (VmctlInstalls *installs, const VmctlInstalled *file,
                                    const char *wanted);

/* The standing of a file that no install accounts for. */
VmctlStanding vmctl_installs_stray (const VmctlInstalled *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlInstalls, vmctl_installs_free)
