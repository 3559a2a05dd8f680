/* The shapes that pages are made of. Each add function puts a widget into the box @parent. */
#pragma once

#include "app/app.h"

/* A column of readable width that scrolls. Gives the page, and *@column to fill. */
GtkWidget *widgets_new_page (GtkWidget **column);

GtkWidget *widgets_add (GtkWidget *parent, GtkWidget *child, gboolean expands);
GtkWidget *widgets_add_row (GtkWidget *parent);

/* @style is a class of style.css or of the theme, or NULL. The text is never markup. */
GtkWidget *widgets_add_text (GtkWidget *parent, const char *text, const char *style);

/* A title whose mnemonic leads to @target. */
void widgets_add_title (GtkWidget *parent, const char *text, GtkWidget *target);

/* @clicked gets @data. */
GtkWidget *widgets_add_button (GtkWidget *parent, const char *label, const char *style,
                               GCallback clicked, gpointer data);

/* Shows @text, with the library's own message @details folded away below it. */
GtkWidget *widgets_add_problem (GtkWidget *parent, const char *text, const char *details);

void widgets_clear (GtkWidget *box);

/* Gives @page a zeroed struct that lasts as long as it does. */
gpointer widgets_attach_state (GtkWidget *page, gsize size, GDestroyNotify clear);
gpointer widgets_get_state (GtkWidget *page);

/* A dialog with no buttons yet, which destroys itself after any response. */
GtkDialog *widgets_new_question (App *app, const char *question, const char *explanation);
