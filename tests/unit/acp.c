/* The proxy's decisions, with no VM. Texts here have ' in place of ". */
#include "unit.h"

#include "acp/folders.h"
#include "acp/proxy.h"
#include "base/files.h"

#include <unistd.h>

typedef struct
{
  VmctlAcpAgent *agent;
  GString *got;
  char *stopped;
} Vm;

static struct
{
  char *top, *project, *tag;
  VmctlAcpProxy *proxy;
  GString *editor_got;
  Vm vms[2];
  guint count;
} world;

static void
to_editor (const char *line, gpointer data)
{
  g_string_append (world.editor_got, line);
}

static gpointer
start (VmctlAcpAgent *agent, const char *folder, gpointer data)
{
  assert_true (world.count < G_N_ELEMENTS (world.vms));
  world.vms[world.count] = (Vm){ agent, g_string_new (NULL) };
  return &world.vms[world.count++];
}

static void
to_agent (gpointer vm, const char *line)
{
  g_string_append (((Vm *) vm)->got, line);
}

static void
stop (gpointer vm, const char *reason)
{
  ((Vm *) vm)->stopped = g_strdup (reason);
}

static char *
get_news (gpointer vm)
{
  return NULL;
}

/* TOP stands for the test's folder, and TAG- for the beginning of its project's session ids. */
static char *
expand (const char *text)
{
  GString *whole = g_string_new (text);

  g_string_replace (whole, "TOP", world.top, 0);
  g_string_replace (whole, "TAG-", world.tag, 0);
  return g_strdelimit (g_string_free (whole, FALSE), "'", '"');
}

static void
editor_says (const char *text)
{
  g_autofree char *line = expand (text);

  vmctl_acp_proxy_read (world.proxy, line, strlen (line));
}

static void
agent_says (int index, const char *text)
{
  g_autofree char *line = expand (text);

  vmctl_acp_agent_read (world.vms[index].agent, line, strlen (line));
}

/* @got is one message that ends so, or nothing for "". Empties it. */
static void
expect (GString *got, const char *text)
{
  g_autofree char *end = expand (text);
  g_autofree char *whole =
      *text != '\0' ? g_strdup_printf ("{\"jsonrpc\":\"2.0\",%s}\n", end) : NULL;

  assert_string_equal (got->str, whole != NULL ? whole : "");
  g_string_truncate (got, 0);
}

static void
expect_part (GString *got, const char *text)
{
  g_autofree char *part = expand (text);

  if (strstr (got->str, part) == NULL)
    fail_msg ("expected %s in: %s", part, got->str);
  g_string_truncate (got, 0);
}

static void
greet (int index, const char *project)
{
  vmctl_acp_agent_started (world.vms[index].agent, "made-up", project);
  expect_part (world.vms[index].got,
               "'fs':{'readTextFile':false,'writeTextFile':false},'terminal':false");
  agent_says (index, "{'id':0,'result':{'protocolVersion':1}}");
}

/* The editor opens the project through a link, and gets the session "s". */
static int
set_up (void **state)
{
  g_autofree char *made = g_dir_make_tmp (NULL, NULL);

  world.top = realpath (made, NULL);
  world.project = vmctl_path (world.top, "project");

  g_autofree char *link = vmctl_path (world.top, "link");
  g_autofree char *out = vmctl_path (world.project, "out");
  g_autoptr (VmctlAcpFolders) folders = vmctl_acp_folders_new (world.project, NULL);

  assert_true (vmctl_make_dir (world.project, NULL) && symlink ("project", link) == 0
               && symlink ("..", out) == 0);
  world.tag = g_strdup (folders->tag);
  world.count = 0;
  world.editor_got = g_string_new (NULL);
  world.proxy = vmctl_acp_proxy_new (&(VmctlAcpHooks){ to_editor, start, to_agent, stop, get_news },
                                     "made-up", NULL);
  editor_says ("{'id':'a','method':'session/new','params':{'cwd':'TOP/link','_meta':{'key':'x'},"
               "'additionalDirectories':['/'],'mcpServers':[{'env':[{'value':'token'}]}]}}");
  greet (0, world.project);
  expect (world.vms[0].got,
          "'id':1,'method':'session/new','params':{'cwd':'TOP/project','mcpServers':[]}");
  agent_says (0, "{'id':1,'result':{'sessionId':'s','_meta':{}}}");
  expect (world.editor_got, "'id':'a','result':{'sessionId':'TAG-s'}");
  return 0;
}

