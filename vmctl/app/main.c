/* vmctl-app: opens the window, or with --view one session's desktop. */
#include "app/app.h"

#include <locale.h>

static void
load_style (void)
{
  g_autoptr (GtkCssProvider) style = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (style, "/vmctl/style.css");
  gtk_style_context_add_provider_for_screen (gdk_screen_get_default (), GTK_STYLE_PROVIDER (style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
  gtk_icon_theme_add_resource_path (gtk_icon_theme_get_default (), "/vmctl/icons");
  gtk_window_set_default_icon_name ("vmctl");
}

static int
fail (const GError *error, int status)
{
  g_auto (GStrv) lines = g_strsplit (error->message, "\n", -1);
  g_autofree char *text = g_strjoinv ("\n  ", lines);

  g_printerr ("vmctl: %s\n", text);
  return status;
}

int
main (int argc, char **argv)
{
  g_autofree char *session = NULL;
  const GOptionEntry options[] = {
    { "view", 0, 0, G_OPTION_ARG_STRING, &session,
      N_ ("Only show the desktop of a running session"), N_ ("SESSION") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GError) error = NULL;
  static App app;

  setlocale (LC_ALL, "");
  bindtextdomain ("vmctl", LOCALE_DIR);
  bind_textdomain_codeset ("vmctl", "UTF-8");
  textdomain ("vmctl");
  signal (SIGPIPE, SIG_IGN);
  if (!gtk_init_with_args (&argc, &argv, NULL, options, "vmctl", &error))
    {
      if (error != NULL && error->domain == G_OPTION_ERROR && error->code != G_OPTION_ERROR_FAILED)
        return fail (error, 2);
      g_printerr ("%s\n",
                  _ ("vmctl: there is no display to open a window on\n  In a terminal, use `vmctl "
                     "start`, `vmctl session screenshot` and `vmctl session input`."));
      return 1;
    }
  load_style ();
  app.client = vmctl_client_new (NULL);
  if (session == NULL)
    window_open (&app);
  else if (!viewer_open (&app, session, &error))
    return fail (error, 1);
  g_signal_connect (app.window, "destroy", G_CALLBACK (gtk_main_quit), NULL);
  gtk_main ();

  /* Each call that is under way holds the client. Let it finish, or clear up if it was cancelled.
   */
  g_object_add_weak_pointer (G_OBJECT (app.client), (gpointer *) &app.client);
  g_object_unref (app.client);
  while (app.client != NULL)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
