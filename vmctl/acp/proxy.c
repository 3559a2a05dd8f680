/* Routes messages. Each request gets a number of the proxy's on its way, so an agent can answer
 * only what it was asked. */
#include "acp/proxy.h"

#include "acp/from-agent.h"
#include "acp/from-editor.h"
#include "acp/images.h"
#include "acp/outputs.h"
#include "base/text.h"
#include "model/type.h"

#define GREETING 0 /* The number of each agent's `initialize`. */
#define MAX_QUESTIONS 256
#define MAX_NOTICES 20
#define CANCEL_REQUEST "$/cancel_request"

struct VmctlAcpProxy
{
  VmctlAcpHooks hooks;
  char *agent;
  char *project;
  GPtrArray *agents;
  gint64 last_number;
  GHashTable *notices; /* The set of those that were given. */
  VmctlAcpImages images;
};

/* A message that has been passed on and awaits its response, or that waits for the agent. */
typedef struct
{
  VmctlAcpMessage *message; /* As it came. */
  gint64 number;
} Open;

struct VmctlAcpAgent
{
  VmctlAcpProxy *proxy;
  gpointer vm;
  VmctlAcpFolders *folders;
  char *name;
  JsonObject *greeting; /* The result of its `initialize`; NULL until it is ready. */
  GPtrArray *requests;  /* The editor's, as Opens. */
  GPtrArray *questions; /* The agent's, as Opens. */
  GHashTable *outputs;
};

static void
free_open (gpointer data)
{
  Open *open = data;

  vmctl_acp_message_free (open->message);
  g_free (open);
}

/* Takes *@message. */
static Open *
add_open (VmctlAcpProxy *proxy, GPtrArray *opens, VmctlAcpMessage **message)
{
  Open *open =
      g_memdup2 (&(Open){ g_steal_pointer (message), ++proxy->last_number }, sizeof (Open));

  g_ptr_array_add (opens, open);
  return open;
}

static Open *
find_by_number (const GPtrArray *opens, JsonNode *number)
{
  VMCTL_FOREACH (Open, open, opens)
    if (open->number == vmctl_acp_to_number (number, -1))
      return open;
  return NULL;
}

/* The one that the @cancel of its sender means. */
static Open *
find_cancelled (const GPtrArray *opens, const VmctlAcpMessage *cancel)
{
  JsonNode *id = json_object_get_member (cancel->body, "requestId");

  VMCTL_FOREACH (Open, open, opens)
    if (id != NULL && open->message->id != NULL && json_node_equal (open->message->id, id))
      return open;
  return NULL;
}

/* To @agent, or to the editor if that is NULL. Takes the message's body. */
static void
send_to (VmctlAcpProxy *proxy, VmctlAcpAgent *agent, VmctlAcpMessage message)
{
  G_GNUC_UNUSED g_autoptr (JsonObject) body = message.body;

  if (agent == NULL)
    vmctl_acp_images_break (&proxy->images, &message);

  g_autofree char *line = vmctl_acp_message_print (&message);

  if (agent != NULL)
    proxy->hooks.to_agent (agent->vm, line);
  else
    proxy->hooks.to_editor (line, proxy->hooks.data);
}

static void
send_request (VmctlAcpProxy *proxy, VmctlAcpAgent *agent, gint64 number, const char *method,
              JsonObject *body)
{
  g_autoptr (JsonNode) id = json_node_init_int (json_node_alloc (), number);

  send_to (proxy, agent, (VmctlAcpMessage){ id, (char *) method, body });
}

static void
send_cancel (VmctlAcpProxy *proxy, VmctlAcpAgent *agent, const Open *open)
{
  JsonObject *body = json_object_new ();

  json_object_set_int_member (body, "requestId", open->number);
  send_to (proxy, agent, (VmctlAcpMessage){ NULL, (char *) CANCEL_REQUEST, body });
}

/* A notification, which has no @id, gets no answer. */
static void
send_error (VmctlAcpProxy *proxy, VmctlAcpAgent *agent, JsonNode *id, int code, const char *text)
{
  if (id != NULL)
    send_to (proxy, agent, (VmctlAcpMessage){ id, NULL, vmctl_acp_error_new (code, text), TRUE });
}

static void
notice_once (VmctlAcpProxy *proxy, const char *words, const char *subject)
{
  g_autofree char *text = g_strdup_printf ("%s%.100s", words, subject);
  g_autofree char *printable = vmctl_text_printable (text);

  if (g_hash_table_size (proxy->notices) < MAX_NOTICES
      && g_hash_table_add (proxy->notices, g_strdup (printable)))
    vmctl_notice (&proxy->hooks.progress, "%s", printable);
}

