/* Streams over one connection: exact bytes, flow control, and a peer that breaks the rules. */
#include "unit.h"

#include "base/fd.h"
#include "ipc/mux.h"

#include <sys/socket.h>

#define SETTLE_ROUNDS 200

static void
ignore_message (const VmctlFrame *frame, void *data)
{
}

static void
ignore_done (uint32_t id, void *data)
{
}

/* Gives the other end of the mux's connection in *@peer. */
static VmctlMux *
new_mux (int *peer)
{
  int own = -1;

  assert_true (vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &own, peer, NULL));
  return vmctl_mux_new (own, VMCTL_WIRE_MAX_DATA,
                        (VmctlMuxHandlers){ ignore_message, ignore_done });
}

/* Gives the test's end of a new stream. */
static int
add (VmctlMux *mux, uint32_t id, void (*how) (VmctlMux *, uint32_t, int))
{
  int ours = -1;
  int theirs = -1;

  assert_true (vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, NULL));
  how (mux, id, theirs);
  return ours;
}

typedef struct
{
  VmctlMux *near;
  VmctlMux *far;
} Pair;

static int
make_pair (void **state)
{
  Pair *pair = *state = g_new0 (Pair, 1);
  int link = -1;

  pair->near = new_mux (&link);
  pair->far =
      vmctl_mux_new (link, VMCTL_WIRE_MAX_DATA, (VmctlMuxHandlers){ ignore_message, ignore_done });
  return 0;
}

static int
free_pair (void **state)
{
  Pair *pair = *state;

  vmctl_mux_free (pair->near);
  vmctl_mux_free (pair->far);
  g_free (pair);
  return 0;
}

static void
turn (Pair *pair, int rounds)
{
  while (rounds-- > 0)
    assert_true (vmctl_mux_dispatch (pair->near) && vmctl_mux_dispatch (pair->far));
}

static void
bytes_arrive_exactly_at_any_pace (void **state)
{
  enum
  {
    SIZE = 3 << 20
  };
  Pair *pair = *state;
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autofree guchar *sent = g_malloc (SIZE);
  g_autofree guchar *got = g_malloc (SIZE + 1);
  vmctl_autofd int in = add (pair->near, 4, vmctl_mux_add_source);
  vmctl_autofd int out = add (pair->far, 4, vmctl_mux_add_sink);
  gsize written = 0;
  gsize total = 0;
  ssize_t count = -1;

  for (gsize i = 0; i < SIZE; i++)
    sent[i] = (guchar) g_rand_int (random);
  for (int round = 0; count != 0 && round < 100000; round++)
    {
      gsize chunk = (gsize) g_rand_int_range (random, 1, 90000);

      count = written < SIZE ? write (in, sent + written, MIN (chunk, SIZE - written))
                             : shutdown (in, SHUT_WR);
      written += (gsize) MAX (count, 0);
      turn (pair, g_rand_int_range (random, 0, 3));
      count = read (out, got + total, MIN (chunk / 3 + 1, SIZE + 1 - total));
      total += (gsize) MAX (count, 0);
    }
  assert_int_equal (count, 0);
  assert_int_equal (total, SIZE);
  assert_memory_equal (got, sent, SIZE);
}

static void
a_stalled_reader_holds_up_only_its_own_stream (void **state)
{
  static const char block[65536];
  Pair *pair = *state;
  vmctl_autofd int flood = add (pair->near, 4, vmctl_mux_add_source);
  vmctl_autofd int stalled = add (pair->far, 4, vmctl_mux_add_sink);
  vmctl_autofd int in = add (pair->near, 8, vmctl_mux_add_source);
  vmctl_autofd int out = add (pair->far, 8, vmctl_mux_add_sink);
  ssize_t accepted = 0;
  char word[8] = "";

  for (int i = 0; i < SETTLE_ROUNDS; i++)
    {
      ssize_t count = write (flood, block, sizeof block);

      accepted += MAX (count, 0);
      turn (pair, 1);
    }
  assert_in_range (accepted, VMCTL_WIRE_WINDOW, 8 * VMCTL_WIRE_WINDOW);
  assert_int_equal (write (in, "hi", 2), 2);
  turn (pair, SETTLE_ROUNDS);
  assert_int_equal (read (out, word, sizeof word), 2);

  /* When that reader leaves, the writer is told. */
  vmctl_close (&stalled);
  turn (pair, SETTLE_ROUNDS);
  assert_false (vmctl_mux_has_stream (pair->near, 4));
}

