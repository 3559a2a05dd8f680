/* A guest's text in each part of a request, echoed by the server. The key must never come back,
 * unless the guest had it. */
#include "fuzz.h"

#include "net/injector/finder.h"
#include "net/injector/issued.h"
#include "net/injector/swap.h"
#include "net/oauth.h"

#include <string.h>

#define KEY "real-key-real-key"
#define STAND_IN "vmctl-stand-in"

static void
find_credentials (const char *text)
{
  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_credential_type);
  g_autoptr (Issued) issued = issued_new ();
  g_autoptr (Receipt) receipt = receipt_new (issued, "KEY", "/token", text);

  credentials_find_in_header (found, "Authorization", text);
  credentials_find_in_query (found, text);
  for (guint i = 0; i < found->len; i++)
    credential_is_stand_in (((VmctlCredential *) found->pdata[i])->text,
                            (const char *const[]){ STAND_IN, NULL });
  receipt_take_header (receipt, "Set-Cookie", text);
  receipt_take_header (receipt, "Location", text);
  receipt_take_body (receipt, text, strlen (text));
}

static void
take_tokens (const uint8_t *data, size_t size)
{
  gboolean is_form = FALSE;
  g_autoptr (JsonObject) fields = vmctl_oauth_parse ((const char *) data, size, &is_form);
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();

  vmctl_login_take_reply (login, fields, 0);
  g_free (vmctl_oauth_print (fields, is_form));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);

  g_ptr_array_add (
      secrets, vmctl_secret_copy (&(VmctlSecret){ "KEY", KEY, STAND_IN, VMCTL_SECRET_FOR_ALL }));

  g_autoptr (Swap) swap = swap_new (secrets, "POST");
  g_autofree char *value = g_strndup ((const char *) data, size);
  g_autofree char *sent = swap_header (swap, "Authorization", value);
  g_autofree char *echo = swap_scrub_text (swap, sent);

  g_assert (strstr (echo, KEY) == NULL || strstr (value, KEY) != NULL);
  g_bytes_unref (swap_scrub (swap, data, size, SWAP_HOLD_KEY));
  find_credentials (value);
  take_tokens (data, size);
  return 0;
}