/* Passes on a message of the editor's, or answers it. Gives whether the agent is to respond. */
static gboolean
pass_to_agent (VmctlAcpAgent *agent, const Open *open)
{
  VmctlAcpProxy *proxy = agent->proxy;
  const VmctlAcpMessage *message = open->message;
  JsonObject *abilities = vmctl_acp_get_object (agent->greeting, "agentCapabilities");
  gboolean is_able = vmctl_acp_get_object (vmctl_acp_get_object (abilities, "sessionCapabilities"),
                                           message->method + strlen ("session/"))
                     != NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonObject) body =
      vmctl_acp_body_for_agent (agent->folders, abilities, message, &error);

  if (body == NULL)
    send_error (proxy, NULL, message->id, VMCTL_RPC_INVALID_PARAMS, error->message);
  else if (message->id == NULL)
    send_to (proxy, agent, (VmctlAcpMessage){ NULL, message->method, g_steal_pointer (&body) });
  else if (!is_able && g_str_equal (message->method, "session/list"))
    send_to (proxy, NULL, (VmctlAcpMessage){ message->id, NULL, vmctl_acp_no_sessions_new () });
  else if (!is_able && g_str_equal (message->method, "session/close"))
    {
      send_to (proxy, agent,
               (VmctlAcpMessage){ NULL, (char *) "session/cancel", g_steal_pointer (&body) });
      send_to (proxy, NULL, (VmctlAcpMessage){ message->id });
    }
  else
    {
      send_request (proxy, agent, open->number, message->method, g_steal_pointer (&body));
      return TRUE;
    }
  return FALSE;
}

/* Takes *@folders if it has to start one. */
static VmctlAcpAgent *
ensure_agent (VmctlAcpProxy *proxy, VmctlAcpFolders **folders)
{
  VMCTL_FOREACH (VmctlAcpAgent, agent, proxy->agents)
    if (g_str_equal (agent->folders->real, (*folders)->real))
      return agent;

  VmctlAcpAgent *agent = g_new0 (VmctlAcpAgent, 1);

  agent->proxy = proxy;
  agent->folders = g_steal_pointer (folders);
  agent->requests = g_ptr_array_new_with_free_func (free_open);
  agent->questions = g_ptr_array_new_with_free_func (free_open);
  agent->outputs = vmctl_acp_outputs_new ();
  agent->vm = proxy->hooks.start (agent, agent->folders->real, proxy->hooks.data);
  g_ptr_array_add (proxy->agents, agent);
  return agent;
}

static gboolean
has_session (const VmctlAcpFolders *folders, const char *session)
{
  g_autofree char *id = vmctl_acp_session_for_agent (folders, session);

  return id != NULL;
}

/* Chooses by the folder, or else by the session. Answers the message if no agent is to have it. */
static VmctlAcpAgent *
choose_agent (VmctlAcpProxy *proxy, const VmctlAcpMessage *message)
{
  const char *folder = vmctl_acp_get_text (message->body, "cwd");
  const char *session = vmctl_acp_get_text (message->body, "sessionId");
  gboolean lists = g_str_equal (message->method, "session/list");
  g_autoptr (VmctlAcpFolders) folders = folder != NULL && g_path_is_absolute (folder)
                                            ? vmctl_acp_folders_new (folder, proxy->project)
                                            : NULL;
  const char *problem = "this conversation's VM has ended\nOpen the conversation again from the "
                        "editor's history, or begin a new one.";

  if (folders != NULL && (session == NULL || has_session (folders, session)))
    return ensure_agent (proxy, &folders);
  if (folders != NULL)
    problem = "this conversation belongs to another folder, or was not held through vmctl\nBegin a "
              "new one.";
  else if (folder != NULL || (session == NULL && !lists))
    problem = "the request names neither a session nor the whole path of a folder";
  else
    VMCTL_FOREACH (VmctlAcpAgent, agent, proxy->agents)
      if (lists || has_session (agent->folders, session))
        return agent;

  if (lists && folder == NULL && message->id != NULL)
    send_to (proxy, NULL, (VmctlAcpMessage){ message->id, NULL, vmctl_acp_no_sessions_new () });
  else
    send_error (proxy, NULL, message->id, VMCTL_RPC_INVALID_PARAMS, problem);
  return NULL;
}

static void
take_request (VmctlAcpProxy *proxy, VmctlAcpMessage **message)
{
  JsonArray *servers = vmctl_acp_get_array ((*message)->body, "mcpServers");
  VmctlAcpAgent *agent = choose_agent (proxy, *message);
  Open *open = agent != NULL ? add_open (proxy, agent->requests, message) : NULL;

  if (servers != NULL && json_array_get_length (servers) > 0)
    notice_once (proxy,
                 "the editor's MCP servers and their tokens stay outside the VM; add the ones "
                 "that you need to the agent's own settings",
                 "");
  if (open != NULL && agent->greeting != NULL && !pass_to_agent (agent, open))
    g_ptr_array_remove (agent->requests, open);
}

