/* A session's kept screenshots. */
#include "evidence/screenshots.h"

#include "base/crypto.h"
#include "base/files.h"

#define MAX_SIZE (8 << 20)

char *
vmctl_screenshot_path (const char *dir, gint64 number)
{
  return g_strdup_printf ("%s/screenshot-%" G_GINT64_FORMAT ".png", dir, number);
}

GString *
vmctl_screenshot_load (const char *dir, const VmctlEvent *event)
{
  g_autofree char *path = vmctl_screenshot_path (dir, event->number);
  g_autoptr (GString) png = vmctl_read_file (path, MAX_SIZE, NULL);
  g_autofree char *digest = png != NULL ? vmctl_digest (png->str, png->len) : NULL;

  return digest != NULL && g_str_equal (digest, event->digest) ? g_steal_pointer (&png) : NULL;
}
