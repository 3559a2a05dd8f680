/* A message from a jail, and a guest's text in it, which must come back as it was. */
#include "fuzz.h"

#include "base/json.h"
#include "base/text.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (JsonObject) parsed = vmctl_json_parse ((const char *) data, size, NULL);
  g_autofree char *escaped = vmctl_text_escape_bytes (text);
  g_autofree char *back = vmctl_text_unescape_bytes (escaped);
  g_autofree char *shown = vmctl_text_printable (text);

  g_strfreev (vmctl_json_dup_strv (parsed, "argv"));
  g_assert_cmpstr (back, ==, text);
  g_assert (g_utf8_validate (escaped, -1, NULL) && strchr (shown, '\033') == NULL);
  return 0;
}
