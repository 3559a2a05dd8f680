/* The tokens of a login that the host keeps, and their stand-ins. */
#include "net/tokens.h"

#include "base/crypto.h"
#include "base/files.h"
#include "store/file.h"

#define FILE_NAME "login.json"
#define ID_BYTES 16
/* The whole mark is then valid base64, as a JWT's signature must be. */
#define MARK_START "vmctllogin"
#define MARK_DIGITS 30

/* What a stand-in keeps of a token: a JWT's header and claims, or else a prefix like "sk-ant-",
 * from which some agents tell the kind of token. */
#define JWT_CLAIMS "^eyJ[\\w-]+\\.eyJ[\\w-]+\\.(?=[\\w-]{20,}\\z)"
#define PREFIX "^(?:[a-z]{2,4}[0-9]{0,2}[-_.]){0,3}(?=.{20})"

VmctlLogin *
vmctl_login_begin (void)
{
  VmctlLogin *login = vmctl_login_new ();

  login->id = vmctl_random_hex (ID_BYTES);
  return login;
}

VmctlLogin *
vmctl_login_load (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, FILE_NAME);

  return vmctl_value_load (&vmctl_login_type, path, error);
}

gboolean
vmctl_login_save (const VmctlLogin *login, const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, FILE_NAME);

  return vmctl_value_save (&vmctl_login_type, login, path, error);
}

void
vmctl_named_texts_add (GPtrArray *texts, const char *name, const char *text)
{
  g_ptr_array_add (texts, vmctl_named_text_copy (&(VmctlNamedText){ name, text }));
}

const char *
vmctl_named_texts_find (const GPtrArray *texts, const char *name)
{
  const char *found = NULL;

  VMCTL_FOREACH (VmctlNamedText, entry, texts)
    if (g_str_equal (entry->name, name))
      found = entry->text;
  return found;
}

char *
vmctl_login_mark (const VmctlLogin *login, const char *name)
{
  g_autofree char *digest = vmctl_digest_strings (login->id, name, NULL);

  return g_strdup_printf (MARK_START "%.*s", MARK_DIGITS, digest);
}

char *
vmctl_login_find_mark (const char *text)
{
  const char *start = strstr (text, MARK_START);

  return start != NULL ? g_strndup (start, strlen (MARK_START) + MARK_DIGITS) : NULL;
}

gboolean
vmctl_login_is_bearer (const char *name)
{
  return g_regex_match_simple ("^(accesstoken|[a-z]*apikey)\\z", name, 0, 0);
}

static char *
find_start (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 0) : NULL;
}

/* Each generation has new stand-ins, since an agent may compare them to see if a refresh worked. */
char *
vmctl_login_add_token (VmctlLogin *login, const char *name, const char *token)
{
  g_autofree char *mark = vmctl_login_mark (login, name);
  g_autofree char *claims = find_start (JWT_CLAIMS, token);
  g_autofree char *prefix = find_start (PREFIX, token);

  vmctl_named_texts_add (login->tokens, name, token);
  return claims != NULL ? g_strconcat (claims, mark, NULL)
                        : g_strdup_printf ("%s%" G_GINT64_FORMAT "-%s",
                                           prefix != NULL ? prefix : "", login->generation, mark);
}

gboolean
vmctl_login_is_complete (const VmctlLogin *login)
{
  VMCTL_FOREACH (VmctlNamedText, token, login->tokens)
    {
      g_autofree char *mark = vmctl_login_mark (login, token->name);

      if (vmctl_login_is_bearer (token->name)
          || g_str_equal (token->name, VMCTL_LOGIN_REFRESH_TOKEN))
        VMCTL_FOREACH (VmctlNamedText, file, login->files)
          if (strstr (file->text, mark) != NULL)
            return TRUE;
    }
  return FALSE;
}
