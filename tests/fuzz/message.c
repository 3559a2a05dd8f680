/* A message from a jail, and a guest's text in it, which must come back as it was. */
#include "fuzz.h"

#include "base/text.h"
#include "model/event.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (VmctlJailReport) report =
      vmctl_value_parse (&vmctl_jail_report_type, (const char *) data, size, NULL);
  g_autofree char *escaped = vmctl_text_escape_bytes (text);
  g_autofree char *back = vmctl_text_unescape_bytes (escaped);
  g_autofree char *shown = vmctl_text_printable (text);

  if (report != NULL)
    g_free (vmctl_value_print (&vmctl_jail_report_type, report));
  g_assert_cmpstr (back, ==, text);
  g_assert (g_utf8_validate (escaped, -1, NULL) && strchr (shown, '\033') == NULL);
  return 0;
}
