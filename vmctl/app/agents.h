/* Finds the agents that have a desktop, and what each needs for a start. */
#pragma once

#include "app/app.h"
#include "model/image.h"

typedef struct
{
  VmctlAgentInfo *info;
  gboolean takes_task;
  gboolean signs_in;
  char *key; /* The name of its first secret, or NULL. */
  gboolean has_key;
} Agent;

/* Gives @done a list of Agents, unless @widget is destroyed first. Once for each widget. */
void agents_load (App *app, GtkWidget *widget, void (*done) (gpointer data, GPtrArray *agents),
                  gpointer data);
