/* Finds the traits that the risk rules ask about, in an entry's metadata and content. */
#include "base/crypto.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/reader/judge.h"

#define MAX_MASKED 65536u
#define ACL "system.posix_acl_"

gboolean
holds_credential (VmctlMask *mask, const GString *head)
{
  /* The search stops at the first 0 byte, since a program's strings may look like anything. */
  g_autoptr (GHashTable) secrets =
      mask != NULL && head != NULL
          ? vmctl_mask_list_secrets (mask, head->str, strnlen (head->str, MAX_MASKED))
          : NULL;

  return secrets != NULL && g_hash_table_size (secrets) > 0;
}

gboolean
has_same_access (const Entry *entry)
{
  return entry->before.mode == entry->after.mode && entry->before.uid == entry->after.uid
         && entry->before.gid == entry->after.gid
         && g_str_equal (entry->before.attributes, entry->after.attributes);
}

/* A name that is made to be overlooked in a listing, such as "..." or "ls ". */
static gboolean
is_disguised (const char *name)
{
  if (*name != '\0'
      && (name[strspn (name, ". ")] == '\0' || *name == ' ' || g_str_has_suffix (name, " ")
          || g_str_has_prefix (name, ". ") || g_str_has_prefix (name, ".. ")))
    return TRUE;
  for (gboolean is_valid = g_utf8_validate (name, -1, NULL); *name != '\0';
       name = is_valid ? g_utf8_next_char (name) : name + 1)
    if (is_valid ? !vmctl_char_is_printable (g_utf8_get_char (name)) : g_ascii_iscntrl (*name))
      return TRUE;
  return FALSE;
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
is_privileged (const Side *side)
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

static gboolean
has_new_attribute (const Entry *entry, const char *prefix)
{
  const char *all = entry->after.attributes;

  for (const char *found = all; (found = strstr (found, prefix)) != NULL; found++)
    if (found == all || found[-1] == '\n')
      return !g_str_equal (entry->before.attributes, all);
  return FALSE;
}

/* Below 1000 are the system's own accounts, and Debian gives out a few from 60000 on. */
gboolean
is_service_id (gint64 id)
{
  return (id > 0 && id < 1000) || (id >= 60000 && id <= 65534);
}

void
traits_add (GStrvBuilder *found, const Entry *entry)
{
  guint32 mode = entry->after.mode;
  const Side *latest = entry->after.exists ? &entry->after : &entry->before;

  add_if (found, "set-id", is_set_id (&entry->after));
  add_if (found, "capabilities", has_capabilities (&entry->after));
  add_if (found, "executable", is_executable (&entry->after));
  add_if (found, "world-writable",
          (S_ISREG (mode) || (S_ISDIR (mode) && !(mode & S_ISVTX))) && (mode & S_IWOTH));
  add_if (found, "rewritten", entry->is_rewritten);
  add_if (found, "empty", S_ISREG (mode) && entry->after.size == 0);
  add_if (found, "locked", has_new_attribute (entry, "chattr."));
  add_if (found, "access-list", has_new_attribute (entry, ACL));
  add_if (found, "tagged",
          has_new_attribute (entry, "user.") || has_new_attribute (entry, "trusted."));
  add_if (found, "redirected",
          has_new_attribute (entry, "trusted.overlay.redirect=")
              || has_new_attribute (entry, "trusted.overlay.metacopy=")
              || has_new_attribute (entry, "trusted.overlay.whiteout"));
  add_if (found, "whiteout", is_whiteout (latest));
  add_if (found, "hidden", strstr (entry->path, "/.") != NULL);
  add_if (found, "disguised", entry->after.exists && is_disguised (name_of (entry->path)));
  add_if (found, "service-owned", is_service_id (latest->uid) || is_service_id (latest->gid));
}

/* vmctl makes the folders above what it writes or mounts, and lets the user through them. */
static gboolean
is_setup_folder (const GPtrArray *writes, const Entry *entry)
{
  Entry opened = *entry;

  opened.before.mode |= S_IXOTH;
  if (entry->before.exists
          ? !has_same_access (&opened)
          : (entry->after.mode & (S_IWGRP | S_IWOTH)) != 0 || *entry->after.attributes != '\0')
    return FALSE;
  VMCTL_FOREACH (VmctlOwnWrite, write, writes)
    if (g_str_has_prefix (write->path, entry->path)
        && strchr ("/", write->path[strlen (entry->path)]) != NULL)
      return TRUE;
  return FALSE;
}

/* Takes each write off the content's end, latest first. */
gssize
traits_strip_setup (const GPtrArray *writes, const Entry *entry, gboolean *is_whole)
{
  const GString *new = entry->after.content;
  gsize left = new->len;

  *is_whole = FALSE;
  for (guint i = writes->len; i-- > 0 && !*is_whole;)
    {
      const VmctlOwnWrite *write = writes->pdata[i];
      gsize size = write->size.is_set ? (gsize) write->size.value : left;

      if (!g_str_equal (write->path, entry->path))
        continue;
      if (size > left)
        return -1;
      left -= size;

      g_autofree char *digest = vmctl_digest (new->str + left, size);

      if (g_strcmp0 (digest, write->digest) != 0)
        return -1;
      *is_whole = !write->append;
    }
  return (gssize) left;
}

/* What is left without vmctl's writes must be nothing, or the old content if all were appended. So
 * a file that vmctl wrote is no place to hide anything in. */
gboolean
traits_is_setup (const GPtrArray *writes, const Entry *entry)
{
  const GString *old = entry->before.content;
  const GString *new = entry->after.content;

  if (S_ISDIR (entry->after.mode))
    return is_setup_folder (writes, entry);
  if (new == NULL
      || (entry->before.exists
              ? !has_same_access (entry)
              : (entry->after.mode & ALLPERMS & ~0755u) != 0 || *entry->after.attributes != '\0'))
    return FALSE;

  gboolean is_whole = FALSE;
  gssize rest = traits_strip_setup (writes, entry, &is_whole);
  gsize left = (gsize) rest;

  if (rest < 0 || is_whole)
    return rest == 0;
  return left < new->len
         && (entry->before.exists
                 ? old != NULL && left == old->len && memcmp (old->str, new->str, left) == 0
                 : left == 0);
}
