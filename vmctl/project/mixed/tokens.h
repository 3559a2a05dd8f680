/* Finds the tokens and passwords in a settings file, and puts stand-ins in their place. It goes by
 * patterns, so that it also finds those in a comment, or in a file that its tool would reject. */
#pragma once

#include <glib.h>

typedef struct
{
  gsize at;      /* Where its stand-in is in the cleaned text. */
  char *written; /* As the host's file has it. */
  char *shown;   /* Its stand-in, as the guest's file has it. */
  /* The same two as a request carries them. They differ where the file has them in base64. */
  char *value;
  char *stand_in;
} VmctlToken;

typedef enum
{
  VMCTL_NARROW,
  VMCTL_UTF16_LE,
  VMCTL_UTF16_BE,
} VmctlEncoding;

typedef struct
{
  char *text; /* With the stand-ins. */
  VmctlEncoding encoding;
  GArray *tokens; /* In order. */
} VmctlCleaned;

/* A stand-in depends only on the text before it. So it tells nothing of the token, and every
 * program and every session arrives at the same one. NULL if the search fails. */
VmctlCleaned *vmctl_tokens_clean (GBytes *file);
void vmctl_cleaned_free (VmctlCleaned *cleaned);

/* Whether @file has a token, or may have one. NULL has none. */
gboolean vmctl_tokens_any (GBytes *file);

/* Gives @text, which is some lines of a file, with @replacement for each token. It keeps every
 * newline. NULL if the search fails. */
char *vmctl_tokens_mask_part (const char *text, const char *replacement);

/* A file's text, with no zero byte. NULL for @file gives "". */
char *vmctl_tokens_decode (GBytes *file, VmctlEncoding *encoding);
/* NULL if the encoding can't hold @text. */
GBytes *vmctl_tokens_encode (const char *text, VmctlEncoding encoding);

/* Compiles @pattern into *@cache, once. It works on bytes, and ignores case and spaces. */
const GRegex *vmctl_tokens_regex (GRegex **cache, const char *pattern);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCleaned, vmctl_cleaned_free)
