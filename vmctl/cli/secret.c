/* vmctl secret set, ls and rm. */
#include "base/error.h"
#include "cli/cli.h"
#include "model/credential.h"

#include <termios.h>

/* This is more than any key has, so that the library gets to refuse a key that is too long. */
#define MAX_READ 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static gboolean no_keyring;

static const GOptionEntry set_flags[] = {
  { "no-keyring", 0, 0, G_OPTION_ARG_NONE, &no_keyring,
    "Keep it in a private file, even if there is a keyring" },
  { NULL },
};

static char *
read_value (Cli *cli, GError **error)
{
  struct termios saved;
  gboolean is_typed = tcgetattr (STDIN_FILENO, &saved) == 0;

  if (is_typed)
    {
      struct termios silent = saved;

      silent.c_lflag &= ~(tcflag_t) ECHO;
      tcsetattr (STDIN_FILENO, TCSAFLUSH, &silent);
      fputs ("Paste the key, which is not shown, and press Enter: ", stderr);
    }

  g_autoptr (GString) text = cli_read_input (cli, STDIN_FILENO, MAX_READ, is_typed, error);

  if (is_typed)
    {
      /* Unread input is dropped, or the rest of a paste would reach the shell's history. */
      tcsetattr (STDIN_FILENO, TCSAFLUSH, &saved);
      fputc ('\n', stderr);
    }
  if (text == NULL)
    return NULL;
  if (strlen (text->str) < text->len)
    return vmctl_fail_null (
        error, INVALID_DATA,
        "the input has a zero byte, as UTF-16 has\nGive the key alone, as plain text.");
  return g_strdup (
      text->str + (g_str_has_prefix (text->str, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0));
}

static int
secret_set (Cli *cli)
{
  /* The table allows further arguments, since the usual complaint about them would print a key. */
  if (cli->arguments[1] != NULL || strchr (cli->arguments[0], '=') != NULL)
    return cli_usage_error (
        cli, "a key on a command line is seen by other programs, and stays in your shell's "
             "history\nGive only the name; the key is asked for, or read from standard input.");

  g_autofree char *value = read_value (cli, &cli->error);

  if (value == NULL)
    return cli_finish (cli);

  JsonNode *result = cli_call (cli, vmctl_client_set_secret, cli->arguments[0], value, !no_keyring);
  g_autoptr (VmctlSecretEntry) secret =
      vmctl_secret_entry_from_json (cli_answer (cli, result), &cli->error);

  if (secret != NULL)
    output_line ("%s is stored in %s", secret->name,
                 secret->store == VMCTL_SECRET_IN_KEYRING ? "your keyring"
                                                          : "a file that only you can read");
  return cli_finish (cli);
}

static int
secret_ls (Cli *cli)
{
  g_autoptr (GPtrArray) secrets = cli_answer_list (
      cli, &vmctl_secret_entry_type, vmctl_client_list_secrets (cli->client, &cli->error));

  if (secrets == NULL)
    return cli_finish (cli);

  Table *table = table_new ("NAME", "STORE", "CHANGED", NULL);

  VMCTL_FOREACH (VmctlSecretEntry, secret, secrets)
    table_add (table, secret->name, vmctl_secret_places[secret->store],
               format_time (secret->changed));
  table_print (table);
  return 0;
}

const Command secret_commands[] = {
  { "secret set", "NAME", "Store a key, from a prompt or standard input", secret_set, 1, ANY_NUMBER,
    set_flags },
  { "secret ls", "", "List the stored keys' names", secret_ls, 0, 0 },
  { "secret rm", "NAME...", "Remove stored keys", cli_remove_each, 1, ANY_NUMBER,
    .remove = vmctl_client_remove_secret },
  { NULL },
};
