/* Finds the traits of the changes that a walk reports, for share/risks/disk.yaml. Some traits
 * depend on files that come later in the walk, so the changes wait until its end. */
#pragma once

#include "evidence/content.h"
#include "evidence/reader/reader.h"
#include "ipc/trust.h"

/* One entry of a walk has two sides: the file on the clean disk, and on the session's. */
typedef struct
{
  gboolean exists;
  guint32 mode;
  gint64 uid;
  gint64 gid;
  gint64 size;
  gint64 mtime;           /* In microseconds, as all times are here. */
  const char *target;     /* Empty unless the file is a link. */
  const char *attributes; /* Lines of NAME=HEX. */
  GString *head;          /* As much of the content as the walk sent, or NULL. */
  GString *content;       /* The head, if that is the whole content; else NULL. */
} Side;

typedef struct
{
  const char *path;
  Side before;
  Side after;
  gint64 ctime; /* For a file that is gone, its folder's. */
  gboolean content_differs;
  gboolean is_rewritten; /* The old content is no longer the beginning. */
  const char *digest;    /* In hexadecimal, of the type that judge_wants_digest() gave; or NULL. */
  gboolean has_source;   /* These two are for a file in a __pycache__. */
  const GString *source; /* NULL if it was not read. */
} Entry;

/* What a package manager's records say about a change. Root can forge them all. */
typedef enum
{
  ORIGIN_UNKNOWN,
  ORIGIN_VMCTL,
  ORIGIN_PACKAGE, /* A system package that was installed, changed or removed lists the file. */
  ORIGIN_SCRIPT,  /* The change was made while dpkg ran. */
  ORIGIN_LIBRARY, /* As for a package, with pip or npm. */
  ORIGIN_ALTERED, /* The file is a package's, and the package does not account for the change. */
  ORIGIN_STRAY,   /* The file lies among a package manager's, and is not in its records. */
} Origin;

typedef struct Bundle Bundle;

/* A change that waits to be sent. */
typedef struct
{
  VmctlChange *change;
  GStrvBuilder *traits;
  Origin origin;
  gint64 mtime;
  gint64 ctime;
  char *digest;
  Bundle *bundle; /* The new folder that holds the file, or NULL. */
  gboolean is_program;
  gboolean is_privileged;
  gboolean is_unreadable;
} Item;

static inline void
free_string (gpointer string)
{
  g_string_free (string, TRUE);
}

/* The last name of an absolute @path. */
static inline const char *
name_of (const char *path)
{
  return strrchr (path, '/') + 1;
}

static inline gboolean
is_executable (const Side *side)
{
  return S_ISREG (side->mode) && (side->mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

static inline gboolean
is_whiteout (const Side *side)
{
  return S_ISCHR (side->mode) && side->size == 0;
}

static inline gboolean
has_same_content (const Entry *entry)
{
  return S_ISREG (entry->before.mode) && S_ISREG (entry->after.mode) && !entry->content_differs;
}

static inline GHashTable *
new_table (GDestroyNotify free_value)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_value);
}

/* system.c: the VM, or one of its containers. */
typedef struct
{
  enum
  {
    SYSTEM_VM,
    SYSTEM_CONTAINER, /* The one where commands ran. */
    SYSTEM_SIDECAR,
  } kind;
  const char *prefix;
  char *home;            /* Of the user, in a SYSTEM_CONTAINER; else NULL. */
  GPtrArray *writes;     /* The VmctlOwnWrites that may have gone there. */
  GHashTable *layers;    /* In the VM, the set of the folders that have its containers' layers. */
  gboolean is_in_volume; /* The walk is. */
} System;

/* Where vmctl-guest finds a container's certificates. */
#define CONTAINER_BUNDLES                                                                          \
  VMCTL_CA_BUNDLE, "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",                            \
      "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"

/* @prefix is a container's, or NULL for the VM. @accounts is its /etc/passwd, or NULL. */
System *system_new (const VmctlReaderSetup *setup, const char *prefix, const GString *accounts);
void system_free (System *system);
/* The rest of a @path in the VM's home, from the slash on; or NULL. */
const char *system_find_in_guest_home (const char *path);
void system_add_traits (const System *system, const Entry *entry, GStrvBuilder *found);

/* judge.c */
typedef struct Judge Judge;

/* Judges the files of one system. It borrows what it is given, and @mask may be NULL. */
Judge *judge_new (const System *system, VmctlContentTests *tests, VmctlMask *mask,
                  DescribeFunc send);
void judge_free (Judge *judge);
gboolean judge_wants_digest (Judge *judge, const char *path, GChecksumType *type);
/* Notes a file that is the same on both disks. Only its later side is set. */
void judge_take_context (Judge *judge, const Entry *entry);
/* Takes @change, which describes @entry. */
void judge_take (Judge *judge, const Entry *entry, VmctlChange *change);
void judge_finish (Judge *judge);

/* traits.c: what an entry alone shows. */

/* Adds @word if it @holds, and gives @holds. */
gboolean add_if (GStrvBuilder *words, const char *word, gboolean holds);
void traits_add (GStrvBuilder *found, const Entry *entry);
gboolean is_privileged (const Side *side);
gboolean is_service_id (gint64 id);
gboolean has_same_access (const Entry *entry);
gboolean holds_credential (VmctlMask *mask, const GString *head);
/* How much of the new content, which must be whole, comes before @writes, which are VmctlOwnWrites.
 * -1 if it does not end with them. *@is_whole says that one of them replaced the file. */
