/* Runs the library's calls, which all block, in threads, so that the window never freezes. */
#pragma once

#include "app/app.h"

/* What a job is given, and what it finds. The job owns all of it. */
typedef struct
{
  App *app;
  VmctlClient *client;
  GCancellable *cancellable; /* Cancelled when its widget is destroyed. */
  JsonObject *data;
  GObject *object;
  GError *error;
} Job;

Job *job_new (App *app);

/* Takes @job. @work runs in a thread, and then @done in the main one, unless @widget is gone. */
void job_start (Job *job, GtkWidget *widget, void (*work) (Job *job),
                void (*done) (Job *job, GtkWidget *widget));

/* Takes @node, and keeps it in the job's data. FALSE if it is NULL. */
gboolean job_keep (Job *job, const char *key, JsonNode *node);

/* Work: ends the session whose "id" is in the job's data. */
void job_stop_session (Job *job);
/* Work: waits for its end. */
void job_await_session (Job *job);

/* "" for a member that is missing or no text. */
const char *text_of (JsonObject *object, const char *key);
guint length_of (JsonObject *object, const char *key);
JsonObject *item_of (JsonObject *object, const char *key, guint index);
