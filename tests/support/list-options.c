/* Prints the tables of options, for the tests of what is made from them. Each line has an option's
 * name, the name of one VmctlOptionUse that it has, and its help for that use, with tabs between.
 */
#include "model/options.h"

#include <stdio.h>

#define USE(name)                                                                                  \
  {                                                                                                \
    VMCTL_FOR_##name, #name                                                                        \
  }

static void
print_table (const VmctlOption *options)
{
  static const struct
  {
    VmctlOptionUse use;
    const char *name;
  } uses[] = { USE (START), USE (EXEC),    USE (POLICY), USE (WARM), USE (EVAL),
               USE (EDIT),  USE (PROJECT), USE (LOGIN),  USE (MCP),  USE (MCP_CALL) };

  for (const VmctlOption *option = options; option->name != NULL; option++)
    {
      guint unlisted = option->uses;

      for (gsize i = 0; i < G_N_ELEMENTS (uses); i++)
        {
          gboolean has_own_help =
              (uses[i].use & (VMCTL_FOR_MCP | VMCTL_FOR_MCP_CALL)) != 0 && option->mcp_help != NULL;

          if ((option->uses & uses[i].use) != 0)
            printf ("%s\t%s\t%s\n", option->name, uses[i].name,
                    has_own_help ? option->mcp_help : option->help);
          unlisted &= ~(guint) uses[i].use;
        }
      g_assert_cmpuint (unlisted, ==, 0);
    }
}

int
main (void)
{
  print_table (vmctl_session_options);
  print_table (vmctl_eval_options);
  return 0;
}