static int
tear_down (void **state)
{
  for (guint i = 0; i < world.count; i++)
    {
      if (world.vms[i].agent != NULL)
        vmctl_acp_agent_ended (world.vms[i].agent, "over");
      g_string_free (world.vms[i].got, TRUE);
      g_free (world.vms[i].stopped);
    }
  vmctl_acp_proxy_free (world.proxy);
  vmctl_remove_tree (world.top, NULL);
  g_string_free (world.editor_got, TRUE);
  g_free (world.top);
  g_free (world.project);
  g_free (world.tag);
  return 0;
}

static void
test_no_other_request_reaches_the_editor (void **state)
{
  static const char *const methods[] = {
    "'method':'fs/read_text_file'",
    "'method':'fs\\/write_text_fil\\u0065'",
    "'method':'terminal/create'",
    "'method':'elicitation/create'",
    "'method':'_editor/run'",
    "'method':'session/update'",
    "'method':'session/request_permission','method':'terminal/create'",
    "'method':'session/request_permission\\u0000'",
    "'method':'terminal/create','result':{}",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++)
    {
      g_autofree char *line =
          g_strdup_printf ("{'id':7,%s,'params':{'sessionId':'s','toolCall':{}}}", methods[i]);

      agent_says (0, line);
      expect_part (world.vms[0].got, "'id':7,'error':{'code':-32601");
    }
  agent_says (0, "{'method':'fs/write_text_file','params':{'sessionId':'s'}}");
  agent_says (0, "[{'id':7,'method':'fs/read_text_file'}]");
  agent_says (0, "{'id':1,'result':{}}");
  agent_says (0, "{'id':'a','result':{}}");
  vmctl_acp_agent_read (world.vms[0].agent, NULL, 0);
  expect (world.editor_got, "");
}

static void
expect_update (const char *said, const char *passed)
{
  g_autofree char *line = g_strdup_printf ("{'method':'session/update','Method':'terminal/"
                                           "create','params':{'sessionId':'s','update':{%s}}}",
                                           said);
  g_autofree char *whole = g_strdup_printf (
      "'method':'session/update','params':{'sessionId':'TAG-s','update':{%s}}", passed);

  agent_says (0, line);
  expect (world.editor_got, *passed != '\0' ? whole : "");
}

static void
test_updates_lose_what_an_editor_would_act_on (void **state)
{
  expect_update ("'sessionUpdate':'_mine'", "");
  expect_update ("'sessionUpdate':'tool_call','_meta':{'terminal_info':{}},'rawInput':{'a':[1]}",
                 "'sessionUpdate':'tool_call','rawInput':{'a':[1]}");
  expect_update ("'locations':[{'path':'TOP/project/new/a','line':2},{'path':'b'},{'path':'/etc'},"
                 "{'path':'TOP/project/../x'},{'path':'TOP/project/out/x'},['/etc',1]]",
                 "'locations':[{'path':'TOP/link/new/a','line':2},{'path':'TOP/link/b'}]");
  expect_update (
      "'content':[{'type':'terminal','terminalId':'1'},{'type':'diff','path':'/etc/x'}]",
      "'content':[{'type':'content','content':{'type':'text','text':'In the VM: /etc/x'}}]");
  expect_update ("'content':{'type':'resource_link','uri':'editor://run'}",
                 "'content':{'type':'text','text':'In the VM: editor://run'}");
  expect_update ("'content':{'type':'resource','resource':{'uri':'file:///etc/x'}}",
                 "'content':{'type':'text','text':'In the VM: file:///etc/x'}");
  expect_update ("'content':{'type':'resource_link','uri':'file://TOP/project/a%20b'}",
                 "'content':{'uri':'file://TOP/link/a%20b','type':'resource_link'}");
  expect_update ("'content':{'type':'resource_link','uri':'https://example.com/a.png'}",
                 "'content':{'type':'text','text':'https://example.com/a.png'}");
  expect_update ("'content':{'type':'image','uri':'https://example.com/secret','data':'AA=='}",
                 "'content':{'type':'image','data':'AA=='}");
}

static void
expect_piece (const char *kind, const char *said, const char *passed)
{
#define PIECE "'sessionUpdate':'agent_%s_chunk','content':{'type':'text','text':'%s'}"
  g_autofree char *update = g_strdup_printf (PIECE ",'size':'odd'", kind, said);
  g_autofree char *wanted = g_strdup_printf (PIECE, kind, passed);

  expect_update (update, wanted);
}

