/* Runs a line of Python in a new VM, and prints its output.
 *
 *   cc hello.c $(pkg-config --cflags --libs vmctl) -o hello
 */
#include <stdio.h>
#include <vmctl/vmctl.h>

int
main (void)
{
  static const char line[] = "print('hello from', __import__('os').getcwd())";
  g_autoptr (VmctlClient) client = vmctl_client_new (NULL);
  g_autoptr (GBytes) code = g_bytes_new_static (line, sizeof line - 1);
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) result = vmctl_client_eval (client, "python", code, NULL, NULL, &error);

  if (result == NULL)
    {
      fprintf (stderr, "%s\n", error->message);
      return VMCTL_EXIT_FAILURE;
    }
  fputs (json_object_get_string_member (json_node_get_object (result), "stdout"), stdout);
  return (int) json_object_get_int_member (json_node_get_object (result), "exit_code");
}
