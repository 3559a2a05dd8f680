/* Turns network events into log entries, in bounded space whatever the guest does. Repeats are
 * counted, and written ever less often. A flood of different names is folded into one entry for
 * their domain, and leaves room for the others. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct VmctlTally VmctlTally;

typedef struct
{
  const char *type;
  const char *host;
  guint16 port;
  const char *protocol;
  gboolean allowed;
  const char *rule; /* These three may be NULL. */
  const char *reason;
  const char *fix; /* The rule that would allow it. */
} VmctlEvent;

typedef void (*VmctlTallyFunc) (JsonObject *entry, gpointer data);

/* With @is_timed, entries come by themselves from the default main context. */
VmctlTally *vmctl_tally_new (VmctlTallyFunc write, gpointer data, gboolean is_timed);
void vmctl_tally_free (VmctlTally *tally);

/* @count is 1 for an attempt, and 0 for further bytes of one that was counted. */
void vmctl_tally_add (VmctlTally *tally, const VmctlEvent *event, guint count, guint64 sent,
                      guint64 received);
/* Lets a second go by, and writes what is due. FALSE once nothing is waiting. */
gboolean vmctl_tally_tick (VmctlTally *tally);
/* Writes everything that is waiting. */
void vmctl_tally_flush (VmctlTally *tally);
