/* The public API from a main loop: _async and _finish, progress, cancelling, and a monitor. */
#include "unit.h"

#include <fcntl.h>
#include <vmctl/vmctl.h>

/* A client of a copy of what release 0.1.0 stored, and a main context that is not the default. */
typedef struct
{
  char *top;
  VmctlClient *client;
  GMainContext *context;
  GCancellable *cancellable;
  GAsyncResult *result;
  GString *seen; /* A letter for each report or event. */
} World;

static void
run (const char *const *argv)
{
  g_autoptr (GSubprocess) process = g_subprocess_newv (argv, 0, NULL);

  assert_true (g_subprocess_wait_check (process, NULL, NULL));
}

static int
set_up (void **state)
{
  World *world = *state = g_new0 (World, 1);

  world->top = g_dir_make_tmp ("vmctl-async-XXXXXX", NULL);
  run ((const char *const[]){ "tar", "-C", world->top, "-xf", RELEASED_STATE, NULL });

  g_autofree char *home = g_build_filename (world->top, "state", NULL);

  world->client = vmctl_client_new (home);
  world->context = g_main_context_new ();
  world->cancellable = g_cancellable_new ();
  world->seen = g_string_new (NULL);
  g_main_context_push_thread_default (world->context);
  return 0;
}

static int
tear_down (void **state)
{
  g_autofree World *world = *state;

  g_clear_object (&world->result);
  assert_int_equal (G_OBJECT (world->client)->ref_count, 1);
  g_object_unref (world->client);
  g_object_unref (world->cancellable);
  g_main_context_pop_thread_default (world->context);
  g_main_context_unref (world->context);
  g_string_free (world->seen, TRUE);
  run ((const char *const[]){ "chmod", "-R", "u+w", world->top, NULL });
  run ((const char *const[]){ "rm", "-r", world->top, NULL });
  g_free (world->top);
  return 0;
}

static void
on_done (GObject *source, GAsyncResult *result, gpointer data)
{
  World *world = data;

  assert_true (g_main_context_is_owner (world->context));
  assert_null (world->result);
  world->result = g_object_ref (result);
}

static GAsyncResult *
await (World *world)
{
  g_clear_object (&world->result);
  while (world->result == NULL)
    g_main_context_iteration (world->context, TRUE);
  return world->result;
}

static void
assert_fails_with (GError **error, int code)
{
  assert_true (g_error_matches (*error, G_IO_ERROR, code));
  g_clear_error (error);
}

static void
test_a_result_is_that_of_the_blocking_call (void **state)
{
  World *world = *state;
  char session[] = "live";
  g_autoptr (JsonNode) expected = vmctl_client_show_session (world->client, session, NULL);

  vmctl_client_show_session_async (world->client, session, NULL, on_done, world);
  session[0] = 'x';
  assert_null (world->result);

  g_autoptr (JsonNode) got = vmctl_client_show_session_finish (world->client, await (world), NULL);

  assert_true (json_node_equal (got, expected));
}

static void
test_each_kind_of_result_can_fail (void **state)
{
  World *world = *state;
  VmctlClient *client = world->client;
  g_autoptr (VmctlOptions) options = vmctl_options_new ();
  GError *error = NULL;

  vmctl_client_remove_session_async (client, "none", FALSE, NULL, on_done, world);
  assert_false (vmctl_client_remove_session_finish (client, await (world), &error));
  assert_fails_with (&error, G_IO_ERROR_NOT_FOUND);
  vmctl_client_open_display_async (client, "live", NULL, on_done, world);
  assert_int_equal (vmctl_client_open_display_finish (client, await (world), &error), -1);
  assert_fails_with (&error, G_IO_ERROR_NOT_SUPPORTED);
  vmctl_options_set_command (options, (const char *const[]){ "true", NULL });
  vmctl_client_exec_async (client, "live", options, NULL, on_done, world);
  g_clear_object (&options);
  assert_null (vmctl_client_exec_finish (client, await (world), &error));
  assert_fails_with (&error, G_IO_ERROR_NOT_CONNECTED);
}

