/* The conversation in a session's log, with what followed each tool call. */
#pragma once

#include "model/event.h"

typedef struct VmctlConversationReader VmctlConversationReader;

VmctlConversationReader *vmctl_conversation_reader_new (void);
void vmctl_conversation_reader_free (VmctlConversationReader *reader);
/* Takes each entry of a log, in order. */
void vmctl_conversation_reader_note (VmctlConversationReader *reader, const VmctlEvent *event);
/* Call it once, after the last entry. The result is not masked. */
VmctlConversation *vmctl_conversation_reader_finish (VmctlConversationReader *reader);

/* For the report. The caller has masked @conversation, which may be NULL. */
gboolean vmctl_conversation_is_shown (const VmctlConversation *conversation);
/* Adds the section, if it is shown. */
void vmctl_report_add_conversation (GString *page, const VmctlConversation *conversation);
/* Adds an item to the verdict's list, with the tool calls and the tokens, if a model replied. */
void vmctl_report_sum_up_conversation (GString *page, const VmctlConversation *conversation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlConversationReader, vmctl_conversation_reader_free)
