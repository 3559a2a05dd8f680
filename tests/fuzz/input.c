/* The words of an input, as a model might give them. */
#include "fuzz.h"

#include "session/input.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_auto (GStrv) words = g_strsplit (text, "\n", -1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) commands = vmctl_input_to_commands ((const char *const *) words, &error);

  g_assert ((commands == NULL) != (error == NULL));
  return 0;
}
