/* Brings the user's files for an agent to the stage, and chooses how to rewrite each. */
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "project/mixed/tokens.h"
#include "project/rules.h"
#include "session/mine/mine.h"

#define MAX_WANTED 1000

typedef struct
{
  Mine mine;
  gboolean is_imported; /* Of the file that is being brought. */
} Gathering;

static void
free_wanted (MineWanted *wanted)
{
  g_free (wanted->source);
  g_free (wanted->path);
  g_free (wanted->referrer);
  g_free (wanted);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MineWanted, free_wanted)

static void
clear_gathering (Gathering *gathering)
{
  Mine *mine = &gathering->mine;

  g_queue_clear_full (&mine->wanted, (GDestroyNotify) free_wanted);
  g_clear_pointer (&mine->paths, mine_paths_free);
  g_clear_pointer (&mine->filter, vmctl_filter_free);
  vmctl_policy_free (mine->policy);
  g_ptr_array_unref (mine->files);
  g_ptr_array_unref (mine->plain);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Gathering, clear_gathering)

void
mine_want (Mine *mine, const MinePlace *place, const char *source, const char *path,
           gboolean is_imported)
{
  MineWanted wanted = { g_strdup (source), g_strdup (path), g_strdup (place->file->real),
                        is_imported };

  g_queue_push_tail (&mine->wanted, g_memdup2 (&wanted, sizeof wanted));
}

gboolean
mine_matches (const char *pattern, const char *text)
{
  return text != NULL && g_regex_match_simple (pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Agents read UTF-8, and a mark at the start makes some refuse their settings. */
static void
decode (GString *content)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (content->str, content->len);
  VmctlEncoding encoding = VMCTL_NARROW;
  g_autofree char *text = vmctl_text_has_utf16_mark (content->str, content->len)
                              ? vmctl_tokens_decode (bytes, &encoding)
                              : NULL;

  if (encoding != VMCTL_NARROW)
    g_string_assign (content, text);
  if (g_str_has_prefix (content->str, "\xef\xbb\xbf") && strlen (content->str) == content->len)
    g_string_erase (content, 0, 3);
}

static gboolean
rewrite_text (Gathering *gathering, const VmctlStagedFile *file, GString *content, GError **error)
{
  Mine *mine = &gathering->mine;
  MinePlace place = { file };
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (VmctlSpan));

  if (!mine_remove_tokens (mine, &place, content, spans, &(gboolean){ FALSE }, error))
    return FALSE;
  if (strlen (content->str) != content->len)
    return mine->entry != NULL
           || vmctl_fail (error, NOT_SUPPORTED,
                          "it is neither text nor a script; add it to 'copy'");
  /* A skill or a plugin may be a stranger's, so what it names is not brought. */
  if (gathering->is_imported
      || (g_str_has_suffix (file->path, ".md")
          && (file->is_named
              || (mine->entry != NULL && mine_matches ("/rules$", mine->entry->path)))))
    mine_find_imports (mine, &place, content->str);
  mine_move_paths (mine, &place, content);
  return TRUE;
}

/* The parser takes only tables, and Gemini's key bindings are a list. NULL for any other text. */
static VmctlConfig *
parse_list (const GString *content)
{
  g_autofree char *text = g_strconcat ("{\"\": ", content->str, "\n}", NULL);
  vmctl_autoconfig VmctlConfig *table =
      vmctl_config_parse (text, strlen (text), FALSE, &(VmctlConfigProblem){ 0 });
  VmctlConfig *list = table != NULL && table->first == table->last ? table->first : NULL;

  if (list == NULL || list->kind != VMCTL_CONFIG_LIST)
    return NULL;
  table->first = table->last = NULL;
  return list;
}