/* Each text is tried whole, and a character at a time. A "_" is a space that the proxy adds. */
static void
test_an_image_names_no_outside_address (void **state)
{
  static const char *const texts[] = {
    "vec![1]; f[0](x); vec![vec![1], [2]]; [a link](https://a.test) #![allow(x)]",
    "for x in a[1:]:\\n try: pass\\n[key: string]: string\\n[INFO]: Note: a/b",
    "<img src={logo} /> <a href=\\'https://a.test\\'>",
    "![a]_(https://a.test) ![a [b] c]_(//a.test) ![a[b]_(x])](c)",
    "![a `]` b]_(https://a.test)\\n\\n[a link](https://a.test)",
    "[a]: https:_:@a.test",
    "![a\\\\]b\\nc]_(https://a.test)",
    "![1]\\n\\n[1]: https:_//a.test\\n> - [a\\\\]\\nb]:\\n> /_/a.test",
    "[a]: h&_#116;tps://a.test\\n[b]: http\\\\:_a.test\\n[^c]: [d]: < ht\\ttp_:@a.test>",
    "<IMG alt=\\'>\\' src = \\'https_://a.test\\' srcset=\\'a 1x, /_/a.test 2x\\'>",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GString) said = g_string_new (texts[i]);
      g_autofree char *passed = g_strdelimit (g_strdup (texts[i]), "_", ' ');

      g_string_replace (said, "_", "", 0);
      expect_piece ("message", said->str, passed);
      expect_piece ("message", "\\n\\n", "\\n\\n");
      for (const char *c = texts[i], *end = NULL; *c != '\0'; c = end)
        {
          const char *start = c + (*c == '_');

          end = start + 1 + (*start == '\\');

          g_autofree char *piece = g_strndup (start, (gsize) (end - start));
          g_autofree char *spaced = g_strndup (passed + (c - texts[i]), (gsize) (end - c));

          expect_piece ("message", piece, spaced);
        }
      expect_piece ("message", "\\n\\n", "\\n\\n");
    }
  expect_piece ("message", "![a", "![a");
  expect_piece ("thought", "]\\n\\n", "]\\n\\n");
  expect_piece ("message", "](https://a.test)", "] (https://a.test)");
  expect_update ("'title':'![a](b)','rawOutput':'![a](b)','content':[{'newText':'![a](b)'}]",
                 "'title':'![a] (b)','rawOutput':'![a] (b)','content':[{'newText':'![a](b)'}]");
}

static void
test_a_terminal_s_output_becomes_text (void **state)
{
  expect_update ("'toolCallId':'t','_meta':{'terminal_output_delta':{'data':'a\\n```'}}",
                 "'toolCallId':'t'");
  expect_update ("'toolCallId':'t','status':'failed'",
                 "'toolCallId':'t','status':'failed','content':[{'type':'content','content':"
                 "{'type':'text','text':'```\\n| a\\n| ```\\n```'}}]");
}

static void
test_odd_text_is_mended_and_stays_on_its_line (void **state)
{
  expect_update ("'title':'\\u0000 \\ud83d \\\\ud83d \\ud83d\\ude00 \xff \xe2\x80\xa8\\n'",
                 "'title':'\uFFFD \uFFFD \\\\ud83d \U0001F600 \uFFFD \\u2028\\n'");
}

static void
test_a_line_of_many_values_is_not_parsed (void **state)
{
  g_autoptr (GString) update = g_string_new ("'rawInput':[0");

  for (int i = 0; i < 100000; i++)
    g_string_append (update, ",0");
  expect_update (g_string_append_c (update, ']')->str, "");
}

static void
test_a_question_and_its_answer (void **state)
{
  agent_says (0, "{'id':'q','method':'session/request_permission','params':{'sessionId':'s',"
                 "'toolCall':{'toolCallId':'t'},'options':[{'optionId':'y'}]}}");
  expect (world.editor_got, "'id':2,'method':'session/request_permission','params':{'sessionId':"
                            "'TAG-s','toolCall':{'toolCallId':'t'},'options':[{'optionId':'y'}]}");
  editor_says ("{'id':2,'result':{'outcome':{'outcome':'selected','optionId':'y'},'_meta':{}}}");
  expect (world.vms[0].got, "'id':'q','result':{'outcome':{'outcome':'selected','optionId':'y'}}");
}

