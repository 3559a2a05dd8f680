/* Finds the traits that the risk rules ask about, in an entry's metadata and content. */
#include "base/crypto.h"
#include "base/program.h"
#include "evidence/reader/reader.h"

#define FIRST_PERSON_ID 1000

static gboolean
holds_credential (VmctlMask *mask, const GString *head)
{
  /* The search stops at the first 0 byte, since a program's strings may look like anything. */
  g_autoptr (GHashTable) secrets =
      mask != NULL && head != NULL ? vmctl_mask_list_secrets (mask, head->str, strlen (head->str))
                                   : NULL;

  return secrets != NULL && g_hash_table_size (secrets) > 0;
}

static gboolean
is_system_id (const char *text)
{
  return g_ascii_string_to_unsigned (text, 10, 100, FIRST_PERSON_ID - 1, NULL, NULL);
}

static gboolean
is_locked (const char *password)
{
  return *password != '\0' && password[strspn (password, "!*")] == '\0';
}

/* An account that nobody can log in to, or a group with nobody in it. */
static gboolean
is_service_line (const char *path, const char *line)
{
  g_auto (GStrv) parts = g_strsplit (line, ":", -1);
  guint count = g_strv_length (parts);

  if (g_str_equal (path, "/etc/passwd"))
    return count == 7 && g_str_equal (parts[1], "x") && is_system_id (parts[2])
           && (is_system_id (parts[3]) || g_str_equal (parts[3], "65534"))
           && g_strv_contains (
               VMCTL_ARGV ("/usr/sbin/nologin", "/sbin/nologin", "/bin/false", "/usr/bin/false"),
               parts[6]);
  if (g_str_equal (path, "/etc/group"))
    return count == 4 && g_str_equal (parts[1], "x") && is_system_id (parts[2])
           && *parts[3] == '\0';
  if (g_str_equal (path, "/etc/gshadow"))
    return count == 4 && is_locked (parts[1]) && *parts[2] == '\0' && *parts[3] == '\0';
  return count == 9 && is_locked (parts[1]);
}

static gboolean
same_access (const Entry *entry)
{
  return entry->before.mode == entry->after.mode && entry->before.uid == entry->after.uid
         && entry->before.gid == entry->after.gid
         && g_str_equal (entry->before.attributes, entry->after.attributes);
}

static gboolean
adds_only_services (const Entry *entry)
{
  const GString *old = entry->before.content;
  const GString *new = entry->after.content;

  if (!g_strv_contains (VMCTL_ARGV (TRAITS_FILES), entry->path) || old == NULL || new == NULL
      || !same_access (entry) || strlen (new->str) != new->len || new->len <= old->len
      || memcmp (old->str, new->str, old->len) != 0)
    return FALSE;

  g_auto (GStrv) lines = g_strsplit (new->str + old->len, "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    if (**line != '\0' && !is_service_line (entry->path, *line))
      return FALSE;
  return TRUE;
}

static gboolean
is_set_id (const Side *side)
{
  return S_ISREG (side->mode) && (side->mode & (S_ISUID | S_ISGID));
}

static gboolean
has_capabilities (const Side *side)
{
  return strstr (side->attributes, "security.capability=") != NULL;
}

gboolean
traits_is_privileged (const Side *side)
{
  return is_set_id (side) || has_capabilities (side);
}

gboolean
add_if (GStrvBuilder *words, const char *word, gboolean holds)
{
  if (holds)
    g_strv_builder_add (words, word);
  return holds;
}

void
traits_add (GStrvBuilder *found, VmctlMask *mask, const Entry *entry)
{
  guint32 mode = entry->after.mode;

  add_if (found, "set-id", is_set_id (&entry->after));
  add_if (found, "capabilities", has_capabilities (&entry->after));
  add_if (found, "executable", S_ISREG (mode) && (mode & (S_IXUSR | S_IXGRP | S_IXOTH)));
  add_if (found, "world-writable",
          (S_ISREG (mode) || (S_ISDIR (mode) && !(mode & S_ISVTX))) && (mode & S_IWOTH));
  add_if (found, "credential", holds_credential (mask, entry->after.head));
  add_if (found, "service-account", adds_only_services (entry));
}

/* vmctl makes the folders above what it writes or mounts, and lets the user through them. */
static gboolean
is_setup_folder (const GPtrArray *writes, const Entry *entry)
{
  Entry opened = *entry;

  opened.before.mode |= S_IXOTH;
  if (entry->before.exists
          ? !same_access (&opened)
          : (entry->after.mode & (S_IWGRP | S_IWOTH)) != 0 || *entry->after.attributes != '\0')
    return FALSE;
  VMCTL_FOREACH (VmctlOwnWrite, write, writes)
    if (g_str_has_prefix (write->path, entry->path)
        && strchr ("/", write->path[strlen (entry->path)]) != NULL)
      return TRUE;
  return FALSE;
}

/* Takes each write off the content's end, latest first. What is left must be nothing, or the old
 * content if all were appended. So a file that vmctl wrote is no place to hide anything in. */
gboolean
traits_is_setup (const GPtrArray *writes, const Entry *entry)
{
  const GString *old = entry->before.content;
  const GString *new = entry->after.content;

  if (S_ISDIR (entry->after.mode))
    return is_setup_folder (writes, entry);
  if (new == NULL
      || (entry->before.exists
              ? !same_access (entry)
              : (entry->after.mode & ALLPERMS & ~0644u) != 0 || *entry->after.attributes != '\0'))
    return FALSE;

  gsize left = new->len;

  for (guint i = writes->len; i-- > 0;)
    {
      const VmctlOwnWrite *write = writes->pdata[i];
      gsize size = write->size.is_set ? (gsize) write->size.value : left;

      if (!g_str_equal (write->path, entry->path))
        continue;
      if (size > left)
        return FALSE;
      left -= size;

      g_autofree char *digest = vmctl_digest (new->str + left, size);

      if (g_strcmp0 (digest, write->digest) != 0)
        return FALSE;
      if (!write->append)
        return left == 0;
    }
  return left < new->len
         && (entry->before.exists
                 ? old != NULL && left == old->len && memcmp (old->str, new->str, left) == 0
                 : left == 0);
}
