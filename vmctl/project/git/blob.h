/* Files as git's trees and index have them, and whether a working file is such a one. */
#pragma once

#include <glib.h>

/* A larger file is never compared with a blob, nor is a larger object read. */
#define VMCTL_GIT_MAX_BLOB (256 << 20)

#define VMCTL_GIT_SUBMODULE 0160000

/* An object's name. Unused bytes are 0, so that two can be compared as memory. */
typedef struct
{
  guint8 size; /* 20 for SHA-1, 32 for SHA-256, or 0 for no object. */
  guint8 bytes[32];
} VmctlGitId;

typedef struct
{
  char text[65];
} VmctlGitHex;

typedef struct
{
  guint32 mode; /* 0 for no file. */
  VmctlGitId id;
} VmctlGitFile;

VmctlGitId vmctl_git_id_new (const void *bytes, gsize size);

/* Reads the digits that @text begins with. Anything but a whole id gives no object. */
VmctlGitId vmctl_git_id_parse (const char *text);
VmctlGitHex vmctl_git_id_print (const VmctlGitId *id);
gboolean vmctl_git_id_equal (const VmctlGitId *a, const VmctlGitId *b);
gboolean vmctl_git_file_equal (const VmctlGitFile *a, const VmctlGitFile *b);

/* The id, of @size bytes, of an object of @type with @content. */
VmctlGitId vmctl_git_id_of (const char *type, GBytes *content, gsize size);

/* The mode that git records for a working file with @mode. */
guint32 vmctl_git_mode (guint32 mode);

/* The blobs that a checkout could have written as one working file: the file itself and, if each of
 * its lines ends in CRLF, the same with LF. */
typedef struct
{
  VmctlGitId exact;
  VmctlGitId converted;
} VmctlGitBlobs;

/* @content may be NULL, which matches no blob. */
VmctlGitBlobs vmctl_git_blobs_of (guint32 mode, GBytes *content, gsize id_size);
gboolean vmctl_git_blobs_have (const VmctlGitBlobs *blobs, const VmctlGitId *id);