static void
a_drained_source_ends_though_its_writer_stays (void **state)
{
  Pair *pair = *state;
  vmctl_autofd int in = add (pair->near, 4, vmctl_mux_add_source);
  vmctl_autofd int out = add (pair->far, 4, vmctl_mux_add_sink);
  char word[8] = "";

  assert_int_equal (write (in, "last", 4), 4);
  vmctl_mux_drain (pair->near, 4);
  turn (pair, SETTLE_ROUNDS);
  assert_int_equal (read (out, word, sizeof word), 4);
  assert_int_equal (read (out, word, sizeof word), 0);
}

/* Whether a mux with a source 4 and an unread sink 5 puts up with @frame, sent @times. */
static gboolean
tolerates (VmctlFrame frame, int times)
{
  vmctl_autofd int peer = -1;
  VmctlMux *mux = new_mux (&peer);
  G_GNUC_UNUSED vmctl_autofd int source = add (mux, 4, vmctl_mux_add_source);
  G_GNUC_UNUSED vmctl_autofd int sink = add (mux, 5, vmctl_mux_add_sink);
  vmctl_autobuffer VmctlBuffer bytes = { 0 };
  gboolean alive = TRUE;

  while (times-- > 0)
    vmctl_frame_append (&bytes, &frame);
  for (int i = 0; alive && i < SETTLE_ROUNDS; i++)
    {
      ssize_t count =
          write (peer, vmctl_buffer_bytes (&bytes).data, vmctl_buffer_bytes (&bytes).size);

      vmctl_buffer_consume (&bytes, (gsize) MAX (count, 0));
      alive = vmctl_mux_dispatch (mux);
    }
  vmctl_mux_free (mux);
  return alive;
}

static void
a_peer_that_breaks_the_rules_is_cut_off (void **state)
{
  static const char zeroes[VMCTL_WIRE_MAX_DATA + 1];

  assert_true (tolerates ((VmctlFrame){ VMCTL_FRAME_DATA, 5, { zeroes, VMCTL_WIRE_MAX_DATA } }, 4));
  assert_true (tolerates ((VmctlFrame){ VMCTL_FRAME_DATA, 99, { zeroes, 1 } }, 1));
  assert_false (
      tolerates ((VmctlFrame){ VMCTL_FRAME_DATA, 5, { zeroes, VMCTL_WIRE_MAX_DATA } }, 64));
  assert_false (tolerates ((VmctlFrame){ VMCTL_FRAME_REPLY, 4, { zeroes, sizeof zeroes } }, 1));
  assert_false (tolerates ((VmctlFrame){ VMCTL_FRAME_DATA, 4, { zeroes, 1 } }, 1));
  assert_false (tolerates ((VmctlFrame){ VMCTL_FRAME_CREDIT, 4, { "\1\0\0\0", 4 } }, 1));
  assert_false (tolerates ((VmctlFrame){ VMCTL_FRAME_CREDIT, 4, { zeroes, 1 } }, 1));
  assert_false (tolerates ((VmctlFrame){ 0, 4, { zeroes, 0 } }, 1));
}

static void
a_field_without_its_end_is_not_read (void **state)
{
  static const char fields[] = "ab=1\0a=2\0c=3";
  VmctlBytes bytes = { fields, sizeof fields - 1 };

  assert_string_equal (vmctl_fields_get (bytes, "a"), "2");
  assert_null (vmctl_fields_get (bytes, "c"));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test_setup_teardown (bytes_arrive_exactly_at_any_pace, make_pair, free_pair),
    cmocka_unit_test_setup_teardown (a_stalled_reader_holds_up_only_its_own_stream, make_pair,
                                     free_pair),
    cmocka_unit_test_setup_teardown (a_drained_source_ends_though_its_writer_stays, make_pair,
                                     free_pair),
    cmocka_unit_test (a_peer_that_breaks_the_rules_is_cut_off),
    cmocka_unit_test (a_field_without_its_end_is_not_read),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
