/* Finds the traits that the rules files define by content. A file has such a trait if it passes
 * each of the tests that the trait has:
 *
 *   adds: [REGEX...]       one matches within the lines that the change added
 *   adds-only: [REGEX...]  no line went, and one matches the whole of each added line that has text
 *   holds: [REGEX...]      one matches within the file as it is now
 *
 * The expressions are PCRE's, on bytes, and ^ and $ match at each line. The content is a guest's,
 * so only a jail calls this. */
#pragma once

#include "model/finding.h"

typedef struct VmctlContentTests VmctlContentTests;

/* @traits has VmctlContentTraits, and must outlive the result. */
VmctlContentTests *vmctl_content_tests_new (const GPtrArray *traits, GError **error);
void vmctl_content_tests_free (VmctlContentTests *tests);

/* Adds to @found the name of each trait of a change from @before, which is NULL for a new file, to
 * @after. */
void vmctl_content_add_traits (const VmctlContentTests *tests, GBytes *before, GBytes *after,
                               GStrvBuilder *found);
/* The same if only a part of the change is known. No trait with "adds-only" is found then. */
void vmctl_content_add_partial_traits (const VmctlContentTests *tests, GBytes *before,
                                       GBytes *after, GStrvBuilder *found);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlContentTests, vmctl_content_tests_free)