static void
test_a_call_that_is_cancelled_beforehand_does_nothing (void **state)
{
  World *world = *state;
  GError *error = NULL;

  g_cancellable_cancel (world->cancellable);
  vmctl_client_logout_agent_async (world->client, "own", TRUE, world->cancellable, on_done, world);
  assert_null (vmctl_client_logout_agent_finish (world->client, await (world), &error));
  assert_fails_with (&error, G_IO_ERROR_CANCELLED);

  g_autoptr (JsonNode) removed = vmctl_client_logout_agent (world->client, "own", TRUE, NULL);

  assert_true (json_object_get_boolean_member (json_node_get_object (removed), "logins"));
}

static void
test_a_call_that_is_cancelled_too_late_gives_its_result (void **state)
{
  World *world = *state;

  vmctl_client_remove_secret_async (world->client, "KEY", world->cancellable, on_done, world);
  await (world);
  g_cancellable_cancel (world->cancellable);
  assert_true (vmctl_client_remove_secret_finish (world->client, world->result, NULL));
}

static void
cancel_on_progress (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  World *world = data;

  assert_true (g_main_context_is_owner (world->context));
  assert_null (world->result);
  g_string_append_c (world->seen, kind == VMCTL_PROGRESS_DONE ? '.' : text[0]);
  g_cancellable_cancel (world->cancellable);
}

static void
test_a_waiting_call_reports_progress_and_can_be_cancelled (void **state)
{
  World *world = *state;
  g_autofree char *path = g_build_filename (world->top, "state/data/locks/agent-own", NULL);
  int lock = open (path, O_RDWR | O_CLOEXEC);
  GError *error = NULL;

  assert_int_equal (fcntl (lock, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }), 0);
  vmctl_client_set_progress (world->client, cancel_on_progress, world, NULL);
  vmctl_client_roll_back_agent_async (world->client, "own", world->cancellable, on_done, world);
  assert_null (vmctl_client_roll_back_agent_finish (world->client, await (world), &error));
  assert_fails_with (&error, G_IO_ERROR_CANCELLED);
  assert_string_equal (world->seen->str, "W.");
  close (lock);
}

static void
note_entry (JsonObject *entry, gpointer seen)
{
  g_string_append_c (seen, json_object_get_string_member (entry, "type")[0]);
}

static void
on_event (World *world, JsonObject *entry)
{
  assert_true (g_main_context_is_owner (world->context));
  note_entry (entry, world->seen);
}

static void
test_a_monitor_emits_the_log_until_it_is_cancelled (void **state)
{
  World *world = *state;
  g_autoptr (VmctlMonitor) monitor = vmctl_monitor_new (world->client, "live");
  g_autoptr (GString) expected = g_string_new (NULL);
  GError *error = NULL;

  assert_true (
      vmctl_client_read_log (world->client, "live", FALSE, note_entry, expected, NULL, NULL));
  assert_true (expected->len > 3);
  g_signal_connect_swapped (monitor, "event", G_CALLBACK (on_event), world);
  vmctl_monitor_follow_async (monitor, NULL, on_done, world);
  assert_true (vmctl_monitor_follow_finish (monitor, await (world), NULL));
  assert_string_equal (world->seen->str, expected->str);

  g_signal_connect_swapped (monitor, "event", G_CALLBACK (g_cancellable_cancel),
                            world->cancellable);
  vmctl_monitor_follow_async (monitor, world->cancellable, on_done, world);
  assert_false (vmctl_monitor_follow_finish (monitor, await (world), &error));
  assert_fails_with (&error, G_IO_ERROR_CANCELLED);
  assert_int_equal (world->seen->len, expected->len + 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown (name, set_up, tear_down)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    TEST (test_a_result_is_that_of_the_blocking_call),
    TEST (test_each_kind_of_result_can_fail),
    TEST (test_a_call_that_is_cancelled_beforehand_does_nothing),
    TEST (test_a_call_that_is_cancelled_too_late_gives_its_result),
    TEST (test_a_waiting_call_reports_progress_and_can_be_cancelled),
    TEST (test_a_monitor_emits_the_log_until_it_is_cancelled),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
