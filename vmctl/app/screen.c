/* A session's desktop as a widget. It shares no clipboard: text goes in only by the Paste button.
 */
#include "app/calls.h"
#include "app/widgets.h"

#include <vncdisplay.h>

GtkWidget *
screen_new (App *app, const char *session, GError **error)
{
  int socket = vmctl_client_open_display (app->client, session, error);

  if (socket < 0)
    return NULL;

  GtkWidget *screen =
      g_object_new (VNC_TYPE_DISPLAY, "scaling", TRUE, "force-size", FALSE, "keep-aspect-ratio",
                    TRUE, "shared-flag", TRUE, "can-focus", TRUE, NULL);

  vnc_display_open_fd (VNC_DISPLAY (screen), socket);
  return screen;
}

static void
on_typed (GtkWidget *button, GAsyncResult *result)
{
  App *app = g_object_get_data (G_OBJECT (button), "app");
  g_autoptr (GError) error = NULL;

  gtk_widget_set_sensitive (button, TRUE);
  if (vmctl_client_input_finish (app->client, result, &error))
    return;

  GtkDialog *dialog = widgets_new_question (app, _ ("The text could not be typed"), error->message);

  gtk_dialog_add_button (dialog, _ ("_Close"), GTK_RESPONSE_CLOSE);
  gtk_widget_show (GTK_WIDGET (dialog));
}

static void
on_paste_answered (GObject *dialog, int response, GtkWidget *button)
{
  if (response != GTK_RESPONSE_ACCEPT)
    return;

  const App *app = g_object_get_data (G_OBJECT (button), "app");
  const char *words[] = { "type", gtk_entry_get_text (g_object_get_data (dialog, "entry")), NULL };

  gtk_widget_set_sensitive (button, FALSE);
  vmctl_client_input_async (app->client, g_object_get_data (G_OBJECT (button), "session"), words,
                            FOR_WIDGET (button, on_typed, button));
}

static void
ask_for_text (GtkWidget *button, App *app)
{
  GtkDialog *dialog =
      widgets_new_question (app, _ ("Paste text into the agent's desktop"),
                            _ ("The agent can't see your clipboard. What you put here is typed "
                               "where its cursor is, and is kept in the report."));
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "activates-default", TRUE, NULL);

  widgets_add (gtk_message_dialog_get_message_area (GTK_MESSAGE_DIALOG (dialog)), entry, FALSE);
  g_object_set_data (G_OBJECT (dialog), "entry", entry);
  gtk_dialog_add_buttons (dialog, _ ("_Cancel"), GTK_RESPONSE_CANCEL, _ ("_Type it"),
                          GTK_RESPONSE_ACCEPT, NULL);
  gtk_dialog_set_default_response (dialog, GTK_RESPONSE_ACCEPT);
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_paste_answered), button, 0);
  gtk_widget_show (GTK_WIDGET (dialog));
  gtk_widget_grab_focus (entry);
}

GtkWidget *
screen_new_paste_button (App *app, const char *session)
{
  GtkWidget *button = gtk_button_new_with_mnemonic (_ ("_Paste text…"));

  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  g_object_set_data (G_OBJECT (button), "app", app);
  g_object_set_data_full (G_OBJECT (button), "session", g_strdup (session), g_free);
  g_signal_connect (button, "clicked", G_CALLBACK (ask_for_text), app);
  return button;
}
