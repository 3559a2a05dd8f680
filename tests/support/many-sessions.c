/* Runs sessions from several threads with one client, as a user's program would.
 *
 * usage: many-sessions THREADS SESSIONS-EACH
 */
#include <stdio.h>
#include <vmctl/vmctl.h>

static VmctlClient *client;
static guint64 rounds;

static void
expect (gboolean holds, const GError *error)
{
  if (!holds)
    g_error ("%s", error != NULL ? error->message : "wrong result");
}

static void
expect_output (JsonNode *result, const char *text, const GError *error)
{
  g_autoptr (JsonNode) owned = result;

  expect (owned != NULL
              && g_str_equal (
                  json_object_get_string_member (json_node_get_object (owned), "stdout"), text),
          error);
}

static void
use_session (VmctlOptions *options, GBytes *word)
{
  g_autoptr (VmctlOptions) cat = vmctl_options_new ();
  g_autoptr (GError) error = NULL;
  int status = -1;

  vmctl_options_set_command (cat, (const char *const[]){ "cat", NULL });
  vmctl_options_set_command (options, (const char *const[]){ "sh", "-c", "cat; exit 7", NULL });
  vmctl_options_add (options, "share", "none");

  g_autoptr (VmctlProcess) process = vmctl_client_start (client, options, NULL, &error);

  expect (process != NULL, error);

  const char *id = vmctl_process_get_session (process);
  JsonNode *echoed = vmctl_client_capture (client, id, cat, word, NULL, &error);

  expect_output (echoed, g_bytes_get_data (word, NULL), error);
  close (vmctl_process_take_stream (process, STDIN_FILENO));

  gboolean ended = vmctl_process_wait (process, &status, NULL, &error);

  expect (ended && status == 7, error);
  ended = vmctl_client_remove_session (client, id, FALSE, NULL, &error);
  expect (ended, error);
}

static gpointer
work (gpointer data)
{
  for (guint64 round = 0; round < rounds; round++)
    {
      g_autoptr (VmctlOptions) options = vmctl_options_new ();
      g_autoptr (GError) error = NULL;
      g_autofree char *line = g_strdup_printf ("echo -n %u", g_random_int ());
      g_autoptr (GBytes) code = g_bytes_new_static (line, strlen (line));

      vmctl_options_add (options, "memory", "512M");
      vmctl_options_add (options, "cpus", "1");
      if ((GPOINTER_TO_UINT (data) + round) % 2 == 0)
        use_session (options, code);
      else
        {
          JsonNode *result = vmctl_client_eval (client, "shell", code, options, NULL, &error);

          expect_output (result, line + strlen ("echo -n "), error);
        }
      puts ("done");
    }
  return NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();

  expect (argc == 3, NULL);
  client = vmctl_client_new (NULL);
  rounds = g_ascii_strtoull (argv[2], NULL, 10);
  while (threads->len < g_ascii_strtoull (argv[1], NULL, 10))
    g_ptr_array_add (threads, g_thread_new ("work", work, GUINT_TO_POINTER (threads->len)));
  for (guint i = 0; i < threads->len; i++)
    g_thread_join (threads->pdata[i]);
  g_clear_object (&client);
  return 0;
}