static void
take_cancel (VmctlAcpAgent *agent, const VmctlAcpMessage *cancel)
{
  Open *open = find_cancelled (agent->requests, cancel);

  if (open != NULL && agent->greeting != NULL)
    send_cancel (agent->proxy, agent, open);
  else if (open != NULL)
    {
      send_error (agent->proxy, NULL, open->message->id, VMCTL_ACP_CANCELLED, "cancelled");
      g_ptr_array_remove (agent->requests, open);
    }
}

static void
take_answer (VmctlAcpAgent *agent, const VmctlAcpMessage *response)
{
  Open *open = find_by_number (agent->questions, response->id);

  if (open == NULL)
    return;
  send_to (agent->proxy, agent,
           (VmctlAcpMessage){ open->message->id, NULL, vmctl_acp_answer_for_agent (response) });
  g_ptr_array_remove (agent->questions, open);
}

void
vmctl_acp_proxy_read (VmctlAcpProxy *proxy, const char *line, gsize size)
{
  g_autoptr (VmctlAcpMessage) message = line != NULL ? vmctl_acp_message_parse (line, size) : NULL;
  g_autoptr (JsonNode) no_id = json_node_new (JSON_NODE_NULL);

  if (message == NULL)
    send_error (proxy, NULL, no_id, VMCTL_RPC_PARSE_ERROR,
                "the line is not one JSON-RPC message, or is too large");
  else if (message->method == NULL || g_str_equal (message->method, CANCEL_REQUEST))
    {
      VMCTL_FOREACH (VmctlAcpAgent, agent, proxy->agents)
        (message->method == NULL ? take_answer : take_cancel) (agent, message);
    }
  else if (g_str_equal (message->method, "initialize") && message->id != NULL)
    send_to (proxy, NULL,
             (VmctlAcpMessage){ message->id, NULL, vmctl_acp_greeting_for_editor (proxy->agent) });
  else if (vmctl_acp_is_for_agent (message->method))
    take_request (proxy, &message);
  else
    send_error (proxy, NULL, message->id, VMCTL_RPC_NO_SUCH_METHOD,
                g_str_equal (message->method, "authenticate")
                    ? "sign in from a terminal, with `vmctl agent login` or `vmctl secret set`"
                    : "vmctl doesn't pass this method on to the agent");
}

static void
take_greeting (VmctlAcpAgent *agent, const VmctlAcpMessage *response)
{
  JsonNode *version = json_object_get_member (response->body, "protocolVersion");

  if (response->is_error || vmctl_acp_to_number (version, 0) != VMCTL_ACP_VERSION)
    {
      agent->proxy->hooks.stop (agent->vm, "the agent doesn't speak version 1 of the Agent Client "
                                           "Protocol\nCheck 'acp-command' in its definition.");
      return;
    }
  agent->greeting = json_object_ref (response->body);
  for (guint i = 0; i < agent->requests->len;)
    if (pass_to_agent (agent, agent->requests->pdata[i]))
      i++;
    else
      g_ptr_array_remove_index (agent->requests, i);
}

/* Nobody reads an agent's standard error in an editor, so this goes into the conversation. */
static void
send_news (VmctlAcpAgent *agent, const char *session)
{
  g_autofree char *news = agent->proxy->hooks.get_news (agent->vm);

  if (news != NULL)
    send_to (
        agent->proxy, NULL,
        (VmctlAcpMessage){ NULL, (char *) "session/update", vmctl_acp_words_new (session, news) });
}

static void
take_response (VmctlAcpAgent *agent, const VmctlAcpMessage *response)
{
  Open *open = find_by_number (agent->requests, response->id);

  if (open == NULL)
    return;

  const VmctlAcpMessage *request = open->message;
  const char *session = vmctl_acp_get_text (request->body, "sessionId");
  JsonObject *body = response->is_error
                         ? vmctl_acp_error_for_editor (response->body, agent->name)
                         : vmctl_acp_body_for_editor (agent->folders, response->body);

  if (session != NULL && g_str_equal (request->method, "session/prompt"))
    send_news (agent, session);
  if (body != NULL)
    send_to (agent->proxy, NULL, (VmctlAcpMessage){ request->id, NULL, body, response->is_error });
  else
    send_error (agent->proxy, NULL, request->id, VMCTL_RPC_FAILED,
                "the agent's answer is not one that vmctl passes on");
  g_ptr_array_remove (agent->requests, open);
}

/* The parameters for the editor, if they have a session and the object @member; else NULL. */
static JsonObject *
screen (VmctlAcpAgent *agent, const VmctlAcpMessage *message, const char *member)
{
  g_autoptr (JsonObject) body = vmctl_acp_body_for_editor (agent->folders, message->body);

  return vmctl_acp_get_text (body, "sessionId") != NULL
                 && vmctl_acp_get_object (body, member) != NULL
             ? g_steal_pointer (&body)
             : NULL;
}

