/* What an agent and its model said to each other, and what it cost in tokens. */
#pragma once
/* clang-format off */

#include "model/type.h"

VMCTL_ENUM (VmctlRole, vmctl_roles,
  (VMCTL_ROLE_USER, "user")
  (VMCTL_ROLE_MODEL, "model")
  (VMCTL_ROLE_CALL, "call") /* Of a tool. */
  (VMCTL_ROLE_RESULT, "result")
  (VMCTL_ROLE_MISSING, "missing")) /* Stands for something that is not in the log. */

/* As the API counts them. Each is unset if it gave no such count. */
VMCTL_STRUCT (VmctlTokens, vmctl_tokens,
  (VmctlMaybe, input_tokens, MAYBE_INT, OPTIONAL)
  (VmctlMaybe, output_tokens, MAYBE_INT, OPTIONAL)
  (VmctlMaybe, cached_tokens, MAYBE_INT, OPTIONAL) /* Input that was read from the API's cache. */
  (VmctlMaybe, cache_write_tokens, MAYBE_INT, OPTIONAL))

void vmctl_tokens_add (VmctlTokens *sum, const VmctlTokens *more);

VMCTL_STRUCT (VmctlModelUse, vmctl_model_use,
  (const char *, model, TEXT, NULLABLE)
  (const char *, host, BYTES, REQUIRED)
  (gint64, replies, INT, REQUIRED)
  (gint64, uncounted, INT, REQUIRED) /* Replies that gave no counts. */
  (VmctlTokens, tokens, INLINE (vmctl_tokens), REQUIRED))

VMCTL_ENUM (VmctlEffectKind, vmctl_effect_kinds,
  (VMCTL_EFFECT_PROGRAM, "program")
  (VMCTL_EFFECT_FILE, "file")
  (VMCTL_EFFECT_HOST, "host"))
#define VMCTL_N_EFFECT_KINDS (G_N_ELEMENTS (vmctl_effect_kinds) - 1)

/* Something that followed a tool call. */
VMCTL_STRUCT (VmctlEffect, vmctl_effect,
  (VmctlEffectKind, kind, ENUM (vmctl_effect_kinds), REQUIRED)
  (const char *, name, BYTES, REQUIRED) /* A command line, a path or a host. */
  (const char *, action, TEXT, OPTIONAL) /* As "changed" or "denied". */
  (gboolean, stopped, BOOL, OPTIONAL)) /* vmctl refused it, or held it back. */

VMCTL_STRUCT (VmctlTurn, vmctl_turn,
  (VmctlRole, role, ENUM (vmctl_roles), REQUIRED) /* A result only if its call is unknown. */
  (const char *, time, TEXT, OPTIONAL, UNMASKED)
  (const char *, text, BYTES, OPTIONAL) /* The words, a call's input, or why something is missing. */
  (gboolean, truncated, BOOL, OPTIONAL)
  /* The rest is a call's. */
  (const char *, tool, TEXT, OPTIONAL)
  (const char *, path, BYTES, OPTIONAL)
  (const char *, result, TEXT, OPTIONAL)
  (gboolean, result_truncated, BOOL, OPTIONAL)
  (GPtrArray *, effects, LIST (vmctl_effect), REQUIRED)
  (gint64, omitted_effects, INT, OPTIONAL))

VMCTL_STRUCT (VmctlConversation, vmctl_conversation,
  (const char *, task, BYTES, OPTIONAL)
  (gboolean, task_is_given, BOOL, OPTIONAL) /* It is the --prompt, and not the guest's word. */
  (GPtrArray *, turns, LIST (vmctl_turn), REQUIRED)
  (gint64, calls, INT, REQUIRED)
  (GPtrArray *, models, LIST (vmctl_model_use), REQUIRED)
  (GStrv, unexamined, STRV, REQUIRED)) /* A sentence for each reason why some of it is missing. */
