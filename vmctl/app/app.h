/* vmctl-app: one window that takes a person from a task to keeping or undoing its result. Each step
 * is a page, which is made when it is shown and destroyed when the next one is. */
#pragma once

#include <gtk/gtk.h>
#include <vmctl/vmctl.h>

#include <glib/gi18n.h>

#define DEFAULT_AGENT "assistant"

typedef struct
{
  VmctlClient *client;
  GtkWindow *window;
  GtkWidget *navigation;
  GtkWidget *page;
  const char *running; /* The id of the session on the page, or NULL. */

  /* Gives the page the library's progress reports. May be NULL. */
  void (*on_progress) (GtkWidget *page, VmctlProgressKind kind, const char *text, double fraction);
} App;

void window_open (App *app);

/* With @may_leave, the title bar offers a new task and the history. */
void window_show (App *app, GtkWidget *page, gboolean may_leave);

/* The pages. prepare_show() gets @agent ready, and then starts it with @options; with NULL for
 * those, it goes on to the start page. */
void prepare_show (App *app, const char *agent, VmctlOptions *options);
void sign_in_show (App *app, const char *agent, VmctlOptions *task);
void start_show (App *app);
void running_show (App *app, const char *id);
void result_show (App *app, const char *id);
void history_show (App *app);

/* The window of `vmctl session view`. FALSE if there is nothing to see. */
gboolean viewer_open (App *app, const char *session, GError **error);

/* Parts of the running page. */
GtkWidget *screen_new (App *app, const char *session, GError **error);
GtkWidget *screen_new_paste_button (App *app, const char *session);
GtkWidget *conversation_new (App *app, VmctlProcess *process);
GtkWidget *questions_new (App *app, const char *session, VmctlMonitor *monitor);
