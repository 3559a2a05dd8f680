/* Makes a template's disk and kernel from a recipe, with mmdebstrap. */
#include "template/bootstrap.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "net/host-settings.h"
#include "sandbox/apparmor.h"
#include "template/disk.h"
#include "template/mirror.h"
#include "template/npm-settings.h"

#include <stdio.h>

#define WORK "work"

/* For the progress bar: the parts of a build's time before and within the main installation. */
#define SHARE_BEFORE 0.12
#define SHARE_WITHIN 0.75

typedef struct
{
  const VmctlProgress *progress;
  int installations;
  guint64 events_expected;
  guint64 events;
} Meter;

/* Runs @argv as root of new namespaces. An ordinary user's subordinate ids stand in for the
 * system's other accounts, so that files get their true owners in the image. */
static gboolean
run_as_root (const char *const *argv, VmctlTranscript *transcript, GCancellable *cancellable,
             GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_add_many (builder, "unshare", "--mount", "--pid", "--fork", "--kill-child",
                           "--mount-proc", NULL);
  if (geteuid () != 0)
    g_strv_builder_add_many (builder, "--map-auto", "--map-root-user", NULL);
  g_strv_builder_addv (builder, (const char **) argv);

  g_auto (GStrv) whole = g_strv_builder_end (builder);
  g_autofree char *options = g_strjoin (" ", "MKE2FS_OPTIONS=", VMCTL_MKE2FS_OPTIONS, NULL);

  return vmctl_run ((const char *const *) whole,
                    VMCTL_ARGV ("PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8", options),
                    transcript, cancellable, error);
}

