/* A file that a guest offers for keeping. One that is taken must lie where the definition says. */
#include "fuzz.h"

#include "base/program.h"
#include "ipc/kept-wire.h"
#include "keep/pattern.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  VmctlBytes content;
  const char *path = vmctl_kept_split (
      &(VmctlFrame){ VMCTL_FRAME_DATA, 0, { (const char *) data, size } }, &content);

  if (path == NULL
      || !vmctl_kept_is_transcript (VMCTL_ARGV ("~/a", "~/a/**/*.b"), VMCTL_ARGV ("c*"), path))
    return 0;

  g_autofree char *place = g_canonicalize_filename (path, "/home");

  g_assert (g_str_equal (place, "/home/a") || g_str_has_prefix (place, "/home/a/"));
  g_assert (strstr (place, "/c") == NULL);
  return 0;
}
