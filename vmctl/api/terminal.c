/* VmctlTerminalFilter, the public wrapper of the terminal's parser. */
#include "terminal/parser.h"
#include "vmctl/vmctl.h"

struct _VmctlTerminalFilter
{
  GObject parent;
  VmctlTerminalParser *parser;
};

G_DEFINE_FINAL_TYPE (VmctlTerminalFilter, vmctl_terminal_filter, G_TYPE_OBJECT)

static void
vmctl_terminal_filter_finalize (GObject *object)
{
  g_clear_pointer (&VMCTL_TERMINAL_FILTER (object)->parser, vmctl_terminal_parser_free);
  G_OBJECT_CLASS (vmctl_terminal_filter_parent_class)->finalize (object);
}

static void
vmctl_terminal_filter_class_init (VmctlTerminalFilterClass *class)
{
  G_OBJECT_CLASS (class)->finalize = vmctl_terminal_filter_finalize;
}

static void
vmctl_terminal_filter_init (VmctlTerminalFilter *filter)
{
}

VmctlTerminalFilter *
vmctl_terminal_filter_new (VmctlTerminalPolicy policy)
{
  VmctlTerminalFilter *filter = g_object_new (VMCTL_TYPE_TERMINAL_FILTER, NULL);

  filter->parser = vmctl_terminal_parser_new (policy, g_get_charset (NULL));
  return filter;
}

GBytes *
vmctl_terminal_filter_feed (VmctlTerminalFilter *filter, const guint8 *data, gsize size)
{
  GString *shown = g_string_sized_new (size);

  if (size > 0)
    vmctl_terminal_parser_feed (filter->parser, (const char *) data, size, shown);
  return g_string_free_to_bytes (shown);
}

gboolean
vmctl_terminal_filter_is_at_rest (VmctlTerminalFilter *filter)
{
  return vmctl_terminal_parser_is_at_rest (filter->parser);
}

guint64
vmctl_terminal_filter_count_copies (VmctlTerminalFilter *filter)
{
  return vmctl_terminal_parser_count (filter->parser, VMCTL_CLIPBOARD_SET);
}

char *
vmctl_terminal_filter_get_reset (VmctlTerminalFilter *filter)
{
  return vmctl_terminal_modes_undo (vmctl_terminal_parser_get_modes (filter->parser));
}
