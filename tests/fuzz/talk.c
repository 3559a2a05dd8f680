/* Bytes as a request to a model and as its reply, in each framing and compression. The first byte
 * chooses those, and a form feed ends the request. No event may hold the key, or be one that the
 * supervisor would refuse for its size or its text. */
#include "fuzz.h"

#include "net/injector/talk/tap.h"

#include <string.h>

#define KEY "real-key-real-key"

static void
check (const VmctlEvent *event, gpointer unused)
{
  const char *text = event->text != NULL ? event->text : "";

  g_assert (strstr (text, KEY) == NULL && g_utf8_validate (text, -1, NULL)
            && strlen (text) < 20000);
}

static void
feed (Tap *tap, void (*take) (Tap *, const void *, gsize), const uint8_t *data, gsize size,
      gsize block)
{
  for (gsize at = 0; at < size; at += block)
    take (tap, data + at, MIN (block, size - at));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const codings[] = { NULL, NULL, NULL, NULL, "gzip", "deflate", "br", "zstd" };

  if (size == 0)
    return 0;

  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);
  const char *coding = codings[*data % G_N_ELEMENTS (codings)];
  gboolean is_websocket = *data % G_N_ELEMENTS (codings) == 3;
  gsize block = *data & 8 ? 3 : size;
  const uint8_t *mark = memchr (data + 1, '\f', size - 1);
  const uint8_t *reply = mark != NULL ? mark + 1 : data + 1;

  g_ptr_array_add (secrets, vmctl_secret_copy (&(VmctlSecret){ "KEY", KEY, "[stand-in]" }));

  Talk *talk = talk_new (secrets, check, NULL);
  Tap *tap = tap_new (talk, &(TapTarget){ "api.test", "/v1/responses", coding, is_websocket });

  feed (tap, tap_take_request, data + 1, mark != NULL ? (gsize) (mark - data - 1) : size - 1,
        block);
  tap_end_request (tap);
  tap_begin_reply (tap, is_websocket ? 101 : 200, coding);
  feed (tap, tap_take_reply, reply, (gsize) (data + size - reply), block);
  tap_close (tap);
  talk_free (talk);
  return 0;
}