/* A file in a folder counts as settings only if it starts servers or hooks, and can be read. */
static gboolean
rewrite (const VmctlStagedFile *file, GString *content, gpointer data, GError **error)
{
  Gathering *gathering = data;
  gboolean is_entry = file->is_named && gathering->mine.entry != NULL;
  gboolean is_toml = vmctl_config_is_toml (file->path);
  VmctlConfigProblem problem;

  decode (content);
  if (!mine_matches ("\\.(jsonc?|toml)$", file->path)
      || !(is_entry || mine_matches ("(mcp|hooks|settings)[^/]*$", file->path)
           || strstr (content->str, "mcpServers") != NULL
           || strstr (content->str, "mcp_servers") != NULL))
    return rewrite_text (gathering, file, content, error);

  vmctl_autoconfig VmctlConfig *config =
      vmctl_config_parse (content->str, content->len, is_toml, &problem);

  /* An entry that names keys expects a table. */
  if (config == NULL && !is_toml && !(is_entry && *gathering->mine.entry->names != NULL))
    config = parse_list (content);
  if (config == NULL)
    return is_entry ? vmctl_fail (error, INVALID_DATA,
                                  "can't use %s: %s\nCorrect the file, or set `my-settings: false` "
                                  "in config.yaml.",
                                  file->source, problem.text)
                    : rewrite_text (gathering, file, content, error);
  if (!mine_rewrite_settings (&gathering->mine, file, config, error))
    return FALSE;

  g_autofree char *text = vmctl_config_print (config, is_toml);

  g_string_assign (content, text);
  return TRUE;
}

static gboolean
bring (Gathering *gathering, VmctlStageJob job, GPtrArray *brought, GError **error)
{
  const Mine *mine = &gathering->mine;

  /* A copy to such a path would be a write to the user's own folder. */
  VMCTL_FOREACH (VmctlArea, area, mine->session->share->areas)
    if (vmctl_path_within (job.path, area->guest))
      return TRUE;
  if (vmctl_stage_has (mine->stage, job.path) && job.referrer != NULL)
    return TRUE;
  job.rewrite = rewrite;
  job.data = gathering;
  if (!vmctl_stage_add (mine->stage, &job, error))
    return FALSE;
  if (vmctl_stage_has (mine->stage, job.path))
    g_ptr_array_add (brought, vmctl_copy_copy (&(VmctlCopy){ job.source, job.path, job.source }));
  return TRUE;
}

GPtrArray *
mine_gather (VmctlStore *store, VmctlStage *stage, const MineSession *session, GError **error)
{
  g_autoptr (GPtrArray) brought = vmctl_list_new (&vmctl_copy_type);
  g_auto (Gathering) gathering = {
    { store, stage, session, vmctl_user_files_find (session->spec->user_files),
      .policy = vmctl_policy_new (), .plain = g_ptr_array_new_with_free_func (g_free) }
  };
  Mine *mine = &gathering.mine;

  if (mine->files->len == 0)
    return g_steal_pointer (&brought);
  if ((mine->filter = vmctl_filter_load (store, error)) == NULL)
    return NULL;
  vmctl_policy_apply (mine->policy, &session->network->gateway);
  mine->paths = mine_paths_new (session, mine->files);
  VMCTL_FOREACH (VmctlUserFile, file, mine->files)
    {
      mine->entry = file;
      if (!bring (
              &gathering,
              (VmctlStageJob){ file->source, file->path, NULL, file->names, file->has_only_names },
              brought, error))
        return NULL;
    }
  mine->entry = NULL;
  while (mine->wanted.length > 0 && brought->len < MAX_WANTED)
    {
      g_autoptr (MineWanted) wanted = g_queue_pop_head (&mine->wanted);

      gathering.is_imported = wanted->is_imported;
      if (!bring (&gathering, (VmctlStageJob){ wanted->source, wanted->path, wanted->referrer },
                  brought, error))
        return NULL;
    }
  mine_sum_up_tokens (mine);
  if (mine->wanted.length > 0)
    vmctl_stage_say (stage, "your settings name more than %d files, and the rest are left out",
                     MAX_WANTED);
  return g_steal_pointer (&brought);
}