static void
take_question (VmctlAcpAgent *agent, VmctlAcpMessage **message)
{
  JsonObject *body =
      agent->questions->len < MAX_QUESTIONS ? screen (agent, *message, "toolCall") : NULL;

  if (body == NULL)
    {
      send_error (agent->proxy, agent, (*message)->id, VMCTL_RPC_INVALID_PARAMS,
                  "the question is malformed, or too many are open");
      return;
    }

  Open *open = add_open (agent->proxy, agent->questions, message);

  /* Only the id is needed from now on, and the rest may be large. */
  g_clear_pointer (&open->message->body, json_object_unref);
  send_request (agent->proxy, NULL, open->number, open->message->method, body);
}

/* These three are all that an agent can have the editor do. Gives FALSE for any other. */
static gboolean
take_call (VmctlAcpAgent *agent, VmctlAcpMessage **call)
{
  const VmctlAcpMessage *message = *call;

  if (message->id != NULL && g_str_equal (message->method, "session/request_permission"))
    take_question (agent, call);
  else if (message->id == NULL && g_str_equal (message->method, "session/update"))
    {
      JsonObject *body = screen (agent, message, "update");

      if (body == NULL)
        return TRUE;
      vmctl_acp_outputs_note (agent->outputs, vmctl_acp_get_object (message->body, "update"),
                              vmctl_acp_get_object (body, "update"));
      send_to (agent->proxy, NULL, (VmctlAcpMessage){ NULL, message->method, body });
    }
  else if (message->id == NULL && g_str_equal (message->method, CANCEL_REQUEST))
    {
      const Open *open = find_cancelled (agent->questions, message);

      if (open != NULL)
        send_cancel (agent->proxy, NULL, open);
    }
  else
    return FALSE;
  return TRUE;
}

void
vmctl_acp_agent_read (VmctlAcpAgent *agent, const char *line, gsize size)
{
  g_autoptr (VmctlAcpMessage) message = line != NULL ? vmctl_acp_message_parse (line, size) : NULL;

  if (message == NULL)
    notice_once (agent->proxy, "left out a line of the agent's that is no message, or too large",
                 "");
  else if (message->method == NULL && agent->greeting != NULL)
    take_response (agent, message);
  else if (message->method == NULL && vmctl_acp_to_number (message->id, -1) == GREETING)
    take_greeting (agent, message);
  else if (message->method != NULL && !take_call (agent, &message) && message->id != NULL)
    {
      notice_once (agent->proxy,
                   "kept from the editor a request of the agent's: ", message->method);
      send_error (agent->proxy, agent, message->id, VMCTL_RPC_NO_SUCH_METHOD,
                  "Method not found. The agent runs in a VM, and must use its own files and "
                  "commands.");
    }
}

void
vmctl_acp_agent_started (VmctlAcpAgent *agent, const char *name, const char *project)
{
  agent->name = g_strdup (name);
  vmctl_acp_folders_set_project (agent->folders, project);
  send_request (agent->proxy, agent, GREETING, "initialize", vmctl_acp_greeting_for_agent ());
}

gboolean
vmctl_acp_agent_is_ready (const VmctlAcpAgent *agent)
{
  return agent->greeting != NULL;
}

void
vmctl_acp_agent_ended (VmctlAcpAgent *agent, const char *reason)
{
  VMCTL_FOREACH (Open, open, agent->questions)
    send_cancel (agent->proxy, NULL, open);
  VMCTL_FOREACH (Open, open, agent->requests)
    send_error (agent->proxy, NULL, open->message->id, VMCTL_RPC_FAILED, reason);
  g_ptr_array_remove (agent->proxy->agents, agent);
  g_ptr_array_unref (agent->requests);
  g_ptr_array_unref (agent->questions);
  g_hash_table_unref (agent->outputs);
  g_clear_pointer (&agent->greeting, json_object_unref);
  vmctl_acp_folders_free (agent->folders);
  g_free (agent->name);
  g_free (agent);
}

VmctlAcpProxy *
vmctl_acp_proxy_new (const VmctlAcpHooks *hooks, const char *agent, const char *project)
{
  VmctlAcpProxy proxy = { *hooks,
                          g_strdup (agent),
                          g_strdup (project),
                          g_ptr_array_new (),
                          GREETING,
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  return g_memdup2 (&proxy, sizeof proxy);
}

void
vmctl_acp_proxy_free (VmctlAcpProxy *proxy)
{
  g_ptr_array_unref (proxy->agents);
  g_hash_table_unref (proxy->notices);
  g_free (proxy->images.stream);
  g_free (proxy->agent);
  g_free (proxy->project);
  g_free (proxy);
}
