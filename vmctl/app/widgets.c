/* The few shapes that the pages are made of. */
#include "app/widgets.h"

#define SPACING 10
#define COLUMN_WIDTH 680
#define MARGIN 24
/* A window is as tall as its texts would be at their narrowest. */
#define TEXT_WIDTH 40

typedef struct
{
  GDestroyNotify clear;
  gpointer state;
} Holder;

GtkWidget *
widgets_new_page (GtkWidget **column)
{
  GtkWidget *page = gtk_scrolled_window_new (NULL, NULL);

  *column = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", SPACING,
                          "margin", MARGIN, "halign", GTK_ALIGN_CENTER, "width-request",
                          COLUMN_WIDTH, NULL);
  gtk_scrolled_window_set_policy (GTK_SCROLLED_WINDOW (page), GTK_POLICY_NEVER,
                                  GTK_POLICY_AUTOMATIC);
  gtk_container_add (GTK_CONTAINER (page), *column);
  gtk_container_set_focus_vadjustment (
      GTK_CONTAINER (*column), gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (page)));
  return page;
}

GtkWidget *
widgets_add (GtkWidget *parent, GtkWidget *child, gboolean expands)
{
  gtk_box_pack_start (GTK_BOX (parent), child, expands, TRUE, 0);
  gtk_widget_show_all (child);
  return child;
}

GtkWidget *
widgets_add_row (GtkWidget *parent)
{
  return widgets_add (parent, gtk_box_new (GTK_ORIENTATION_HORIZONTAL, SPACING), FALSE);
}

static GtkWidget *
add_styled (GtkWidget *parent, GtkWidget *child, const char *style)
{
  g_auto (GStrv) classes = g_strsplit (style != NULL ? style : "", " ", -1);

  for (GStrv class = classes; *class != NULL; class ++)
    gtk_style_context_add_class (gtk_widget_get_style_context (child), *class);
  return widgets_add (parent, child, FALSE);
}

GtkWidget *
widgets_add_text (GtkWidget *parent, const char *text, const char *style)
{
  GtkWidget *label = g_object_new (
      GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "width-chars",
      TEXT_WIDTH, "max-width-chars", TEXT_WIDTH, "hexpand", TRUE, "xalign", 0.0, NULL);

  add_styled (parent, label, style);
  gtk_box_set_child_packing (GTK_BOX (parent), label,
                             gtk_orientable_get_orientation (GTK_ORIENTABLE (parent))
                                 == GTK_ORIENTATION_HORIZONTAL,
                             TRUE, 0, GTK_PACK_START);
  return label;
}

void
widgets_add_title (GtkWidget *parent, const char *text, GtkWidget *target)
{
  GtkWidget *label = widgets_add_text (parent, "", "section");

  gtk_label_set_text_with_mnemonic (GTK_LABEL (label), text);
  gtk_label_set_mnemonic_widget (GTK_LABEL (label), target);
  gtk_widget_set_margin_top (label, SPACING / 2);
}

GtkWidget *
widgets_add_button (GtkWidget *parent, const char *label, const char *style, GCallback clicked,
                    gpointer data)
{
  GtkWidget *button = gtk_button_new_with_mnemonic (label);

  g_signal_connect_swapped (button, "clicked", clicked, data);
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  return add_styled (parent, button, style);
}

GtkWidget *
widgets_add_problem (GtkWidget *parent, const char *text, const char *details)
{
  GtkWidget *box = add_styled (parent, gtk_box_new (GTK_ORIENTATION_VERTICAL, SPACING), "caution");
  g_autofree char *valid = g_utf8_make_valid (details != NULL ? details : "", -1);

  widgets_add_text (box, text, NULL);
  if (*valid != '\0')
    {
      GtkWidget *expander = gtk_expander_new (_ ("Details, for someone who helps you"));
      GtkWidget *inner = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

      gtk_label_set_selectable (GTK_LABEL (widgets_add_text (inner, valid, "monospace")), TRUE);
      gtk_container_add (GTK_CONTAINER (expander), inner);
      widgets_add (box, expander, FALSE);
    }
  return box;
}

static void
destroy_child (GtkWidget *child, gpointer data)
{
  gtk_widget_destroy (child);
}

void
widgets_clear (GtkWidget *box)
{
  gtk_container_foreach (GTK_CONTAINER (box), destroy_child, NULL);
}

static void
free_holder (gpointer data)
{
  g_autofree Holder *holder = data;

  if (holder->clear != NULL)
    holder->clear (holder->state);
  g_free (holder->state);
}

gpointer
widgets_attach_state (GtkWidget *page, gsize size, GDestroyNotify clear)
{
  Holder holder = { clear, g_malloc0 (size) };

  g_object_set_data_full (G_OBJECT (page), "state", g_memdup2 (&holder, sizeof holder),
                          free_holder);
  return holder.state;
}

gpointer
widgets_get_state (GtkWidget *page)
{
  return ((const Holder *) g_object_get_data (G_OBJECT (page), "state"))->state;
}

GtkDialog *
widgets_new_question (App *app, const char *question, const char *explanation)
{
  GtkWidget *dialog =
      gtk_message_dialog_new (app->window, GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT,
                              GTK_MESSAGE_QUESTION, GTK_BUTTONS_NONE, "%s", question);

  gtk_message_dialog_format_secondary_text (GTK_MESSAGE_DIALOG (dialog), "%s", explanation);
  g_signal_connect_after (dialog, "response", G_CALLBACK (gtk_widget_destroy), NULL);
  return GTK_DIALOG (dialog);
}
