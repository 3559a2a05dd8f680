/* What the gateway lets through of a connection to a.test, in whatever pieces it comes. */
#include "unit.h"

#include "base/program.h"
#include "net/gateway/inspector.h"

#include <gnutls/gnutls.h>

#define GOOD "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"
#define FORGED "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n"
#define UPGRADE                                                                                    \
  "GET / HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"

static gboolean
run (const char *data, gsize size, gsize piece, const char *proxy_headers, GByteArray *out)
{
  g_autoptr (Inspector) inspector = inspector_new ("a.test", proxy_headers);

  for (gsize at = 0; at < size; at += piece)
    if (!inspector_feed (inspector, (const guint8 *) data + at, MIN (piece, size - at), out, NULL))
      return FALSE;
  return TRUE;
}

/* With a NULL @expected it must be refused, before the other host's name has gone anywhere. */
static void
assert_becomes (const char *data, gsize size, const char *proxy_headers, const char *expected,
                gsize expected_size)
{
  for (gsize piece = 1; piece < 2 * size; piece = piece * 3 / 2 + 1)
    {
      g_autoptr (GByteArray) out = g_byte_array_sized_new (1);

      if (run (data, size, piece, proxy_headers, out) != (expected != NULL))
        fail_msg ("wrong verdict, in pieces of %zu, for %s", piece, data);
      if (expected == NULL)
        assert_null (memmem (out->data, out->len, "b.test\r", 7));
      else
        {
          assert_int_equal (out->len, expected_size);
          assert_memory_equal (out->data, expected, expected_size);
        }
    }
}

static void
honest_streams_pass_unchanged (void **state)
{
  for (const char *const *text = VMCTL_ARGV (
           GOOD GOOD, "GET http://A.test.:8080/x?y HTTP/1.1\r\nhost: a.test:8080 \r\n\r\n",
           "GET / HTTP/1.0\r\n\r\n",
           "POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 32\r\n\r\n" FORGED GOOD,
           "POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n20\r\n" FORGED
           "\r\n0\r\n\r\n" GOOD,
           UPGRADE "\x81\x01x", "SSH-2.0-x\r\n" FORGED, "ping", "{\"a\": \" HTTP/1\"}",
           "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
       *text != NULL; text++)
    assert_becomes (*text, strlen (*text), NULL, *text, strlen (*text));
}

static void
another_host_is_refused_however_it_is_named (void **state)
{
  for (const char *const *text = VMCTL_ARGV (
           FORGED, GOOD FORGED, "\r\n" FORGED, " " FORGED, UPGRADE FORGED,
           "GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test\r\n\r\n",
           "GET / HTTP/1.1\r\nHost: a.test\r\n b.test\r\n\r\n",
           "GET / HTTP/1.1\r\nHost : b.test\r\n\r\n",
           "GET / HTTP/1.1\r\nX:\r\nHost: b.test\r\n\r\n",
           "GET / HTTP/1.1\r\nHost: b.test@a.test\r\n\r\n",
           "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
           "CONNECT b.test:443 HTTP/1.1\r\n\r\n", "ODD / HTTP/1.1\r\nHost: b.test\r\n\r\n",
           "get /\thttp/1.1\r\nHost: b.test\r\n\r\n", "1X / HTTP/1.1\r\nHost: b.test\r\n\r\n");
       *text != NULL; text++)
    assert_becomes (*text, strlen (*text), NULL, NULL, 0);
}

static void
requests_are_rewritten_for_a_proxy (void **state)
{
  static const char twice[] = GOOD GOOD;
  static const char rewritten[] = "GET http://a.test/ HTTP/1.1\r\nP: x\r\nHost: a.test\r\n\r\nGET "
                                  "http://a.test/ HTTP/1.1\r\nP: x\r\nHost: a.test\r\n\r\n";

  assert_becomes (twice, strlen (twice), "P: x\r\n", rewritten, strlen (rewritten));
  assert_becomes (UPGRADE GOOD, strlen (UPGRADE GOOD), "P: x\r\n", UPGRADE GOOD,
                  strlen (UPGRADE GOOD));
  for (const char *const *text = VMCTL_ARGV (GOOD UPGRADE, "TRACE / HTTP/1.1\r\n\r\n",
                                             "GET http://a.test:22/ HTTP/1.1\r\n\r\n");
       *text != NULL; text++)
    assert_becomes (*text, strlen (*text), "P: x\r\n", NULL, 0);
}

static ssize_t
keep (gnutls_transport_ptr_t bytes, const void *data, size_t size)
{
  g_string_append_len (bytes, data, (gssize) size);
  return (ssize_t) size;
}

static ssize_t
hang_up (gnutls_transport_ptr_t bytes, void *data, size_t size)
{
  return 0;
}

/* A real client's greeting, in records of at most @record bytes. */
static GString *
greeting (const char *name, gsize record)
{
  g_autoptr (GString) whole = g_string_new (NULL);
  GString *split = g_string_new (NULL);
  gnutls_certificate_credentials_t credentials = NULL;
  gnutls_session_t session = NULL;

  gnutls_init (&session, GNUTLS_CLIENT | GNUTLS_NONBLOCK);
  gnutls_certificate_allocate_credentials (&credentials);
  gnutls_credentials_set (session, GNUTLS_CRD_CERTIFICATE, credentials);
  gnutls_set_default_priority (session);
  if (name != NULL)
    gnutls_server_name_set (session, GNUTLS_NAME_DNS, name, strlen (name));
  gnutls_transport_set_ptr (session, whole);
  gnutls_transport_set_push_function (session, keep);
  gnutls_transport_set_pull_function (session, hang_up);
  gnutls_handshake (session);
  gnutls_deinit (session);
  gnutls_certificate_free_credentials (credentials);

  for (gsize at = 5; at < whole->len; at += record)
    {
      gsize size = MIN (record, whole->len - at);

      const char header[] = { 22, 3, 1, (char) (size >> 8), (char) size };

      g_string_append_len (split, header, sizeof header);
      g_string_append_len (split, whole->str + at, (gssize) size);
    }
  return split;
}

static void
the_tls_server_name_must_match (void **state)
{
  for (gsize record = 50; record < 20000; record *= 20)
    {
      g_autoptr (GString) good = greeting ("a.test", record);
      g_autoptr (GString) nameless = greeting (NULL, record);
      g_autoptr (GString) forged = greeting ("b.test", record);

      assert_true (good->len > 100);
      assert_becomes (good->str, good->len, NULL, good->str, good->len);
      assert_becomes (nameless->str, nameless->len, NULL, nameless->str, nameless->len);
      assert_becomes (forged->str, forged->len, NULL, NULL, 0);

      /* Servers skip a warning before the greeting, and ignore the first record's version. */
      forged->str[1] = 2;
      assert_becomes (forged->str, forged->len, NULL, NULL, 0);
      forged->str[1] = 3;
      g_string_prepend_len (forged, "\x15\3\1\0\2\1\x5a", 7);
      assert_becomes (forged->str, forged->len, NULL, NULL, 0);
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (honest_streams_pass_unchanged),
    cmocka_unit_test (another_host_is_refused_however_it_is_named),
    cmocka_unit_test (requests_are_rewritten_for_a_proxy),
    cmocka_unit_test (the_tls_server_name_must_match),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
