/* A guest's header, echoed by the server. The key must never come back, unless the guest had it. */
#include "fuzz.h"

#include "net/injector/swap.h"

#include <string.h>

#define KEY "real-key-real-key"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static Secret secret = { (char *) "KEY", (char *) KEY, (char *) "vmctl-stand-in" };
  const GPtrArray secrets = { (gpointer[]){ &secret }, 1 };
  g_autoptr (Swap) swap = swap_new (&secrets, "POST");
  g_autofree char *value = g_strndup ((const char *) data, size);
  g_autofree char *sent = swap_header (swap, "Authorization", value);
  g_autofree char *echo = swap_scrub_text (swap, sent);

  swap_check_query (swap, value);
  g_assert (strstr (echo, KEY) == NULL || strstr (value, KEY) != NULL);
  g_bytes_unref (swap_scrub (swap, data, size, SWAP_HOLD_KEY));
  return 0;
}
