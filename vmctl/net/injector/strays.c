/* Finds stand-ins where no key replaces them, since the server's answer won't say what went wrong.
 */
#include "net/injector/finder.h"
#include "net/injector/injector.h"

static gboolean
went_in (const Call *call, const VmctlSecret *secret)
{
  return g_strv_contains (swap_get_used (call->swap), secret->name);
}

static void
note_place (Call *call, const VmctlSecret *secret, const char *place)
{
  call->notice = g_strdup_printf (
      "the stand-in for %s was in the request's %s, and a key goes only into headers", secret->name,
      place);
}

static gboolean
is_in_headers (const Call *call, const char *stand_in)
{
  g_autoptr (GPtrArray) logins = vmctl_list_new (&vmctl_credential_type);
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  soup_message_headers_iter_init (&iter, call->asked->fields);
  while (soup_message_headers_iter_next (&iter, &name, &value))
    if (strstr (value, stand_in) != NULL)
      return TRUE;
    else if (g_ascii_strcasecmp (name, "authorization") == 0)
      credentials_find_in_header (logins, name, value);
  VMCTL_FOREACH (VmctlCredential, login, logins)
    if (strstr (login->text, stand_in) != NULL)
      return TRUE;
  return FALSE;
}

static void
note_header (Call *call, const VmctlSecret *secret)
{
  g_autofree char *hosts = g_strjoinv (", ", secret->hosts);
  gboolean is_for_route = FALSE;

  VMCTL_FOREACH (VmctlSecret, own, call->route->secrets)
    is_for_route |= g_str_equal (own->stand_in, secret->stand_in);
  if (!call->tls && !g_str_equal (call->route->host, VMCTL_HOST_LOOPBACK))
    call->notice = g_strdup_printf ("%s is never sent over plain HTTP", secret->name);
  else if (is_for_route && !keys_is_for (secret, call))
    call->notice = g_strdup_printf (
        "%s is put only into the requests that its provider's models need", secret->name);
  else if (is_for_route)
    call->notice = g_strdup_printf ("%s is put only into requests that read", secret->name);
  else
    call->notice = g_strdup_printf ("%s goes only to %s", secret->name, hosts);
}

void
strays_find_in_head (Call *call)
{
  VMCTL_FOREACH (VmctlSecret, secret, call->route->injector->secrets)
    {
      if (call->notice != NULL || went_in (call, secret))
        continue;
      if (strstr (call->asked->target, secret->stand_in) != NULL)
        note_place (call, secret, strstr (call->path, secret->stand_in) != NULL ? "path" : "query");
      else if (is_in_headers (call, secret->stand_in))
        note_header (call, secret);
    }
}

/* An agent's conversation may well hold stand-ins, but its request then has a key as well. */
void
strays_find_in_body (Call *call, const void *data, gsize size)
{
  VMCTL_FOREACH (VmctlSecret, secret, call->route->secrets)
    if (call->notice == NULL && *swap_get_used (call->swap) == NULL
        && memmem (data, size, secret->stand_in, strlen (secret->stand_in)) != NULL)
      note_place (call, secret, "body");
}
