/* The agent's terminal as a widget. */
#include "app/widgets.h"

#include <glib-unix.h>
#include <unistd.h>
#include <vte/vte.h>

#define SCROLLBACK_LINES 10000

/* PCRE2_MULTILINE, which VTE demands; its header would be one more thing to install. */
#define MULTILINE 0x400

typedef struct
{
  App *app;
  VteTerminal *terminal;
  VmctlProcess *process;
  int input;
  int output;
  VmctlTerminalFilter *filter;
  guint reader;
  glong rows;
  glong columns;
} Conversation;

static void
on_destroy (Conversation *conversation)
{
  if (conversation->process == NULL)
    return;
  g_clear_handle_id (&conversation->reader, g_source_remove);
  close (conversation->input);
  close (conversation->output);
  vmctl_process_hang_up (conversation->process);
  g_clear_object (&conversation->process);
  g_clear_object (&conversation->filter);
}

static gboolean
on_output (int fd, GIOCondition condition, gpointer data)
{
  Conversation *conversation = data;
  guint8 block[4096];
  ssize_t count = read (fd, block, sizeof block);

  if (count <= 0)
    {
      conversation->reader = 0;
      return G_SOURCE_REMOVE;
    }

  g_autoptr (GBytes) shown =
      vmctl_terminal_filter_feed (conversation->filter, block, (gsize) count);

  if (g_bytes_get_size (shown) > 0)
    vte_terminal_feed (conversation->terminal, g_bytes_get_data (shown, NULL),
                       (gssize) g_bytes_get_size (shown));
  return G_SOURCE_CONTINUE;
}

/* If the agent reads nothing, the keys are dropped, so that the window never waits for it. */
static void
on_typed (Conversation *conversation, const char *text, guint size)
{
  if (conversation->process != NULL && write (conversation->input, text, size) < 0)
    gtk_widget_error_bell (GTK_WIDGET (conversation->terminal));
}

static void
on_resized (Conversation *conversation)
{
  glong rows = vte_terminal_get_row_count (conversation->terminal);
  glong columns = vte_terminal_get_column_count (conversation->terminal);

  if (conversation->process != NULL
      && (rows != conversation->rows || columns != conversation->columns))
    vmctl_process_resize (conversation->process, (guint) rows, (guint) columns);
  conversation->rows = rows;
  conversation->columns = columns;
}

/* Ctrl+V pastes, and Ctrl+C copies a selection, as everywhere else on a desktop. */
static gboolean
on_key (Conversation *conversation, const GdkEventKey *event)
{
  guint key = event->state & GDK_CONTROL_MASK ? gdk_keyval_to_lower (event->keyval) : 0;

  if (key == GDK_KEY_v)
    vte_terminal_paste_clipboard (conversation->terminal);
  else if (key == GDK_KEY_c && vte_terminal_get_has_selection (conversation->terminal))
    vte_terminal_copy_clipboard_format (conversation->terminal, VTE_FORMAT_TEXT);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
on_link_answered (GObject *dialog, int response, App *app)
{
  if (response == GTK_RESPONSE_ACCEPT)
    gtk_show_uri_on_window (app->window, g_object_get_data (dialog, "link"), GDK_CURRENT_TIME,
                            NULL);
}

/* A sign-in needs links that open. The agent chose the address, which may differ from the link's
 * text, so the person is asked first. */
static gboolean
on_click (Conversation *conversation, GdkEvent *event)
{
  g_autofree char *marked = vte_terminal_hyperlink_check_event (conversation->terminal, event);
  g_autofree char *link =
      marked != NULL ? g_strdup (marked)
                     : vte_terminal_match_check_event (conversation->terminal, event, NULL);
  g_autofree char *host = NULL;

  if (link == NULL || !g_str_has_prefix (link, "https://") || !g_str_is_ascii (link)
      || strchr (link, '\\') != NULL
      || !g_uri_split_network (link, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL))
    return GDK_EVENT_PROPAGATE;

  g_autofree char *question = g_strdup_printf (_ ("Open %s in your own browser?"), host);
  GtkDialog *dialog = widgets_new_question (
      conversation->app, question,
      _ ("The agent chose this address. Open it only if you expected it, as when you sign in."));

  g_object_set_data_full (G_OBJECT (dialog), "link", g_steal_pointer (&link), g_free);
  gtk_dialog_add_buttons (dialog, _ ("_Cancel"), GTK_RESPONSE_CANCEL, _ ("_Open"),
                          GTK_RESPONSE_ACCEPT, NULL);
  g_signal_connect (dialog, "response", G_CALLBACK (on_link_answered), conversation->app);
  gtk_widget_show (GTK_WIDGET (dialog));
  return GDK_EVENT_STOP;
}

GtkWidget *
conversation_new (App *app, VmctlProcess *process)
{
  GtkWidget *widget = g_object_new (VTE_TYPE_TERMINAL, "scrollback-lines", SCROLLBACK_LINES,
                                    "allow-hyperlink", TRUE, "audible-bell", FALSE, NULL);
  Conversation *conversation = widgets_attach_state (widget, sizeof *conversation, NULL);
  VteRegex *links = vte_regex_new_for_match ("https://[!#-;=?-~]+", -1, MULTILINE, NULL);

  *conversation = (Conversation){ app, VTE_TERMINAL (widget), g_object_ref (process),
                                  vmctl_process_take_stream (process, STDIN_FILENO),
                                  vmctl_process_take_stream (process, STDOUT_FILENO) };
  conversation->filter = vmctl_terminal_filter_new (
      vmctl_process_has_raw_terminal (process) ? VMCTL_TERMINAL_RAW : VMCTL_TERMINAL_INTERACTIVE);
  g_unix_set_fd_nonblocking (conversation->input, TRUE, NULL);

  /* A lower priority than drawing and VTE's own work, so that a flood of output waits for the
   * window. */
  conversation->reader = g_unix_fd_add_full (G_PRIORITY_LOW, conversation->output,
                                             G_IO_IN | G_IO_HUP, on_output, conversation, NULL);
  vte_terminal_match_set_cursor_name (
      conversation->terminal, vte_terminal_match_add_regex (conversation->terminal, links, 0),
      "pointer");
  vte_regex_unref (links);
  g_signal_connect_swapped (widget, "destroy", G_CALLBACK (on_destroy), conversation);
  g_signal_connect_swapped (widget, "commit", G_CALLBACK (on_typed), conversation);
  g_signal_connect_swapped (widget, "key-press-event", G_CALLBACK (on_key), conversation);
  g_signal_connect_swapped (widget, "button-press-event", G_CALLBACK (on_click), conversation);
  g_signal_connect_data (widget, "size-allocate", G_CALLBACK (on_resized), conversation, NULL,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  return widget;
}
