/* The window of `vmctl session view`: a desktop, and nothing else. */
#include "app/calls.h"

#define WIDTH 1280
#define HEIGHT 800

gboolean
viewer_open (App *app, const char *session, GError **error)
{
  g_autoptr (VmctlRecord) found =
      calls_read_session (vmctl_client_show_session (app->client, session, error), error);
  GtkWidget *screen = found != NULL ? screen_new (app, found->start.id, error) : NULL;

  if (screen == NULL)
    return FALSE;

  GtkWidget *bar =
      g_object_new (GTK_TYPE_HEADER_BAR, "title", found->start.settings.name, "subtitle",
                    _ ("Closing this window leaves it running"), "show-close-button", TRUE, NULL);

  app->window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", WIDTH, "default-height", HEIGHT, NULL);
  gtk_header_bar_pack_start (GTK_HEADER_BAR (bar), screen_new_paste_button (app, found->start.id));
  gtk_window_set_titlebar (app->window, bar);
  gtk_container_add (GTK_CONTAINER (app->window), screen);
  g_signal_connect_object (screen, "vnc-disconnected", G_CALLBACK (gtk_window_close), app->window,
                           G_CONNECT_SWAPPED);
  gtk_widget_show_all (GTK_WIDGET (app->window));
  gtk_widget_grab_focus (screen);
  return TRUE;
}
