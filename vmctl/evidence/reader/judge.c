/* Keeps the changes of a walk, asks each source of knowledge about them, and sends them on. */
#include "evidence/reader/judge.h"

#include "base/program.h"

/* Beyond this much memory the waiting changes are sent, with what is known by then. Patches have a
 * budget of their own, and don't count, so that they make no difference to the traits. */
#define MAX_WAITING (384u << 20)
#define ITEM_OVERHEAD 900
/* How much is searched of a file that is one of many, or that its package vouches for. */
#define GLANCE 256u
#define SMALL 2048u
#define MAX_LINKS 8

struct Judge
{
  const System *system;
  DescribeFunc send;
  VmctlMask *mask; /* Finds tokens and keys; may be NULL. */
  VmctlContentTests *tests;
  Packages *packages;
  Dpkg *dpkg;
  Apk *apk;
  Libraries *libraries;
  Accounts *accounts;
  Authorities *authorities;
  Bundles *bundles;
  GHashTable *commands; /* For each command on the clean disk's PATH, its path. */
  GPtrArray *items;
  GHashTable *by_path; /* The items that a link may lead to. */
  gsize waiting;
};

static void
free_item (gpointer data)
{
  Item *item = data;

  vmctl_change_free (item->change);
  g_strv_builder_unref (item->traits);
  g_free (item->digest);
  g_free (item);
}

Judge *
judge_new (const System *system, VmctlContentTests *tests, VmctlMask *mask, DescribeFunc send)
{
  Packages *packages = packages_new ();
  Judge judge = { system,
                  send,
                  mask,
                  tests,
                  packages,
                  dpkg_new (packages),
                  apk_new (packages),
                  libraries_new (packages),
                  accounts_new (),
                  authorities_new (),
                  bundles_new (),
                  new_table (g_free),
                  g_ptr_array_new_with_free_func (free_item),
                  g_hash_table_new (g_str_hash, g_str_equal) };

  return g_memdup2 (&judge, sizeof judge);
}

void
judge_free (Judge *judge)
{
  g_hash_table_unref (judge->by_path);
  g_ptr_array_unref (judge->items);
  g_hash_table_unref (judge->commands);
  bundles_free (judge->bundles);
  authorities_free (judge->authorities);
  accounts_free (judge->accounts);
  libraries_free (judge->libraries);
  apk_free (judge->apk);
  dpkg_free (judge->dpkg);
  packages_free (judge->packages);
  g_free (judge);
}

gboolean
judge_wants_digest (Judge *judge, const char *path, GChecksumType *type)
{
  *type = dpkg_has_digest (judge->dpkg, path) ? G_CHECKSUM_MD5
          : apk_has_digest (judge->apk, path) ? G_CHECKSUM_SHA1
                                              : G_CHECKSUM_SHA256;
  return *type != G_CHECKSUM_SHA256 || libraries_may_have_digest (path);
}

static gboolean
is_command (const char *path)
{
  gsize folder = (gsize) (name_of (path) - path);

  return (folder >= 5 && strncmp (path + folder - 5, "/bin/", 5) == 0)
         || (folder >= 6 && strncmp (path + folder - 6, "/sbin/", 6) == 0);
}

static void
note_command (Judge *judge, const char *path)
{
  if ((g_str_has_prefix (path, "/usr/") || path_is_outside_usr (path)) && is_command (path))
    g_hash_table_insert (judge->commands, g_strdup (name_of (path)), g_strdup (path));
}

void
judge_take_context (Judge *judge, const Entry *entry)
{
  note_command (judge, entry->path);
  dpkg_note (judge->dpkg, entry);
  libraries_note (judge->libraries, entry, TRUE);
  authorities_note (judge->authorities, judge->system->writes, entry, TRUE);
}

/* Searching costs far more than reading, and libraries quote all that the traits look for. So of
 * what came in bulk only scripts and the smallest files are searched. */
static gboolean
deserves_search (Judge *judge, const Entry *entry, const Item *item)
{
  if (dpkg_has_digest (judge->dpkg, entry->path) || apk_has_digest (judge->apk, entry->path))
    return g_str_has_prefix (entry->path, "/etc/");
  return !bundles_is_bulk (item) || entry->after.size <= SMALL || is_executable (&entry->after);
}

/* A trait that only "adds-only" gives excuses a change, so it needs all of the content, and that
 * nothing else has changed. */
