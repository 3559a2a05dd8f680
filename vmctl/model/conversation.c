/* Sums of tokens. */
#include "model/conversation.h"

/* A log may hold any number, so a sum stops at the largest. */
static void
add (VmctlMaybe *sum, VmctlMaybe more)
{
  if (more.is_set && more.value >= 0)
    *sum = VMCTL_SOME (sum->value + MIN (more.value, G_MAXINT64 - sum->value));
}

void
vmctl_tokens_add (VmctlTokens *sum, const VmctlTokens *more)
{
  add (&sum->input_tokens, more->input_tokens);
  add (&sum->output_tokens, more->output_tokens);
  add (&sum->cached_tokens, more->cached_tokens);
  add (&sum->cache_write_tokens, more->cache_write_tokens);
}
