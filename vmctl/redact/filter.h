/* Makes what a guest printed fit for an agent to read, by the rules of share/output.yaml. */
#pragma once

#include "model/change.h"
#include "model/mask.h"
#include "store/store.h"

typedef struct VmctlFilter VmctlFilter;

/* The bytes of a text from @start up to @end, and what to show in their place. */
typedef struct
{
  gsize start;
  gsize end;
  const char *replacement;
} VmctlSpan;

/* Gives the VmctlFilterRules of the built-in output.yaml, and of the user's own. */
GPtrArray *vmctl_filter_load_rules (VmctlStore *store, GError **error);
VmctlFilter *vmctl_filter_new (GPtrArray *rules, GError **error);
/* Loads the rules, and makes a filter of them. */
VmctlFilter *vmctl_filter_load (VmctlStore *store, GError **error);
void vmctl_filter_free (VmctlFilter *filter);

/* Gives @bytes as valid UTF-8, with each rule applied. Each rule that matches and has a level adds
 * a VmctlFlag to @flags, unless its flag is there already. */
char *vmctl_filter_apply (VmctlFilter *filter, const char *bytes, gsize size, GPtrArray *flags,
                          GError **error);

typedef enum
{
  VMCTL_FILTER_UNSEEN,  /* The rules that replace a match with nothing, such as colours. */
  VMCTL_FILTER_SECRETS, /* The rules that replace a match with some text. */
  VMCTL_FILTER_TOKENS,  /* The same but for the low ones, whose matches are often harmless. */
} VmctlFilterKind;

/* Appends to @spans each match of the rules of @kind in @text, which is UTF-8. FALSE if a pattern
 * gave up. */
gboolean vmctl_filter_find (VmctlFilter *filter, VmctlFilterKind kind, const char *text, gsize size,
                            GArray *spans);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFilter, vmctl_filter_free)