static void
search (Judge *judge, const Entry *entry, Item *item)
{
  const GString *old = entry->before.head;
  const GString *new = entry->after.head;
  gboolean is_text = new != NULL &&memchr (new->str, '\0', MIN (new->len, WALK_HEAD)) == NULL;
  gboolean is_due = deserves_search (judge, entry, item);

  add_if (item->traits, "unsearched",
          S_ISREG (entry->after.mode) && is_due && entry->after.content == NULL
              && (new == NULL || is_text));
  if (new == NULL)
    return;

  gsize size = MIN (new->len, !is_due ? GLANCE : is_text ? WALK_MAX_TEXT : WALK_HEAD);
  g_autoptr (GBytes) after = g_bytes_new_static (new->str, size);
  g_autoptr (GBytes) before =
      old != NULL ? g_bytes_new_static (old->str, MIN (old->len, WALK_MAX_TEXT)) : NULL;

  item->is_program |= g_str_has_prefix (new->str, "\177ELF");
  add_if (item->traits, "credential",
          is_due && !bundles_is_bulk (item) && holds_credential (judge->mask, new));

  g_autoptr (GBytes) rest = own_settings_strip (judge->system->writes, entry);

  if (rest != NULL)
    vmctl_content_add_partial_traits (judge->tests, before, rest, item->traits);
  else if ((gint64) size == entry->after.size
           && (!entry->before.exists
               || (before != NULL && (gint64) g_bytes_get_size (before) == entry->before.size
                   && has_same_access (entry))))
    vmctl_content_add_traits (judge->tests, before, after, item->traits);
  else
    vmctl_content_add_partial_traits (judge->tests, before, after, item->traits);
}

/* Follows the links that the session changed, and gives the path at which that ends. */
static char *
follow (Judge *judge, const VmctlChange *link)
{
  char *path = NULL;

  for (int i = 0; i < MAX_LINKS && link != NULL && link->target != NULL; i++)
    {
      g_autofree char *folder = g_path_get_dirname (link->path);
      g_autofree char *next = g_canonicalize_filename (link->target, folder);
      gboolean is_merged =
          path_is_outside_usr (next) && !g_hash_table_contains (judge->by_path, next);

      g_free (path);
      path = g_strconcat (is_merged ? "/usr" : "", next, NULL);

      const Item *item = g_hash_table_lookup (judge->by_path, path);

      link = item != NULL ? item->change : NULL;
    }
  return path;
}

static void
explain_link (Judge *judge, Item *item, const char *path)
{
  const Item *target = g_hash_table_lookup (judge->by_path, path);
  VmctlChange *change = item->change;

  if (target == NULL || (item->origin != ORIGIN_UNKNOWN && item->origin != ORIGIN_STRAY)
      || (change->change == VMCTL_CHANGE_DELETED)
             != (target->change->change == VMCTL_CHANGE_DELETED))
    return;
  if (target->origin == ORIGIN_LIBRARY && is_command (change->path))
    {
      item->origin = ORIGIN_LIBRARY;
      change->package = g_strdup (target->change->package);
    }
  else
    dpkg_explain_link (judge->dpkg, item, target);
}

static void
add_origin (Item *item)
{
  gboolean is_packaged = item->origin == ORIGIN_PACKAGE || item->origin == ORIGIN_SCRIPT;

  add_if (item->traits, "vmctl", item->origin == ORIGIN_VMCTL);
  add_if (item->traits, "packaged", is_packaged);
  add_if (item->traits, "packaged-privilege", is_packaged && item->is_privileged);
  add_if (item->traits, "scripted", item->origin == ORIGIN_SCRIPT);
  add_if (item->traits, "library", item->origin == ORIGIN_LIBRARY);
  add_if (item->traits, "altered", item->origin == ORIGIN_ALTERED);
  add_if (item->traits, "stray", item->origin == ORIGIN_STRAY);
}

/* Whether @path lies in a folder of /etc that a package brought in this session. */
static gboolean
configures_new_package (Judge *judge, const char *path)
{
  const char *end = g_str_has_prefix (path, "/etc/") ? strchr (path + strlen ("/etc/"), '/') : NULL;
  g_autofree char *folder = end != NULL ? g_strndup (path, (gsize) (end - path)) : NULL;
  const Item *item = folder != NULL ? g_hash_table_lookup (judge->by_path, folder) : NULL;

  return item != NULL && item->origin == ORIGIN_PACKAGE
         && item->change->change == VMCTL_CHANGE_ADDED;
}

