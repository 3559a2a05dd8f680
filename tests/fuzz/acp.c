/* An agent's lines. Whatever they are, the editor gets only updates, questions and responses. A
 * line that begins with ">" is the editor's. */
#include "fuzz.h"

#include "acp/message.h"
#include "acp/proxy.h"
#include "base/program.h"

#define NEW_SESSION "{\"id\":1,\"method\":\"session/new\",\"params\":{\"cwd\":\"/nonexistent\"}}"
#define GREETING "{\"id\":0,\"result\":{\"protocolVersion\":1}}"

static void
to_editor (const char *line, gpointer data)
{
  g_autoptr (VmctlAcpMessage) message = vmctl_acp_message_parse (line, strlen (line));

  g_assert (strchr (line, '\n') == line + strlen (line) - 1 && g_utf8_validate (line, -1, NULL));
  g_assert (message == NULL || message->method == NULL
            || g_strv_contains (
                VMCTL_ARGV ("session/update", "session/request_permission", "$/cancel_request"),
                message->method));
  g_assert (strstr (line, "\"raw") != NULL || strstr (line, "{\"_meta\":") == NULL);
}

static gpointer
start (VmctlAcpAgent *agent, const char *folder, gpointer agents)
{
  g_ptr_array_add (agents, agent);
  return agent;
}

static void
ignore (gpointer vm, const char *text)
{
}

static char *
get_news (gpointer vm)
{
  return g_strdup ("news");
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  g_autoptr (GPtrArray) agents = g_ptr_array_new ();
  g_autoptr (VmctlAcpProxy) proxy = vmctl_acp_proxy_new (
      &(VmctlAcpHooks){ to_editor, start, ignore, ignore, get_news, agents }, NULL, NULL);

  vmctl_acp_proxy_read (proxy, NEW_SESSION, strlen (NEW_SESSION));
  vmctl_acp_agent_started (agents->pdata[0], "made-up", "/nonexistent");
  vmctl_acp_agent_read (agents->pdata[0], GREETING, strlen (GREETING));
  for (GStrv line = lines; *line != NULL; line++)
    if (**line == '>')
      vmctl_acp_proxy_read (proxy, *line + 1, strlen (*line + 1));
    else
      vmctl_acp_agent_read (agents->pdata[0], *line, strlen (*line));
  for (guint i = 0; i < agents->len; i++)
    vmctl_acp_agent_ended (agents->pdata[i], "over");
  return 0;
}
