/* The value of a flag. A rule must mean the same once it has been printed. */
#include "fuzz.h"

#include "base/glob.h"
#include "base/units.h"
#include "net/rule.h"
#include "net/secret.h"
#include "settings/commas.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (text, NULL);
  gint64 least = strpbrk (text, "123456789") != NULL;
  gint64 number = 0;
  guint16 port = 0;
  VmctlRule rule;

  g_assert (!vmctl_parse_size (text, &number, NULL) || number >= least);
  g_assert (!vmctl_parse_time (text, &number, NULL) || number >= least);
  g_assert (!vmctl_parse_count (text, &number, NULL) || number > 0);
  g_assert (spec == NULL || spec->hosts[0] != NULL);
  vmctl_ports_parse (text, &port, &port, NULL);
  vmctl_commas_check ("--hide", text, NULL);
  g_free (vmctl_commas_unescape (text));
  vmctl_glob_match (text, "a/b.c/a/a/d", TRUE);
  if (!vmctl_rule_parse (text, &rule, NULL))
    return 0;

  g_autofree char *printed = vmctl_rule_print (&rule);
  g_autofree char *again =
      vmctl_rule_parse (printed, &rule, NULL) ? vmctl_rule_print (&rule) : NULL;

  g_assert_cmpstr (printed, ==, again);
  return 0;
}
