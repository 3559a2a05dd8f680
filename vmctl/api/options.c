/* VmctlOptions, the public wrapper of a request. */
#include "api/objects-private.h"

G_DEFINE_FINAL_TYPE (VmctlOptions, vmctl_options, G_TYPE_OBJECT)

static void
vmctl_options_finalize (GObject *object)
{
  VmctlRequest *request = &VMCTL_OPTIONS (object)->request;

  g_free (request->agent);
  g_ptr_array_unref (request->options);
  g_strfreev (request->command);
  G_OBJECT_CLASS (vmctl_options_parent_class)->finalize (object);
}

static void
vmctl_options_class_init (VmctlOptionsClass *class)
{
  G_OBJECT_CLASS (class)->finalize = vmctl_options_finalize;
}

static void
vmctl_options_init (VmctlOptions *options)
{
  options->request.options = g_ptr_array_new_with_free_func (g_free);
}

VmctlOptions *
vmctl_options_new (void)
{
  return g_object_new (VMCTL_TYPE_OPTIONS, NULL);
}

VmctlOptions *
vmctl_options_copy (VmctlOptions *options)
{
  VmctlOptions *copy = options != NULL ? vmctl_options_new () : NULL;

  if (copy == NULL)
    return NULL;
  g_ptr_array_unref (copy->request.options);
  copy->request = options->request;
  copy->request.agent = g_strdup (options->request.agent);
  copy->request.command = g_strdupv (options->request.command);
  copy->request.options =
      g_ptr_array_copy (options->request.options, (GCopyFunc) (GCallback) g_strdup, NULL);
  return copy;
}

void
vmctl_options_set_agent (VmctlOptions *options, const char *agent)
{
  g_free (options->request.agent);
  options->request.agent = g_strdup (agent);
}

void
vmctl_options_add (VmctlOptions *options, const char *key, const char *value)
{
  g_return_if_fail (key != NULL && value != NULL);

  g_ptr_array_add (options->request.options, g_strdup (key));
  g_ptr_array_add (options->request.options, g_strdup (value));
}

void
vmctl_options_set_command (VmctlOptions *options, const char *const *argv)
{
  g_strfreev (options->request.command);
  options->request.command = g_strdupv ((char **) argv);
}

void
vmctl_options_set_terminal (VmctlOptions *options, guint rows, guint columns)
{
  options->request.terminal = TRUE;
  options->request.rows = rows;
  options->request.columns = columns;
}

void
vmctl_options_merge_stderr (VmctlOptions *options)
{
  options->request.merge_stderr = TRUE;
}
