/* The part of the result page that shows held changes, and asks about them. */
#include "app/held.h"

#include "app/widgets.h"
#include "app/words.h"
#include "base/text.h"
#include "model/excerpt.h"

#define MAX_SHOWN 20
#define MAX_ROWS 300
#define COLUMNS 70

typedef struct
{
  HeldAnswerFunc func;
  gpointer data;
  GPtrArray *changes;
  gboolean is_allowed;
} Answer;

static void
give_answer (const Answer *answer)
{
  answer->func (answer->data, answer->changes, answer->is_allowed);
}

static void
free_answer (gpointer answer)
{
  g_ptr_array_unref (((Answer *) answer)->changes);
  g_free (answer);
}

static void
add_answer (GtkWidget *row, const char *label, Answer answer)
{
  Answer *kept = g_memdup2 (&answer, sizeof answer);

  g_ptr_array_ref (kept->changes);
  g_object_set_data_full (
      G_OBJECT (widgets_add_button (row, label, NULL, G_CALLBACK (give_answer), kept)), "answer",
      kept, free_answer);
}

/* Gives the change's box, or NULL if the box doesn't show all of it. */
static GtkWidget *
add_change (GtkWidget *column, const VmctlChange *change)
{
  g_autofree char *title = words_for_held (change);
  g_auto (VmctlExcerpt) excerpt = vmctl_excerpt_make (change, COLUMNS, MAX_ROWS);
  g_autofree char *lines = g_strjoinv ("\n", (GStrv) excerpt.rows->pdata);
  GtkWidget *box = widgets_add_problem (column, title, NULL);

  if (change->flags->len > 0)
    widgets_add_text (box, ((VmctlFlag *) change->flags->pdata[0])->why, "dim-label");
  if (*lines != '\0')
    widgets_add_text (box, lines, "monospace");
  if (excerpt.is_whole)
    return box;
  widgets_add_text (box, _ ("Not all of it can be shown, so it can't be allowed here."), NULL);
  return NULL;
}

void
held_add (GtkWidget *column, const char *session, const GPtrArray *changes, HeldAnswerFunc func,
          gpointer data)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new ();
  g_autoptr (GPtrArray) whole = g_ptr_array_new ();
  gboolean is_waiting = FALSE;

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->held && change->routine == NULL)
      g_ptr_array_add (held, change);
  if (held->len == 0)
    return;
  widgets_add_text (column, _ ("Held back until you allow it"), "section");
  widgets_add_text (column,
                    _ ("Programs on your computer would act on these files by themselves. Allow "
                       "only what you asked for. A line with + is added, and one with - removed."),
                    NULL);
  for (guint i = 0; i < MIN (held->len, MAX_SHOWN); i++)
    {
      VmctlChange *change = held->pdata[i];
      GtkWidget *box = add_change (column, change);
      g_autoptr (GPtrArray) one = g_ptr_array_new ();

      if (box == NULL)
        continue;
      is_waiting |= change->waiting;
      g_ptr_array_add (one, change);
      g_ptr_array_add (whole, change);
      if (held->len > 1)
        add_answer (widgets_add_row (box), _ ("Allow this one"), (Answer){ func, data, one, TRUE });
    }
  if (held->len > MAX_SHOWN)
    widgets_add_problem (column, _ ("More are held back. The report lists them all."), NULL);

  g_autofree char *command =
      g_strdup_printf (_ ("In a terminal, “vmctl session apply %s” allows them too."), session);

  gtk_label_set_selectable (GTK_LABEL (widgets_add_text (column, command, "dim-label")), TRUE);
  if (whole->len == 0)
    return;

  GtkWidget *row = widgets_add_row (column);

  add_answer (row, held->len == 1 ? _ ("_Allow it") : _ ("_Allow all that is shown in full"),
              (Answer){ func, data, whole, TRUE });
  if (is_waiting)
    add_answer (row, _ ("D_on't allow"), (Answer){ func, data, whole, FALSE });
}

void
held_add_kept_out (GtkWidget *column, const VmctlRecord *session)
{
  g_autofree char *refusals = words_for_refusals (session->refusals);
  g_autofree char *paths = vmctl_text_join_words ((const char *const *) session->taken_back);
  g_autofree char *taken_back = vmctl_text_printable (paths);

  if (*refusals != '\0')
    widgets_add_problem (column, _ ("The agent was kept from doing some things with your files."),
                         refusals);
  if (*taken_back != '\0')
    widgets_add_problem (column,
                         _ ("The agent wrote files that could make your computer run something, "
                            "and then took them back. They never reached your folder."),
                         taken_back);
}
