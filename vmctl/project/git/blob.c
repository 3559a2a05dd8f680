/* Compares working files with git's blobs, by their ids. */
#include "project/git/blob.h"

#include <sys/stat.h>

#define SHA1_SIZE 20
#define SHA256_SIZE 32

VmctlGitId
vmctl_git_id_new (const void *bytes, gsize size)
{
  VmctlGitId id = { bytes != NULL ? (guint8) size : 0 };

  if (bytes != NULL)
    memcpy (id.bytes, bytes, size);
  return id;
}

VmctlGitId
vmctl_git_id_parse (const char *text)
{
  gsize digits = text != NULL ? strspn (text, "0123456789abcdef") : 0;
  VmctlGitId id = { 0 };

  if (digits != (gsize) 2 * SHA1_SIZE && digits != (gsize) 2 * SHA256_SIZE)
    return id;
  for (; id.size < digits / 2; id.size++, text += 2)
    id.bytes[id.size] =
        (guint8) (g_ascii_xdigit_value (text[0]) << 4 | g_ascii_xdigit_value (text[1]));
  return id;
}

VmctlGitHex
vmctl_git_id_print (const VmctlGitId *id)
{
  VmctlGitHex hex = { "" };

  for (gsize i = 0; i < (gsize) 2 * id->size; i++)
    hex.text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 == 0 ? 4 : 0) & 0xf];
  return hex;
}

gboolean
vmctl_git_id_equal (const VmctlGitId *a, const VmctlGitId *b)
{
  return memcmp (a, b, sizeof *a) == 0;
}

gboolean
vmctl_git_file_equal (const VmctlGitFile *a, const VmctlGitFile *b)
{
  return a->mode == b->mode && vmctl_git_id_equal (&a->id, &b->id);
}

VmctlGitId
vmctl_git_id_of (const char *type, GBytes *content, gsize size)
{
  g_autoptr (GChecksum) sum =
      g_checksum_new (size == SHA256_SIZE ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1);
  gsize length = g_bytes_get_size (content);
  g_autofree char *header = g_strdup_printf ("%s %zu", type, length);

  g_checksum_update (sum, (const guchar *) header, (gssize) strlen (header) + 1);
  if (length > 0)
    g_checksum_update (sum, g_bytes_get_data (content, NULL), (gssize) length);
  return vmctl_git_id_parse (g_checksum_get_string (sum));
}

guint32
vmctl_git_mode (guint32 mode)
{
  return S_ISREG (mode) ? S_IFREG | (mode & S_IXUSR ? 0755 : 0644) : mode & S_IFMT;
}

/* NULL unless @content is text, all of whose lines end in CRLF. A guest that could choose the lines
 * could change what a script does. */
static GBytes *
without_returns (GBytes *content)
{
  gsize size = 0;
  const char *text = g_bytes_get_data (content, &size);

  if (size == 0 || memchr (text, '\r', size) == NULL || memchr (text, '\0', size) != NULL)
    return NULL;

  g_autoptr (GString) plain = g_string_sized_new (size);

  for (gsize i = 0; i < size; i++)
    {
      gboolean ends_line = text[i] == '\r' && i + 1 < size && text[i + 1] == '\n';

      if (!ends_line && (text[i] == '\r' || text[i] == '\n'))
        return NULL;
      i += ends_line ? 1 : 0;
      g_string_append_c (plain, text[i]);
    }
  return g_string_free_to_bytes (g_steal_pointer (&plain));
}

VmctlGitBlobs
vmctl_git_blobs_of (guint32 mode, GBytes *content, gsize id_size)
{
  g_autoptr (GBytes) plain = content != NULL && S_ISREG (mode) ? without_returns (content) : NULL;
  VmctlGitBlobs blobs = { 0 };

  if (content != NULL)
    blobs.exact = vmctl_git_id_of ("blob", content, id_size);
  if (plain != NULL)
    blobs.converted = vmctl_git_id_of ("blob", plain, id_size);
  return blobs;
}

gboolean
vmctl_git_blobs_have (const VmctlGitBlobs *blobs, const VmctlGitId *id)
{
  return id->size != 0
         && (vmctl_git_id_equal (&blobs->exact, id) || vmctl_git_id_equal (&blobs->converted, id));
}
