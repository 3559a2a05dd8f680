/* Each provider's key, its hosts, and the requests there that get the key. */
#include "net/providers.h"

#include "base/error.h"
#include "base/text.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A provider whose hosts differ in what they serve has a row for each kind. */
typedef struct
{
  const char *name;
  const char *key;
  const char *const *hosts;
  /* Each is "METHODS PATH", for every one of the hosts. NULL for hosts that serve only models. */
  const char *const *requests;
  /* What the provider's own agent asks for, can't be told not to, and works without. */
  const char *const *declined;
  const char *prefix; /* The agent takes no key that begins otherwise. */
} Row;

static const Row rows[] = {
  { "anthropic", "ANTHROPIC_API_KEY", LIST ("api.anthropic.com") },
  { "cerebras", "CEREBRAS_API_KEY", LIST ("api.cerebras.ai") },
  /* A GitHub token may be good for repositories, gists and the MCP server too. So it gets only the
   * account's plan, its administrators' settings, and the models. */
  { "copilot", "COPILOT_GITHUB_TOKEN", LIST ("api.github.com"),
    LIST ("GET /copilot_internal/user", "GET /copilot_internal/managed_settings",
          "GET /copilot_internal/content_exclusion", "GET /copilot_internal/team_customizations"),
    LIST ("GET /repos/github/copilot-cli/releases/**",
          "GET /repos/*/*/copilot_internal/embeddings_index"),
    "github_pat_" },
  { "copilot", "COPILOT_GITHUB_TOKEN",
    LIST ("api.githubcopilot.com", "api.individual.githubcopilot.com",
          "api.business.githubcopilot.com", "api.enterprise.githubcopilot.com"),
    LIST ("GET /models", "POST /models/session/**", "POST /auto", "POST /chat/completions",
          "GET,POST /responses", "POST /v1/messages/**", "POST /embeddings"),
    LIST ("GET /agents/swe/custom-agents/**") },
  { "deepseek", "DEEPSEEK_API_KEY", LIST ("api.deepseek.com") },
  { "fireworks", "FIREWORKS_API_KEY", LIST ("api.fireworks.ai") },
  { "google", "GEMINI_API_KEY", LIST ("generativelanguage.googleapis.com") },
  { "groq", "GROQ_API_KEY", LIST ("api.groq.com") },
  { "mistral", "MISTRAL_API_KEY", LIST ("api.mistral.ai") },
  { "moonshot", "MOONSHOT_API_KEY", LIST ("api.moonshot.ai") },
  { "openai", "OPENAI_API_KEY", LIST ("api.openai.com") },
  /* These two have their web sites at the same host, and OpenRouter its calls that make keys. */
  { "opencode", "OPENCODE_API_KEY", LIST ("opencode.ai"),
    LIST ("GET,POST /zen/**", "GET,POST /inference/**") },
  { "openrouter", "OPENROUTER_API_KEY", LIST ("openrouter.ai"),
    LIST ("GET /api/v1/**", "POST /api/v1/chat/completions", "POST /api/v1/completions",
          "POST /api/v1/responses", "POST /api/v1/messages/**", "POST /api/v1/embeddings") },
  { "together", "TOGETHER_API_KEY", LIST ("api.together.ai", "api.together.xyz") },
  { "xai", "XAI_API_KEY", LIST ("api.x.ai") },
};

static void
add_requests (GStrv *rules, const char *host, const char *const *requests)
{
  for (; requests != NULL && *requests != NULL; requests++)
    {
      const char *path = strchr (*requests, '/');
      g_autofree char *rule =
          g_strdup_printf ("%.*s%s%s", (int) (path - *requests), *requests, host, path);

      vmctl_strv_add (rules, rule);
    }
}

static void
add_row (VmctlSecretSpec *spec, const Row *row)
{
  if (spec->name == NULL)
    {
      spec->name = g_strdup (row->key);
      spec->prefix = g_strdup (row->prefix);
    }
  for (const char *const *host = row->hosts; *host != NULL; host++)
    {
      vmctl_strv_add (&spec->hosts, *host);
      if (row->requests == NULL)
        vmctl_strv_add (&spec->rules, *host);
      add_requests (&spec->rules, *host, row->requests);
      add_requests (&spec->declined, *host, row->declined);
    }
}

static gboolean
fail_unknown (GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    if (i == 0 || !g_str_equal (rows[i].name, rows[i - 1].name))
      g_string_append_printf (names, "%s@%s", i > 0 ? ", " : "", rows[i].name);
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "a secret needs a name before its '@', or a known provider after it\nWrite "
                     "NAME@HOST, or one of %s.",
                     names->str);
}

gboolean
vmctl_provider_describe (const char *name, VmctlSecretSpec *spec, GError **error)
{
  for (const Row *row = rows; row < rows + G_N_ELEMENTS (rows); row++)
    if (g_str_equal (row->name, name))
      add_row (spec, row);
  spec->optional = spec->is_provider = TRUE;
  return spec->name != NULL || fail_unknown (error);
}