gboolean
vmctl_bootstrap_check (GCancellable *cancellable, GError **error)
{
  static const char *const programs[][2] = { { "mmdebstrap", "mmdebstrap" },
                                             { "mke2fs", "e2fsprogs" },
                                             { "qemu-img", "qemu-utils" },
                                             { "newuidmap", "uidmap" } };

  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *path = vmctl_find_program (programs[i][0], programs[i][1], error);

      if (path == NULL)
        {
          vmctl_error_append (error, "Or do without: vmctl template import base CLOUD-IMAGE");
          return FALSE;
        }
    }
  if (run_as_root (VMCTL_ARGV ("true"), NULL, cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't make the user namespace that templates are built in: ");
  if (!vmctl_apparmor_explain (error))
    vmctl_error_append (
        error,
        "You need a line in /etc/subuid and /etc/subgid. Add a range that nobody else has:\n"
        "sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 %s",
        g_get_user_name ());
  return FALSE;
}

gboolean
vmctl_bootstrap_clear_work (const char *layer_dir, GError **error)
{
  g_autofree char *work = vmctl_path (layer_dir, WORK);

  return !g_file_test (work, G_FILE_TEST_EXISTS)
         || run_as_root (VMCTL_ARGV ("rm", "-rf", "--one-file-system", work), NULL, NULL, error);
}

/* apt fetches, unpacks and sets up each package, with a line for each. */
static void
follow_output (const char *line, gpointer data)
{
  Meter *meter = data;
  const char *counts = strstr (line, " newly installed") != NULL ? strchr (line, ',') : NULL;

  if (counts != NULL)
    {
      meter->installations++;
      meter->events = 0;
      meter->events_expected = 3 * g_ascii_strtoull (counts + 1, NULL, 10);
    }

  gboolean is_event = g_str_has_prefix (line, "Get:") || g_str_has_prefix (line, "Unpacking ")
                      || g_str_has_prefix (line, "Setting up ");

  meter->events += is_event ? 1 : 0;

  double part = meter->events_expected > 0
                    ? MIN (1.0, (double) meter->events / (double) meter->events_expected)
                    : 0;
  double fraction =
      meter->installations > 1 ? SHARE_BEFORE + SHARE_WITHIN * part : SHARE_BEFORE * part;

  if (g_str_has_prefix (line, "I: "))
    vmctl_detail (meter->progress, fraction, line + strlen ("I: "));
  else if (is_event)
    vmctl_detail (meter->progress, fraction, line[0] == 'G' ? "downloading packages" : line);
}

static gboolean
write_in (const char *work, const char *name, const char *text, GError **error)
{
  g_autofree char *path = vmctl_path (work, name);

  return vmctl_write_file (path, text, -1, error);
}

static gboolean
add_to_image (const char *work, const char *data_file, const char *path_in_image, GError **error)
{
  g_autofree char *source = vmctl_data_path (data_file);
  g_autofree char *target = vmctl_path (work, "overlay", path_in_image);

  return vmctl_copy_file (source, target, error);
}

/* If no mirror is found, no file is written, and mmdebstrap takes its own default. */
static gboolean
write_sources (const char *work, const VmctlRecipe *recipe, GCancellable *cancellable,
               GError **error)
{
  const char *suite = recipe->suite;
  const char *chosen = recipe->mirror;
  g_autofree char *mirror =
      chosen != NULL ? g_strdup (chosen) : vmctl_mirror_find (suite, work, cancellable);

  if (mirror == NULL)
    return TRUE;

  g_autoptr (GString) sources = g_string_new (NULL);
  g_autofree char *security_suite = g_strconcat (suite, "-security", NULL);
  g_autofree char *security =
      chosen == NULL ? vmctl_mirror_find (security_suite, work, cancellable) : NULL;

  g_string_append_printf (sources, "deb %s %s main\n", mirror, suite);
  if (security != NULL)
    g_string_append_printf (sources, "deb %s %s main\n", security, security_suite);
  return write_in (work, "sources.list", sources->str, error);
}

static gboolean
write_npm_folder (const char *work, const VmctlRecipe *recipe, GError **error)
{
  g_autofree char *packages = g_strjoinv ("\n", recipe->npm);
  g_autofree char *settings = vmctl_npm_settings_from_host ();
  g_autofree char *cas = vmctl_host_extra_cas ();

  return write_in (work, "npm/packages", packages, error)
         && write_in (work, "npm/npmrc", settings, error)
         && write_in (work, "npm/extra.crt", cas, error);
}

static gboolean
lay_out_work (const char *work, const VmctlRecipe *recipe, GCancellable *cancellable,
              GError **error)
{
  g_autofree char *apt_conf = vmctl_mirror_apt_conf (cancellable);

  for (guint i = 0; recipe->run[i] != NULL; i++)
    {
      g_autofree char *name = g_strdup_printf ("steps/%u", i + 1);

      if (!write_in (work, name, recipe->run[i], error))
        return FALSE;
    }
  return write_in (work, "apt.conf", apt_conf, error)
         && write_sources (work, recipe, cancellable, error)
         && (recipe->npm[0] == NULL || write_npm_folder (work, recipe, error))
         && add_to_image (work, "cloud-init/vmctl.cfg", "etc/cloud/cloud.cfg.d/90-vmctl.cfg", error)
         && add_to_image (work, "cloud-init/vmctl-guest.service",
                          "etc/systemd/system/vmctl-guest.service", error);
}

static gboolean
make_root (VmctlStore *store, const VmctlRecipe *recipe, const char *work,
           GCancellable *cancellable, GError **error)
{
  g_autofree char *script = vmctl_helper_path ("vmctl-mkroot");
  g_autofree char *size = g_strdup_printf ("%" G_GINT64_FORMAT, recipe->disk);
  Meter meter = { .progress = &store->progress };
  g_auto (VmctlTranscript) transcript = { .on_line = follow_output, .data = &meter };

  if (run_as_root (
          VMCTL_ARGV ("sh", script, work, size, recipe->suite, "--include", recipe->all_packages),
          &transcript, cancellable, NULL))
    return TRUE;
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "the installation failed");
  vmctl_transcript_explain (&transcript, error);
  vmctl_error_append (error, "Check %s, and that `apt-get update` works on this host.",
                      recipe->path);
  return FALSE;
}

static gboolean
keep_results (const char *work, VmctlLayer *layer, GCancellable *cancellable, GError **error)
{
  g_autofree char *raw = vmctl_path (work, "disk.raw");

  for (const char *const *name = VMCTL_ARGV (VMCTL_TEMPLATE_FILES); *name != NULL; name++)
    {
      g_autofree char *from = vmctl_path (work, *name);
      g_autofree char *to = vmctl_layer_file (layer, *name);

      if (rename (from, to) < 0)
        return vmctl_fail_errno (error, "can't keep %s", from);
    }
  return vmctl_layer_take_raw_disk (layer, raw, cancellable, error);
}

gboolean
vmctl_bootstrap (VmctlStore *store, const VmctlRecipe *recipe, VmctlLayer *layer,
                 GCancellable *cancellable, GError **error)
{
  g_autofree char *work = vmctl_layer_file (layer, WORK);

  vmctl_step (&store->progress, "Building template '%s' (once; it takes a few minutes)",
              vmctl_layer_owner (layer));
  vmctl_detail (&store->progress, 0, "finding a mirror");

  gboolean built = lay_out_work (work, recipe, cancellable, error)
                   && make_root (store, recipe, work, cancellable, error)
                   && keep_results (work, layer, cancellable, error);

  built &= vmctl_bootstrap_clear_work (layer->dir, built ? error : NULL);
  vmctl_step_done (&store->progress);
  return built;
}
