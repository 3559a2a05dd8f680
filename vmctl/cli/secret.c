/* vmctl secret set, ls and rm. */
#include "cli/cli.h"

#include "cli/output.h"
#include "cli/terminal.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* More than any key, so that the library is the one to refuse it. */
#define MAX_READ 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* To the end of the input or, with @one_line, of its first line. */
static gboolean
read_input (GString *text, gboolean one_line, GCancellable *cancellable, GError **error)
{
  GPollFD fds[] = { { STDIN_FILENO, G_IO_IN }, { g_cancellable_get_fd (cancellable), G_IO_IN } };
  char block[4096];
  ssize_t count = 1;

  while (count != 0 && text->len < MAX_READ && !(one_line && g_str_has_suffix (text->str, "\n")))
    {
      g_poll (fds, G_N_ELEMENTS (fds), -1);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      count = fds[0].revents != 0 ? read (STDIN_FILENO, block, sizeof block) : -1;
      if (count < 0 && fds[0].revents != 0 && errno != EINTR && errno != EAGAIN)
        break;
      g_string_append_len (text, block, MAX (count, 0));
    }
  return TRUE;
}

static char *
read_value (Cli *cli, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  struct termios saved;
  gboolean is_typed = tcgetattr (STDIN_FILENO, &saved) == 0;

  if (is_typed)
    {
      struct termios silent = saved;

      silent.c_lflag &= ~(tcflag_t) ECHO;
      tcsetattr (STDIN_FILENO, TCSAFLUSH, &silent);
      fputs ("Paste the key, which is not shown, and press Enter: ", stderr);
    }

  gboolean was_read = read_input (text, is_typed, cli->cancellable, error);

  if (is_typed)
    {
      /* Or the rest of a paste would go to the shell, and into its history. */
      tcsetattr (STDIN_FILENO, TCSAFLUSH, &saved);
      fputc ('\n', stderr);
    }
  if (was_read && strlen (text->str) < text->len)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "the input has a zero byte, as UTF-16 has\nGive the key alone, as plain text.");
      return NULL;
    }
  return was_read ? g_strdup (
             text->str
             + (g_str_has_prefix (text->str, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0))
                  : NULL;
}

static void
print_stored (JsonNode *node)
{
  JsonObject *secret = json_node_get_object (node);

  printf ("%s is stored in %s\n", json_object_get_string_member (secret, "name"),
          g_str_equal (json_object_get_string_member (secret, "store"), "keyring")
              ? "your keyring"
              : "a file that only you can read");
}

int
command_secret_set (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  gboolean use_keyring = TRUE;
  const GOptionEntry options[] = {
    { "no-keyring", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &use_keyring,
      "Keep it in a private file, even if there is a keyring", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  /* Not left to the common check, which would print it. */
  if (cli->arguments[1] != NULL || strchr (cli->arguments[0], '=') != NULL)
    return cli_usage_error (
        cli, "a key on a command line is seen by other programs, and stays in your shell's "
             "history\nGive only the name; the key is asked for, or read from standard input.");

  g_autofree char *value = read_value (cli, &error);

  return cli_finish (cli,
                     value != NULL ? vmctl_client_set_secret (cli->client, cli->arguments[0], value,
                                                              use_keyring, cli->cancellable, &error)
                                   : NULL,
                     &error, print_stored);
}

static void
print_secrets (JsonNode *secrets)
{
  output_table (secrets, (const char *const[]){ "name", "store", "changed", NULL });
}

int
command_secret_ls (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_list_secrets (cli->client, &error), &error, print_secrets);
}

int
command_secret_rm (Cli *cli)
{
  return cli_parse (cli, NULL) ? cli_remove_each (cli, vmctl_client_remove_secret) : EXIT_USAGE;
}
