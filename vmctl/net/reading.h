/* The POSTs that only read, which a rule's READ covers beside GET and HEAD: git's fetch, a download
 * by Git LFS, and a GraphQL query. The path says which a request may be, and its body decides. */
#pragma once

#include <glib.h>

/* A body is gathered up to this size. Only git's may be longer. */
#define VMCTL_MAX_READING_BODY (256u << 10)

/* Whether a POST to the normal form @path may be one that only reads. */
gboolean vmctl_reading_is_possible (const char *path);

/* NULL unless the POST only reads. Otherwise gives the Content-Type that it must be sent with,
 * since the same bytes could mean something else as a form. @body is all of the body, or if that is
 * longer than the limit, its start. */
const char *vmctl_reading_confirm (const char *path, GBytes *body, gboolean is_gzip);