static void
send_item (Judge *judge, Item *item)
{
  VmctlChange *change = item->change;
  g_autofree char *target = follow (judge, change);
  const char *command = g_hash_table_lookup (judge->commands, name_of (change->path));
  gboolean is_there = change->change != VMCTL_CHANGE_DELETED;

  add_if (item->traits, "shadows",
          command != NULL && is_there && is_command (change->path)
              && !g_str_equal (command, change->path) && g_strcmp0 (command, target) != 0);
  add_if (item->traits, "command",
          is_there && is_command (change->path) && (item->is_program || target != NULL));
  add_if (item->traits, "to-vmctl",
          is_there && g_strcmp0 (target, VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_JAVA) == 0);
  add_if (item->traits, "to-packaged",
          is_there && target != NULL && dpkg_lists (judge->dpkg, target));
  add_if (item->traits, "configures", configures_new_package (judge, change->path));
  add_if (item->traits, "service-account", accounts_are_services (judge->accounts, item));
  add_if (item->traits, "old-authorities",
          change->change != VMCTL_CHANGE_DELETED
              && authorities_are_old (judge->authorities, change->path, target));
  add_origin (item);
  bundles_explain (item);
  change->traits = g_strv_builder_end (item->traits);
  judge->send (&(VmctlReaderReport){ VMCTL_READER_CHANGE, change, .prefix = judge->system->prefix,
                                     .home = judge->system->home });
  g_clear_pointer (&change->traits, g_strfreev);
}

static void
send_waiting (Judge *judge)
{
  VMCTL_FOREACH (Item, item, judge->items)
    {
      if (item->origin == ORIGIN_UNKNOWN && !item->is_unreadable)
        dpkg_explain (judge->dpkg, item);
      if (item->origin == ORIGIN_UNKNOWN && !item->is_unreadable)
        apk_explain (judge->apk, item);
      if (item->origin == ORIGIN_UNKNOWN && !item->is_unreadable)
        libraries_explain (judge->libraries, item);
      if (item->origin != ORIGIN_UNKNOWN || item->change->target != NULL)
        g_hash_table_insert (judge->by_path, (char *) item->change->path, item);
    }
  VMCTL_FOREACH (Item, item, judge->items)
    {
      g_autofree char *target = follow (judge, item->change);

      if (target != NULL && !item->is_unreadable)
        explain_link (judge, item, target);
      bundles_count (judge->bundles, item);
    }
  VMCTL_FOREACH (Item, item, judge->items)
    send_item (judge, item);
  g_hash_table_remove_all (judge->by_path);
  g_ptr_array_set_size (judge->items, 0);
  judge->waiting = 0;
}

void
judge_take (Judge *judge, const Entry *entry, VmctlChange *change)
{
  Item *item = g_new (Item, 1);

  *item = (Item){ change,
                  g_strv_builder_new (),
                  .mtime = entry->after.mtime,
                  .ctime = entry->ctime,
                  .digest = g_strdup (entry->digest),
                  .is_program = is_executable (&entry->after),
                  .is_privileged = is_privileged (&entry->after),
                  .is_unreadable = change->problem != NULL };
  if (entry->before.exists && entry->after.exists)
    note_command (judge, entry->path);
  dpkg_note (judge->dpkg, entry);
  apk_note (judge->apk, entry);
  libraries_note (judge->libraries, entry, FALSE);
  accounts_note (judge->accounts, entry);
  authorities_note (judge->authorities, judge->system->writes, entry, FALSE);
  bundles_note (judge->bundles, item,
                dpkg_lists (judge->dpkg, entry->path) || apk_lists (judge->apk, entry->path));

  g_strv_builder_add (item->traits, vmctl_file_types[change->type]);
  if (change->what != NULL)
    g_strv_builder_addv (item->traits, (const char **) change->what);
  traits_add (item->traits, entry);
  system_add_traits (judge->system, entry, item->traits);
  add_if (item->traits, "foreign-bytecode", bytecode_is_foreign (entry));
  if (!add_if (item->traits, "unreadable", item->is_unreadable)
      && traits_is_setup (judge->system->writes, entry))
    item->origin = ORIGIN_VMCTL;
  else
    search (judge, entry, item);

  g_ptr_array_add (judge->items, item);
  judge->waiting += ITEM_OVERHEAD + strlen (change->path)
                    + (change->target != NULL ? strlen (change->target) : 0);
  if (judge->waiting > MAX_WAITING)
    send_waiting (judge);
}

void
judge_finish (Judge *judge)
{
  send_waiting (judge);
  packages_send (judge->packages, judge->system->prefix, judge->send);
}
