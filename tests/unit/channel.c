/* The host's end of the control channel, against a guest that says anything. */
#include "unit.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "machine/channel.h"

#include <sys/socket.h>

#define FIRST_CALL VMCTL_WIRE_IDS_PER_CALL

/* Runs a command against a guest that sends @script, and then says no more. */
static gboolean
run_against (const VmctlBuffer *script, gboolean hang_up, VmctlTranscript *output, GError **error)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  vmctl_autofd int guest = -1;
  int host = -1;

  assert_true (vmctl_socket_pair (SOCK_STREAM, &host, &guest, NULL));
  assert_true (
      vmctl_write_all (guest, vmctl_buffer_bytes (script).data, vmctl_buffer_bytes (script).size));
  if (hang_up)
    shutdown (guest, SHUT_WR);

  VmctlChannel *channel = vmctl_channel_new (host, context, NULL);
  gboolean succeeded = vmctl_channel_run (channel, &(VmctlCommand){ .argv = VMCTL_ARGV ("true") },
                                          output, vmctl_deadline (hang_up ? 60 : 1), NULL, error);

  vmctl_channel_free (channel);
  return succeeded;
}

static void
output_is_delivered_even_if_the_guest_never_ends_it (void **state)
{
  vmctl_autobuffer VmctlBuffer script = { 0 };
  g_auto (VmctlTranscript) output = { 0 };

  vmctl_frame_append (&script, &(VmctlFrame){ VMCTL_FRAME_DATA, FIRST_CALL + 1, { "hi", 2 } });
  vmctl_frame_append (&script, &(VmctlFrame){ VMCTL_FRAME_REPLY, FIRST_CALL, { "status=0", 9 } });
  assert_true (run_against (&script, FALSE, &output, NULL));
  assert_taken_string (vmctl_transcript_quote (&output), "| hi");
}

static void
a_guests_error_is_escaped (void **state)
{
  vmctl_autobuffer VmctlBuffer script = { 0 };
  g_auto (VmctlTranscript) output = { 0 };
  GError *error = NULL;

  vmctl_frame_append (&script,
                      &(VmctlFrame){ VMCTL_FRAME_REPLY, FIRST_CALL, { "error=\033[2J", 11 } });
  assert_false (run_against (&script, FALSE, &output, &error));
  assert_error_says (&error, "| \\x1b[2J");
}

static void
a_silent_guest_meets_the_deadline (void **state)
{
  g_auto (VmctlTranscript) output = { 0 };
  GError *error = NULL;

  assert_false (run_against (&(VmctlBuffer){ 0 }, FALSE, &output, &error));
  assert_error_says (&error, "no answer in time");
}

static void
random_frames_always_end_the_call (void **state)
{
  static const char payload[] = "status=7\0error=x\0\1\0\0\0";
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  for (int round = 0; round < 3000; round++)
    {
      vmctl_autobuffer VmctlBuffer script = { 0 };
      g_auto (VmctlTranscript) output = { 0 };
      g_autoptr (GError) error = NULL;

      for (int i = g_rand_int_range (random, 0, 12); i > 0; i--)
        {
          gsize start = g_rand_int (random) % sizeof payload;

          vmctl_frame_append (
              &script,
              &(VmctlFrame){ g_rand_int (random) % 6 + 1,
                             g_rand_int (random) % 5 + 3,
                             { payload + start, g_rand_int (random) % (sizeof payload - start) } });
        }
      if (round % 4 == 0 && script.end > 0)
        script.memory[g_rand_int (random) % script.end] = (char) g_rand_int (random);
      run_against (&script, TRUE, &output, &error);
      assert_false (vmctl_error_is (error, TIMED_OUT));
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (output_is_delivered_even_if_the_guest_never_ends_it),
    cmocka_unit_test (a_guests_error_is_escaped),
    cmocka_unit_test (a_silent_guest_meets_the_deadline),
    cmocka_unit_test (random_frames_always_end_the_call),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
