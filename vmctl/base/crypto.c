/* Digests and random values. */
#include "base/crypto.h"

#include "base/error.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/crypto.h>
#include <sys/random.h>

#define BLOCK_SIZE (256 << 10)

static char *
to_hex (const guchar *bytes, gsize size)
{
  GString *text = g_string_sized_new (size * 2);

  for (gsize i = 0; i < size; i++)
    g_string_append_printf (text, "%02x", bytes[i]);
  return g_string_free (text, FALSE);
}

char *
vmctl_digest (const void *data, gsize size)
{
  guchar digest[32];
  int status = gnutls_hash_fast (GNUTLS_DIG_SHA256, data, size, digest);

  g_assert (status == 0);
  return to_hex (digest, sizeof digest);
}

/* Reads the file instead of mapping it: on a full disk, touching a mapped hole kills the
 * program. */
char *
vmctl_digest_file (const char *path, GError **error)
{
  g_autofree char *block = g_malloc (BLOCK_SIZE);
  gnutls_hash_hd_t hash = NULL;
  guchar digest[32];
  ssize_t count = -1;
  int status = gnutls_hash_init (&hash, GNUTLS_DIG_SHA256);

  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);

  g_assert (status == 0);
  while (fd >= 0 && (count = TEMP_FAILURE_RETRY (read (fd, block, BLOCK_SIZE))) > 0)
    gnutls_hash (hash, block, (size_t) count);
  if (count < 0)
    vmctl_set_errno_error (error, "can't read %s", path);
  gnutls_hash_deinit (hash, digest);
  return count == 0 ? to_hex (digest, sizeof digest) : NULL;
}

char *
vmctl_digest_strings (const char *first, ...)
{
  g_autoptr (GString) all = g_string_new (NULL);
  va_list args;

  va_start (args, first);
  for (const char *part = first; part != NULL; part = va_arg (args, const char *))
    g_string_append_len (all, part, (gssize) strlen (part) + 1);
  va_end (args);
  return vmctl_digest (all->str, all->len);
}

char *
vmctl_random_hex (gsize size)
{
  g_autofree guchar *bytes = g_malloc (size);

  for (gsize done = 0; done < size;)
    {
      ssize_t count = TEMP_FAILURE_RETRY (getrandom (bytes + done, size - done, 0));

      g_assert (count > 0);
      done += (gsize) count;
    }
  return to_hex (bytes, size);
}
