/* Holds a repository's object files open, and shows them to git through links into /proc. */
#include "project/git/pins.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/git/files.h"
#include "project/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#define OBJECTS "objects"
#define PACKS OBJECTS "/pack"
/* These are left for the journal, and for running git. */
#define SPARE_DESCRIPTORS 64

typedef struct
{
  int fd;      /* -1 for a file that was copied instead. */
  guint round; /* The last refresh in which the repository had the file. */
} Pin;

struct VmctlPins
{
  int work;
  int descriptor_limit;
  guint round;
  GHashTable *folders;
  GHashTable *by_place; /* From the path at which git finds it, to its Pin. */
};

VmctlPins *
vmctl_pins_new (int work)
{
  struct rlimit limit = { 0 };

  vmctl_raise_descriptor_limit ();
  getrlimit (RLIMIT_NOFILE, &limit);

  VmctlPins pins = { work, (int) MIN (limit.rlim_cur, G_MAXINT),
                     .folders = g_hash_table_new (g_str_hash, g_str_equal),
                     .by_place = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };

  return g_memdup2 (&pins, sizeof pins);
}

char *
vmctl_pins_path (const char *folder)
{
  g_autofree char *digest = vmctl_digest_strings (folder, NULL);

  return g_strconcat (VMCTL_JAIL_SCRATCH "/pins-", digest, NULL);
}

/* Whether errno says that the pinning failed, rather than that git has no such file to read. */
static gboolean
ran_out (void)
{
  return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

static gboolean
copy (const char *from, gint64 size, const char *to)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  vmctl_autofd int fd = open (to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  content.fd = open (from, O_RDONLY | O_CLOEXEC);
  content.size = size;
  return fd >= 0 && content.fd >= 0 && vmctl_content_copy (&content, fd);
}

/* Packs are large, so half of the descriptors are kept for them. A file that gets no descriptor is
 * copied. */
static gboolean
pin_file (VmctlPins *pins, const char *path, const char *place, gboolean is_pack)
{
  vmctl_autofd int fd = vmctl_open_beneath (pins->work, path, O_PATH);
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0)
    return !ran_out ();
  if (!S_ISREG (status.st_mode))
    return TRUE;

  g_autofree char *held = g_strdup_printf ("/proc/%d/fd/%d", getpid (), fd);
  gboolean has_room =
      fd < (is_pack ? pins->descriptor_limit - SPARE_DESCRIPTORS : pins->descriptor_limit / 2);

  if (has_room ? symlink (held, place) < 0 : !copy (held, status.st_size, place))
    {
      int failure = errno;

      unlink (place);
      errno = failure;
      return FALSE;
    }

  Pin pin = { has_room ? g_steal_fd (&fd) : -1, pins->round };

  g_hash_table_insert (pins->by_place, g_strdup (place), g_memdup2 (&pin, sizeof pin));
  return TRUE;
}

/* @inside is one of the repository's folders of objects, and @top its vmctl_pins_path(). */
static gboolean
pin_folder (VmctlPins *pins, const char *folder, const char *inside, const char *top)
{
  g_autofree char *source = vmctl_path (folder, inside);
  g_autofree char *shown = vmctl_path (top, inside + strlen (OBJECTS));
  g_autoptr (GPtrArray) names = vmctl_list_beneath (pins->work, source);

  if (names == NULL)
    return !ran_out ();
  if (g_mkdir_with_parents (shown, 0700) < 0)
    return FALSE;
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *place = vmctl_path (shown, names->pdata[i]);
      Pin *pin = g_hash_table_lookup (pins->by_place, place);

      /* An object file is named by its content, so one pin of a name is as good as another. */
      if (pin != NULL)
        {
          pin->round = pins->round;
          continue;
        }

      g_autofree char *path = vmctl_path (source, names->pdata[i]);

      if (vmctl_git_kind (path + strlen (folder) + 1) == VMCTL_GIT_OBJECT
          && !pin_file (pins, path, place, g_str_equal (inside, PACKS)))
        return FALSE;
    }
  return TRUE;
}

/* A gc may be running. It moves loose objects into packs, so those come last; and it writes a new
 * pack before it removes an old one, so a second look finds what slipped past the first. */
static gboolean
pin_repository (VmctlPins *pins, const char *folder)
{
  g_autofree char *top = vmctl_pins_path (folder);

  for (guint first_byte = 0; first_byte <= G_MAXUINT8; first_byte++)
    {
      g_autofree char *inside = g_strdup_printf (OBJECTS "/%02x", first_byte);

      if (!pin_folder (pins, folder, inside, top))
        return FALSE;
    }
  for (int look = 0; look < 2; look++)
    if (!pin_folder (pins, folder, PACKS, top))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_pins_add (VmctlPins *pins, const char *folder)
{
  g_hash_table_add (pins->folders, (gpointer) g_intern_string (folder));
  return pin_repository (pins, folder);
}

gboolean
vmctl_pins_refresh (VmctlPins *pins)
{
  pins->round++;
  VMCTL_FOREACH_PAIR (folder, unused, pins->folders)
    if (!pin_repository (pins, folder))
      return FALSE;
  return TRUE;
}

static gboolean
release_if_gone (gpointer place, gpointer data, gpointer pins)
{
  Pin *pin = data;

  if (pin->round == ((VmctlPins *) pins)->round)
    return FALSE;
  unlink (place);
  vmctl_close (&pin->fd);
  return TRUE;
}

void
vmctl_pins_release_gone (VmctlPins *pins)
{
  g_hash_table_foreach_remove (pins->by_place, release_if_gone, pins);
}
