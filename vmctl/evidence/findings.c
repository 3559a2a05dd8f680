/* Collects what vmctl-disk reports. Each level has room of its own, so that a flood of harmless
 * files can't push a dangerous one off the list. */
#include "evidence/findings.h"

#include "base/json.h"
#include "base/program.h"
#include "evidence/reader/protocol.h"

#define ROUTINE 4
#define KINDS 5
#define MAX_PACKAGES 20000
#define MAX_WORDS 64
/* What a change takes as a JSON object, beside its text. */
#define CHANGE_OVERHEAD 1500

/* For unflagged, low, medium, high and routine changes. */
static const gsize room[KINDS] = { 320u << 20, 64u << 20, 64u << 20, 128u << 20, 256u << 20 };

struct VmctlFindings
{
  VmctlRisks *risks;
  GPtrArray *changes;
  JsonArray *packages;
  JsonObject *summary;
  gsize used[KINDS];
  gint64 total;
};

VmctlFindings *
vmctl_findings_new (VmctlRisks *risks)
{
  VmctlFindings findings = { risks,
                             g_ptr_array_new_with_free_func ((GDestroyNotify) json_object_unref),
                             json_array_new (), json_object_new () };

  json_object_set_null_member (findings.summary, "unowned_blocks");
  return g_memdup2 (&findings, sizeof findings);
}

void
vmctl_findings_free (VmctlFindings *findings)
{
  g_ptr_array_unref (findings->changes);
  json_array_unref (findings->packages);
  json_object_unref (findings->summary);
  g_free (findings);
}

static void
copy_texts (JsonObject *object, VmctlBytes fields, const char *const *keys)
{
  for (; *keys != NULL; keys++)
    {
      const char *value = vmctl_fields_get (fields, *keys);

      if (value != NULL)
        vmctl_json_set_bytes (object, *keys, value);
    }
}

/* Fills @words, which has room for MAX_WORDS and a NULL. */
static gboolean
read_words (VmctlBytes fields, const char *key, const char **words)
{
  gsize count = 0;

  while (count < MAX_WORDS && (words[count] = vmctl_fields_next (&fields, key)) != NULL)
    count++;
  words[count] = NULL;
  return count > 0;
}

static void
take_change (VmctlFindings *findings, VmctlBytes fields)
{
  g_autoptr (JsonObject) change = json_object_new ();
  const char *words[MAX_WORDS + 1];

  copy_texts (change, fields, VMCTL_ARGV ("path", "change"));
  if (json_object_get_size (change) != 2)
    return;
  read_words (fields, "trait", words);
  vmctl_risks_flag (findings->risks, change, words);
  findings->total++;

  int kind = json_object_has_member (change, "routine") ? ROUTINE : vmctl_risk_rank_change (change);

  if (findings->used[kind] > room[kind])
    return;
  findings->used[kind] += fields.size + CHANGE_OVERHEAD;
  copy_texts (change, fields,
              VMCTL_ARGV ("type", "mode", "owner", "target", "old_type", "old_mode", "old_owner",
                          "old_target", "problem", "patch"));
  if (vmctl_fields_get (fields, "size") != NULL)
    json_object_set_int_member (change, "size", vmctl_fields_number (fields, "size"));
  if (read_words (fields, "what", words))
    vmctl_json_set_strv (change, "what", words);
  if (read_words (fields, "attribute", words))
    vmctl_json_set_strv (change, "attributes", words);
  g_ptr_array_add (findings->changes, g_steal_pointer (&change));
}

static void
take_package (VmctlFindings *findings, VmctlBytes fields)
{
  JsonObject *package = json_object_new ();

  copy_texts (package, fields, VMCTL_ARGV ("manager", "name", "version", "old_version"));
  json_object_set_string_member (package, "change",
                                 !json_object_has_member (package, "version")      ? "removed"
                                 : json_object_has_member (package, "old_version") ? "changed"
                                                                                   : "installed");
  json_array_add_object_element (findings->packages, package);
}

void
vmctl_findings_take (VmctlFindings *findings, const VmctlFrame *frame)
{
  if (frame->id == READER_CHANGE)
    take_change (findings, frame->payload);
  else if (frame->id == READER_PACKAGE && json_array_get_length (findings->packages) < MAX_PACKAGES)
    take_package (findings, frame->payload);
  else if (frame->id == READER_DONE && vmctl_fields_get (frame->payload, "unowned_blocks") != NULL)
    json_object_set_int_member (findings->summary, "unowned_blocks",
                                vmctl_fields_number (frame->payload, "unowned_blocks"));
}

static int
by_path (gconstpointer a, gconstpointer b)
{
  return strcmp (json_object_get_string_member (*(JsonObject *const *) a, "path"),
                 json_object_get_string_member (*(JsonObject *const *) b, "path"));
}

void
vmctl_findings_finish (VmctlFindings *findings, JsonObject *result)
{
  JsonArray *changes = json_array_sized_new (findings->changes->len);

  g_ptr_array_sort (findings->changes, by_path);
  for (guint i = 0; i < findings->changes->len; i++)
    json_array_add_object_element (changes, json_object_ref (findings->changes->pdata[i]));
  json_object_set_int_member (findings->summary, "changes", findings->total);
  json_object_set_int_member (findings->summary, "omitted",
                              findings->total - findings->changes->len);
  json_object_set_array_member (result, "disk", changes);
  json_object_set_array_member (result, "packages", json_array_ref (findings->packages));
  json_object_set_object_member (result, "disk_summary", json_object_ref (findings->summary));
}
