/* Words the news of a running session. */
#include "acp/news.h"

#include "base/fd.h"
#include "base/text.h"
#include "history/inspect.h"
#include "history/record.h"
#include "model/held.h"
#include "session/link.h"

#define SYNC_SECONDS 2
#define MAX_NAMED 5
#define MAX_TOLD 1000

static char *
describe_held (VmctlStore *store, const VmctlRecord *record)
{
  const char *name = record->start.settings.name;
  gboolean is_review = record->start.settings.share == VMCTL_SHARE_REVIEW;
  g_autoptr (VmctlEvidence) evidence = record->start.settings.share == VMCTL_SHARE_LIVE
                                           ? vmctl_evidence_new (store, record, NULL)
                                           : NULL;
  g_autoptr (VmctlDiff) diff =
      evidence != NULL ? vmctl_evidence_diff (evidence, (VmctlExamination){ "held" }, NULL, NULL)
                       : NULL;
  g_autoptr (GPtrArray) waiting = diff != NULL ? vmctl_changes_list_waiting (diff->project) : NULL;
  g_autoptr (GString) paths = g_string_new (NULL);

  if (is_review)
    return g_strdup_printf ("the agent works on a copy; see its changes with `vmctl session diff "
                            "%s`, and take them with `vmctl session apply %s` once it has stopped",
                            name, name);
  if (waiting == NULL || waiting->len == 0)
    return NULL;
  for (guint i = 0; i < MIN (waiting->len, MAX_NAMED); i++)
    g_string_append_printf (paths, "%s%s", i > 0 ? ", " : "",
                            ((const VmctlChange *) waiting->pdata[i])->path);
  if (waiting->len > MAX_NAMED)
    g_string_append_printf (paths, " and %u more", waiting->len - MAX_NAMED);
  return g_strdup_printf ("held, and not in your project: %s; read with `vmctl session diff %s "
                          "--only held --patch`, and then take with `vmctl session apply %s`",
                          paths->str, name, name);
}

char *
vmctl_acp_news (VmctlStore *store, const char *session, GHashTable *told)
{
  g_autoptr (VmctlRecord) stored = vmctl_session_load (store, session, NULL);
  g_autoptr (VmctlRecord) record =
      stored != NULL && vmctl_link_sync (store, stored, vmctl_deadline (SYNC_SECONDS))
          ? vmctl_session_load (store, session, NULL)
          : NULL;

  if (record == NULL || record->stand_in)
    return NULL;

  g_autofree char *how = g_strdup_printf ("vmctl session allow %s ", record->start.settings.name);
  g_auto (GStrv) lines = vmctl_denials_describe (record->denied, record->failures, how, "");
  g_autofree char *held = describe_held (store, record);
  g_autoptr (GString) news = g_string_new (NULL);

  if (held != NULL)
    vmctl_strv_add (&lines, held);
  /* The lines hold the guest's words, so they go into a block of code. */
  for (GStrv line = lines; *line != NULL && g_hash_table_size (told) < MAX_TOLD; line++)
    {
      g_autofree char *printable = vmctl_text_printable (*line);

      if (g_hash_table_add (told, g_strdup (printable)))
        g_string_append_printf (news, "vmctl: %s\n", printable);
    }
  return news->len > 0 ? g_strconcat ("\n\n```\n", news->str, "```\n", NULL) : NULL;
}
