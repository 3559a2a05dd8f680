/* Tells whether a file that git names by its content has that content. */
#pragma once

#include <glib.h>

/* @id is in hexadecimal, and its length tells SHA-1 from SHA-256. */

/* For a loose object, which is read from @fd. */
gboolean vmctl_git_object_has_id (int fd, const char *id);

/* For a file that ends in its checksum, such as the shared part of an index. */
gboolean vmctl_git_file_has_id (GBytes *bytes, const char *id);
