/* The log's chain and limit, the guest's feed, recordings, and HTML. */
#include "unit.h"

#include "base/files.h"
#include "evidence/activity.h"
#include "evidence/cast.h"
#include "evidence/feed.h"
#include "evidence/html.h"
#include "evidence/replay.h"

static char *dir;
static char *path;

static int
make_dir (void **state)
{
  dir = g_dir_make_tmp ("vmctl-test-XXXXXX", NULL);
  path = vmctl_path (dir, VMCTL_LOG_NAME);
  return 0;
}

static int
remove_dir (void **state)
{
  vmctl_remove_tree (dir, NULL);
  g_free (dir);
  g_free (path);
  return 0;
}

static void
add_type (const VmctlEvent *event, gpointer types)
{
  g_string_append_printf (types, "%s ", vmctl_event_types[event->type]);
}

static char *
logged_types (void)
{
  GString *types = g_string_new (NULL);
  VmctlLogChain chain = { 0 };

  assert_true (vmctl_log_walk (path, add_type, types, &chain, NULL));
  assert_int_equal (chain.first_broken, 0);
  return g_string_free (types, FALSE);
}

static char *
first_flag (void)
{
  g_autoptr (VmctlActivity) activity = vmctl_activity_read (&(VmctlStore){ 0 }, dir, NULL);

  return g_strdup (((VmctlFlag *) activity->flags->pdata[0])->rule);
}

static void
a_line_that_is_no_entry_is_flagged_and_breaks_no_chain (void **state)
{
  assert_true (vmctl_write_file (path, "{\"type\":\"newer\",\"prev\":null}\n", -1, NULL));
  assert_taken_string (logged_types (), " ");
  assert_taken_string (first_flag (), "log-unreadable");
}

static void
a_full_log_says_so_and_is_still_sealed (void **state)
{
  VmctlLog *log = vmctl_log_new (path, NULL);
  VmctlEvent event = { VMCTL_EVENT_NET, .host = "\x01\x1f\x7f\n", .protocol = "tcp", .since = "" };

  log->room = 400;
  for (int i = 0; i < 5; i++)
    vmctl_log_write (log, &event);
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_END });
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_SEAL });
  vmctl_log_free (log);
  assert_taken_string (logged_types (), "net net limit end seal ");
  assert_taken_string (first_flag (), "log-full");
}

static gboolean
send_field (VmctlFeed *feed, const char *key, const char *value)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  vmctl_autobuffer VmctlBuffer frame = { 0 };
  gboolean wanted = TRUE;

  vmctl_fields_add (&fields, key, value);
  vmctl_frame_append (&frame, &(VmctlFrame){ VMCTL_FRAME_DATA, 0, vmctl_buffer_bytes (&fields) });
  for (gsize i = 0; i < frame.end; i++)
    wanted = vmctl_feed_take (feed, (VmctlBytes){ frame.memory + i, 1 });
  return wanted;
}

static void
run_feed (gsize budget, gboolean end_is_asked_for, const char *lost)
{
  VmctlLog *log = vmctl_log_new (path, NULL);
  g_autoptr (VmctlFeed) feed = vmctl_feed_new (log, budget);

  for (int i = 0; i < 3; i++)
    assert_true (send_field (feed, "arg", "ls"));
  if (end_is_asked_for)
    vmctl_feed_expect_end (feed);
  assert_false (send_field (feed, "lost", lost));
  vmctl_feed_close (feed, "too late to matter");
  vmctl_log_free (log);
}

static void
a_feed_that_ends_when_asked_leaves_only_its_programs (void **state)
{
  run_feed (G_MAXSIZE, TRUE, "0");
  assert_taken_string (logged_types (), "exec exec exec ");
}

static void
a_feed_cannot_excuse_its_own_end (void **state)
{
  run_feed (G_MAXSIZE, FALSE, "0");
  assert_taken_string (first_flag (), "vmctl-guest-stopped");
}

static void
programs_that_the_kernel_lost_are_flagged (void **state)
{
  run_feed (G_MAXSIZE, TRUE, "5");
  assert_taken_string (first_flag (), "programs-missing");
}

static void
a_feed_keeps_to_its_budget (void **state)
{
  run_feed (1, TRUE, "0");
  assert_taken_string (logged_types (), "exec feed feed ");
}

static gboolean
add_text (double seconds, const char *text, gpointer all)
{
  return g_string_append (all, text) != NULL;
}

static char *
replay_of (const char *output, gsize limit)
{
  g_autoptr (VmctlCast) cast = vmctl_cast_new (path, 24, 80, TRUE, limit, NULL);
  GString *all = g_string_new (NULL);

  for (; *output != '\0'; output++)
    vmctl_cast_output (cast, output, 1);
  assert_true (vmctl_replay (path, add_text, all, NULL));
  return g_string_free (all, FALSE);
}

static void
a_replay_only_draws (void **state)
{
  static const char *const cases[][2] = {
    { "gr\xc3\xbc\xc3\x9f \"\\\t\r\n", "gr\xc3\xbc\xc3\x9f \"\\\t\r\n" },
    { "\033[1;31mred\033[2J", "\033[1;31mred\033[2J" },
    { "a\033]52;c;Zm9v\ab\033]0;title\033\\c", "abc" },
    { "a\033[6n\033[c\033[21t\033[?1000h\033Z\005b", "ab" },
    { "a\033P$qm\033\\b\xc2\x9b"
      "6n",
      "ab6n" },
    { "\033]left open\nshown", "\nshown" },
    { "a\xff"
      "b",
      "a\xef\xbf\xbd"
      "b" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_taken_string (replay_of (cases[i][0], G_MAXSIZE), cases[i][1]);
}

static void
a_full_recording_says_so (void **state)
{
  assert_taken_string (replay_of ("abcdef", 30),
                       "ab\r\n[vmctl: the recording is full, and ends here]\r\n");
}

static void
a_patch_line_cannot_pass_for_a_header (void **state)
{
  g_autoptr (GString) page = g_string_new (NULL);
  gsize room = 1000;

  vmctl_html_patch (page, "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- old\n+++ <new>\n",
                    &room);
  assert_string_equal (page->str,
                       "<pre class=patch><span class=hunk>@@ -1 +1 @@</span><span class=minus>--- "
                       "old</span><span class=plus>+++ &#60;new&#62;</span></pre>\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown (name, make_dir, remove_dir)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    TEST (a_line_that_is_no_entry_is_flagged_and_breaks_no_chain),
    TEST (a_full_log_says_so_and_is_still_sealed),
    TEST (a_feed_that_ends_when_asked_leaves_only_its_programs),
    TEST (a_feed_cannot_excuse_its_own_end),
    TEST (programs_that_the_kernel_lost_are_flagged),
    TEST (a_feed_keeps_to_its_budget),
    TEST (a_replay_only_draws),
    TEST (a_full_recording_says_so),
    TEST (a_patch_line_cannot_pass_for_a_header),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
