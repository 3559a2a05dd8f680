/* What vmctl-disk and its caller agree on.
 *
 * usage: vmctl-disk ext4|guestfs CLEAN-DISK compare|patch|PATH
 *
 * It prints one VmctlReaderReport a line. Given a PATH, it reports no changes, and copies that path
 * to /stage/item. */
#pragma once

#include "model/reply.h"

/* Paths inside the jail. The layers lie beside the session as they do in the store. */
#define READER_DISK "/data/sessions/it/disk.qcow2"
#define READER_LAYERS "/data/layers"
#define READER_PROBE "/vmctl-disk-probe"
#define READER_STAGE "/stage"
#define READER_SETUP "/setup.json" /* A VmctlReaderSetup. */

#define READER_ORDINARY_USER "1000" /* Owns the share. */

#define READER_MAX_LINE (16u << 20)
#define READER_MAX_PACKAGES 20000
#define READER_MAX_WORDS 64 /* In one of a change's lists. */
#define READER_MAX_NAME 200 /* Of a package or a version. */

/* Some images still keep programs and libraries in these. Debian's records and the rules have them
 * below /usr. */
static inline gboolean
path_is_outside_usr (const char *path)
{
  return g_str_has_prefix (path, "/bin/") || g_str_has_prefix (path, "/sbin/")
         || g_str_has_prefix (path, "/lib/") || g_str_has_prefix (path, "/lib32/")
         || g_str_has_prefix (path, "/lib64/");
}
