/* A stream from the guest, after a byte that chooses its pieces. Without a proxy, what passes must
 * be the stream's own beginning. */
#include "fuzz.h"

#include "net/gateway/inspector.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (size < 2)
    return 0;

  gboolean by_proxy = data[0] & 1;
  gsize piece = data[0] / 2u + 1;
  g_autoptr (Inspector) inspector = inspector_new ("a.test", by_proxy ? "P: x\r\n" : NULL);
  g_autoptr (GByteArray) out = g_byte_array_new ();

  for (gsize at = 1;
       at < size && inspector_feed (inspector, data + at, MIN (piece, size - at), out, NULL);
       at += piece)
    ;
  g_assert (by_proxy || out->len == 0
            || (out->len < size && memcmp (out->data, data + 1, out->len) == 0));
  return 0;
}
