/* A guest's output, recorded and replayed, and its text in a report. */
#include "fuzz.h"

#include "base/fd.h"
#include "evidence/cast.h"
#include "evidence/html.h"
#include "evidence/replay.h"

#include <assert.h>
#include <sys/mman.h>

static gboolean
check_harmless (double seconds, const char *text, gpointer data)
{
  assert (g_utf8_validate (text, -1, NULL) && strstr (text, "\033]") == NULL
          && strstr (text, "\033P") == NULL && strchr (text, '\a') == NULL);
  return TRUE;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  vmctl_autofd int file = memfd_create ("cast", 0);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", file);
  g_autoptr (VmctlCast) cast = vmctl_cast_new (path, 24, 80, size % 2 == 0, G_MAXSIZE, NULL);
  g_autoptr (GString) text = g_string_new_len ((const char *) data, (gssize) size);
  g_autoptr (GString) page = g_string_new (NULL);

  vmctl_cast_output (cast, text->str, size / 2);
  vmctl_cast_output (cast, text->str + size / 2, size - size / 2);
  vmctl_replay (path, check_harmless, NULL, NULL);
  vmctl_html (page, "%s", g_string_truncate (text, 1000)->str);
  assert (strpbrk (page->str, "<>\"'") == NULL);
  vmctl_html_patch (page, text->str, &(gsize){ 1000 });
  return 0;
}