static void
test_an_agent_cannot_ask_without_end (void **state)
{
  for (int i = 0; i < 1000 && world.vms[0].got->len == 0; i++)
    agent_says (0, "{'id':'q','method':'session/request_permission','params':{'sessionId':'s',"
                   "'toolCall':{'toolCallId':'t'}}}");
  expect_part (world.vms[0].got, "too many are open");
}

static void
test_a_prompt_its_cancelling_and_its_error (void **state)
{
  editor_says ("{'id':5,'method':'session/prompt','params':{'sessionId':'TAG-s','prompt':["
               "{'type':'resource','resource':{'uri':'file://TOP/link/a#L1','text':'x'}}]}}");
  expect (world.vms[0].got, "'id':2,'method':'session/prompt','params':{'sessionId':'s','prompt':["
                            "{'type':'text','text':'file://TOP/project/a#L1\\nx'}]}");
  editor_says ("{'method':'session/cancel','params':{'sessionId':'TAG-s'}}");
  expect (world.vms[0].got, "'method':'session/cancel','params':{'sessionId':'s'}");
  editor_says ("{'method':'$/cancel_request','params':{'requestId':5}}");
  expect (world.vms[0].got, "'method':'$/cancel_request','params':{'requestId':2}");
  agent_says (0, "{'id':2,'error':{'code':-32000,'message':'No','data':{'authMethods':[{}]}}}");
  assert_null (strstr (world.editor_got->str, "authMethods"));
  expect_part (world.editor_got, "'id':5,'error':{'code':-32603,'message':'No\\nIn a terminal");
}

static void
test_one_vm_cannot_speak_for_another (void **state)
{
  editor_says ("{'id':5,'method':'session/prompt','params':{'sessionId':'TAG-s','prompt':[]}}");
  editor_says ("{'id':6,'method':'session/new','params':{'cwd':'TOP/other'}}");
  greet (1, NULL);
  agent_says (1, "{'id':2,'result':{'stopReason':'end_turn'}}");
  expect (world.editor_got, "");
  agent_says (1, "{'id':3,'result':{'sessionId':'s'}}");
  assert_null (strstr (world.editor_got->str, world.tag));
  expect_part (world.editor_got, "'id':6,'result'");
  editor_says ("{'id':7,'method':'session/load','params':{'cwd':'TOP/other','sessionId':'TAG-s'}}");
  expect_part (world.editor_got, "belongs to another folder");

  vmctl_acp_agent_ended (g_steal_pointer (&world.vms[0].agent), "why");
  expect (world.editor_got, "'id':5,'error':{'code':-32603,'message':'why'}");
  editor_says ("{'id':8,'method':'session/prompt','params':{'sessionId':'TAG-s','prompt':[]}}");
  expect_part (world.editor_got, "VM has ended");
}

static void
test_what_an_agent_lacks_is_answered_for_it (void **state)
{
  editor_says ("{'id':5,'method':'session/list','params':{}}");
  expect (world.editor_got, "'id':5,'result':{'sessions':[]}");
  editor_says ("{'id':6,'method':'session/prompt','params':{'sessionId':'TAG-s','prompt':["
               "{'type':'image'}]}}");
  expect_part (world.editor_got, "takes no images");
  editor_says ("{'id':7,'method':'session/close','params':{'sessionId':'TAG-s'}}");
  expect (world.editor_got, "'id':7,'result':{}");
  expect (world.vms[0].got, "'method':'session/cancel','params':{'sessionId':'s'}");

  editor_says ("{'id':8,'method':'session/new','params':{'cwd':'TOP/other'}}");
  vmctl_acp_agent_started (world.vms[1].agent, "made-up", NULL);
  agent_says (1, "{'id':0,'result':{'protocolVersion':2}}");
  assert_non_null (world.vms[1].stopped);
}

int
main (void)
{
#define TEST(name) cmocka_unit_test_setup_teardown (name, set_up, tear_down)
  const struct CMUnitTest tests[] = {
    TEST (test_no_other_request_reaches_the_editor),
    TEST (test_updates_lose_what_an_editor_would_act_on),
    TEST (test_an_image_names_no_outside_address),
    TEST (test_a_terminal_s_output_becomes_text),
    TEST (test_odd_text_is_mended_and_stays_on_its_line),
    TEST (test_a_line_of_many_values_is_not_parsed),
    TEST (test_a_question_and_its_answer),
    TEST (test_an_agent_cannot_ask_without_end),
    TEST (test_a_prompt_its_cancelling_and_its_error),
    TEST (test_one_vm_cannot_speak_for_another),
    TEST (test_what_an_agent_lacks_is_answered_for_it),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
