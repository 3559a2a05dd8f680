/* Tells whether a file that git names by its content has that content. */
#include "project/git/ids.h"

#include "project/git/blob.h"

#include <gio/gio.h>
#include <gnutls/crypto.h>
#include <unistd.h>

#define SHA1_DIGITS 40

typedef struct
{
  GConverter *zlib;
  gnutls_hash_hd_t hash;
  gboolean is_finished;
} Inflation;

static gnutls_digest_algorithm_t
algorithm_of (const char *id)
{
  return strlen (id) == SHA1_DIGITS ? GNUTLS_DIG_SHA1 : GNUTLS_DIG_SHA256;
}

static gboolean
is_spelled (const guchar *hash, const char *id)
{
  VmctlGitId found = vmctl_git_id_new (hash, gnutls_hash_get_len (algorithm_of (id)));

  return g_ascii_strcasecmp (vmctl_git_id_print (&found).text, id) == 0;
}

/* FALSE once no more is of use. */
static gboolean
inflate (Inflation *inflation, const char *data, gsize size)
{
  guchar plain[16384];
  gsize taken = 0;
  gsize made = 0;

  /* The stream's last bytes are a checksum, so all its output comes while there is input left. */
  for (; size > 0; data += taken, size -= taken)
    {
      GConverterResult result =
          g_converter_convert (inflation->zlib, data, size, plain, sizeof plain,
                               G_CONVERTER_NO_FLAGS, &taken, &made, NULL);

      if (result == G_CONVERTER_ERROR || gnutls_hash (inflation->hash, plain, made) < 0)
        return FALSE;
      inflation->is_finished = result == G_CONVERTER_FINISHED;
      if (inflation->is_finished)
        return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_git_object_has_id (int fd, const char *id)
{
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  Inflation inflation = { G_CONVERTER (zlib) };
  char block[32768];
  guchar hash[32];
  ssize_t count = 0;

  if (gnutls_hash_init (&inflation.hash, algorithm_of (id)) < 0)
    return FALSE;
  while ((count = read (fd, block, sizeof block)) > 0 && inflate (&inflation, block, (gsize) count))
    ;
  gnutls_hash_deinit (inflation.hash, hash);
  return inflation.is_finished && is_spelled (hash, id);
}

gboolean
vmctl_git_file_has_id (GBytes *bytes, const char *id)
{
  gsize size = 0;
  const guchar *data = g_bytes_get_data (bytes, &size);
  guchar hash[32];

  return size > strlen (id) / 2
         && gnutls_hash_fast (algorithm_of (id), data, size - strlen (id) / 2, hash) == 0
         && is_spelled (hash, id);
}