gssize traits_strip_setup (const GPtrArray *writes, const Entry *entry, gboolean *is_whole);
/* Whether @writes account for all that happened to the entry. */
gboolean traits_is_setup (const GPtrArray *writes, const Entry *entry);
/* A settings file without the tables that vmctl brought in, or NULL for any other file. */
GBytes *own_settings_strip (const GPtrArray *writes, const Entry *entry);

/* bytecode.c */

/* Whether the entry is a compiled Python module that Python did not make from its source. */
gboolean bytecode_is_foreign (const Entry *entry);

/* packages.c: the list of what was installed, changed and removed. */
typedef struct Packages Packages;

Packages *packages_new (void);
void packages_free (Packages *packages);
void packages_set_version (Packages *packages, const char *manager, const char *name,
                           gboolean is_new, const char *version);
/* NULL unless the package's version has changed. */
const VmctlPackage *packages_find_changed (Packages *packages, const char *manager,
                                           const char *name);
gboolean packages_have_changed (Packages *packages, const char *manager);
void packages_send (Packages *packages, const char *prefix, DescribeFunc send);

/* dpkg-runs.c: when dpkg ran, and what apt was asked for. */
typedef struct Runs Runs;

#define DPKG_LOG "/var/log/dpkg.log"
#define APT_LOG "/var/log/apt/history.log"

Runs *runs_new (void);
void runs_free (Runs *runs);
void runs_note (Runs *runs, const Entry *entry);
gboolean runs_are_known (Runs *runs);
/* A package of the run in which @time lies, or NULL. */
const char *runs_find (Runs *runs, gint64 time);
/* The same for the status, which dpkg puts in place just after the last line of its log. */
const char *runs_find_last (Runs *runs, gint64 time);
/* As "the packages nginx and redis". */
char *runs_name_cause (Runs *runs, const char *package);
/* Whether apt took the package from one of its sources. */
gboolean runs_have_fetched (Runs *runs, const char *package);

/* dpkg.c: which Debian package a file belongs to. */
typedef struct Dpkg Dpkg;

#define DPKG_FILES                                                                                 \
  WALK_FIRST "/status", WALK_FIRST "/info/*.list", WALK_FIRST "/info/*.md5sums", DPKG_LOG, APT_LOG

Dpkg *dpkg_new (Packages *packages);
void dpkg_free (Dpkg *dpkg);
void dpkg_note (Dpkg *dpkg, const Entry *entry);
gboolean dpkg_lists (Dpkg *dpkg, const char *path);
/* Whether a package that changed lists @path, and has a digest for it. */
gboolean dpkg_has_digest (Dpkg *dpkg, const char *path);
/* Sets the item's origin, package and cause, where dpkg's records tell them. */
void dpkg_explain (Dpkg *dpkg, Item *item);
/* The same for a link that nothing else explains. @target is the change that it leads to. */
void dpkg_explain_link (Dpkg *dpkg, Item *item, const Item *target);

/* Whether no system package has a say in @path. */
gboolean is_beyond_packages (const char *path);

/* apk.c: the same for Alpine. Its digests are SHA-1. */
typedef struct Apk Apk;

#define APK_FILES WALK_APK "/installed", "/usr" WALK_APK "/installed"

Apk *apk_new (Packages *packages);
void apk_free (Apk *apk);
void apk_note (Apk *apk, const Entry *entry);
gboolean apk_lists (Apk *apk, const char *path);
gboolean apk_has_digest (Apk *apk, const char *path);
void apk_explain (Apk *apk, Item *item);

/* libraries.c: the same for pip and npm. */
typedef struct Libraries Libraries;

#define LIBRARY_FILES "*.dist-info/RECORD", "*/node_modules/*/package.json"

Libraries *libraries_new (Packages *packages);
void libraries_free (Libraries *libraries);
void libraries_note (Libraries *libraries, const Entry *entry, gboolean is_same);
gboolean libraries_may_have_digest (const char *path);
void libraries_explain (Libraries *libraries, Item *item);

/* accounts.c */
typedef struct Accounts Accounts;

#define ACCOUNT_FILES "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"

Accounts *accounts_new (void);
void accounts_free (Accounts *accounts);
void accounts_note (Accounts *accounts, const Entry *entry);
/* Whether the item is an account file that gained only what a service needs. */
gboolean accounts_are_services (Accounts *accounts, const Item *item);

/* authorities.c */
typedef struct Authorities Authorities;

#define AUTHORITY_FILES "/etc/ssl/certs/ca-certificates.crt", WALK_LOCAL_AUTHORITIES "*.crt"

Authorities *authorities_new (void);
void authorities_free (Authorities *authorities);
void authorities_note (Authorities *authorities, const GPtrArray *writes, const Entry *entry,
                       gboolean is_same);
/* Whether the change at @path trusts only certificates that the clean disk had. @target is where a
 * link leads in the end. */
gboolean authorities_are_old (Authorities *authorities, const char *path, const char *target);

/* bundles.c: new folders that came as a whole, such as a toolchain or a repository. */
typedef struct Bundles Bundles;

Bundles *bundles_new (void);
void bundles_free (Bundles *bundles);
/* Sets the item's bundle. Items must come in the order of the walk. */
void bundles_note (Bundles *bundles, Item *item, gboolean is_packaged);
/* Whether the item lies deep in a bundle that is large already. */
gboolean bundles_is_bulk (const Item *item);
/* Call this for every item once origins are known, and then the next. */
void bundles_count (Bundles *bundles, Item *item);
void bundles_explain (Item *item);
