/* A result that goes into a file. */
#include "cli/file.h"

#include "model/printed.h"

static gboolean
is_standard_output (const char *path)
{
  return g_str_equal (path, "-") || g_str_equal (path, "/dev/stdout");
}

int
file_check (Cli *cli, const char *path)
{
  if (!is_standard_output (path) && g_file_test (path, G_FILE_TEST_EXISTS)
      && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return cli_usage_error (cli, "%s is not a file", path);
  return 0;
}

int
file_announce (Cli *cli, const char *path)
{
  g_autoptr (JsonObject) result = vmctl_written_file_to_json (&(VmctlWrittenFile){ path });

  if (cli_answer (cli, json_node_init_object (json_node_alloc (), result)) != NULL)
    output_line ("%s", path);
  return 0;
}

int
file_write (Cli *cli, const char *path, GBytes *content)
{
  if (is_standard_output (path))
    {
      output_bytes (content, stdout);
      return 0;
    }
  if (!g_file_set_contents_full (path, g_bytes_get_data (content, NULL),
                                 (gssize) g_bytes_get_size (content),
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cli->error))
    return cli_finish (cli);
  return file_announce (cli, path);
}
