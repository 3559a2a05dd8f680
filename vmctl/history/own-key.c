/* Makes the user's own key, and signs with it. OpenSSH's PROTOCOL.key and PROTOCOL.sshsig describe
 * the two formats. */
#include "history/own-key.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "evidence/log.h"

#include <gnutls/abstract.h>

#define KEY_TYPE "ssh-ed25519"
#define KEY_SIZE 32 /* Of the public key, and of the seed. */
#define KEY_MAGIC "openssh-key-v1"
#define KEY_LABEL "OPENSSH PRIVATE KEY"
#define MAX_KEY_FILE 65536
#define SIGNATURE_MAGIC "SSHSIG"
#define SIGNATURE_LABEL "SSH SIGNATURE"
#define LINE_LENGTH 70

G_DEFINE_AUTO_CLEANUP_FREE_FUNC (gnutls_privkey_t, gnutls_privkey_deinit, NULL)

static void
clear_datum (gnutls_datum_t *datum)
{
  gnutls_free (datum->data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (gnutls_datum_t, clear_datum)

static void
put_number (GString *out, gsize number)
{
  guint32 big_endian = g_htonl ((guint32) number);

  g_string_append_len (out, (const char *) &big_endian, sizeof big_endian);
}

static void
put_bytes (GString *out, const void *bytes, gsize size)
{
  put_number (out, size);
  g_string_append_len (out, bytes, (gssize) size);
}

static void
put_text (GString *out, const char *text)
{
  put_bytes (out, text, strlen (text));
}

/* Appends a public key or a signature, which has its type in front. */
static void
put_typed (GString *out, const gnutls_datum_t *value)
{
  g_autoptr (GString) typed = g_string_new (NULL);

  put_text (typed, KEY_TYPE);
  put_bytes (typed, value->data, value->size);
  put_bytes (out, typed->str, typed->len);
}

/* Takes @size bytes from the front of @rest. If there are fewer, gives none and empties @rest. */
static gnutls_datum_t
take (gnutls_datum_t *rest, guint size)
{
  gnutls_datum_t front = { rest->data, size <= rest->size ? size : 0 };

  *rest = (gnutls_datum_t){ rest->data + front.size, size <= rest->size ? rest->size - size : 0 };
  return front;
}

/* Takes bytes that have their count in front. */
static gnutls_datum_t
take_bytes (gnutls_datum_t *rest)
{
  gnutls_datum_t count = take (rest, sizeof (guint32));
  guint size = 0;

  for (guint i = 0; i < count.size; i++)
    size = size << 8 | count.data[i];
  return take (rest, size);
}

static gboolean
is_text (gnutls_datum_t bytes, const char *text)
{
  return bytes.size == strlen (text) && memcmp (bytes.data, text, bytes.size) == 0;
}

static char *
armor (const char *label, const GString *bytes)
{
  g_autofree char *encoded = g_base64_encode ((const guchar *) bytes->str, bytes->len);
  GString *text = g_string_new (NULL);

  g_string_append_printf (text, "-----BEGIN %s-----\n", label);
  for (gsize at = 0; at < strlen (encoded); at += LINE_LENGTH)
    g_string_append_printf (text, "%.*s\n", LINE_LENGTH, encoded + at);
  g_string_append_printf (text, "-----END %s-----\n", label);
  return g_string_free (text, FALSE);
}

/* Gives no bytes if @text has no armor with @label. */
static gnutls_datum_t
unarmor (const char *label, const char *text)
{
  gnutls_datum_t bytes = { 0 };

  return gnutls_pem_base64_decode2 (
             label, &(gnutls_datum_t){ (guchar *) text, (guint) strlen (text) }, &bytes)
                 == 0
             ? bytes
             : (gnutls_datum_t){ 0 };
}

static char *
format_public_key (gnutls_datum_t typed)
{
  g_autofree char *encoded = g_base64_encode (typed.data, typed.size);
  gnutls_datum_t type = take_bytes (&typed);

  return type.size > 0 ? g_strdup_printf ("%.*s %s", (int) type.size, type.data, encoded) : NULL;
}

char *
vmctl_signature_get_key (const char *signature)
{
  g_auto (gnutls_datum_t) bytes = unarmor (SIGNATURE_LABEL, signature);
  gnutls_datum_t rest = bytes;

  if (bytes.data == NULL)
    return NULL;
  take (&rest, strlen (SIGNATURE_MAGIC) + sizeof (guint32));
  return format_public_key (take_bytes (&rest));
}

char *
vmctl_own_key_path (VmctlStore *store)
{
  return vmctl_path (store->data, "signing", "id_ed25519");
}

static char *
format_private_key (const gnutls_datum_t *public, const gnutls_datum_t *seed, const char *comment)
{
  g_autoptr (GString) file = g_string_new_len (KEY_MAGIC, sizeof KEY_MAGIC);
  g_autoptr (GString) secret = g_string_new (NULL);
  guint32 check = g_random_int ();

  put_number (secret, check);
  put_number (secret, check);
  put_text (secret, KEY_TYPE);
  put_bytes (secret, public->data, KEY_SIZE);
  put_number (secret, (gsize) 2 * KEY_SIZE);
  g_string_append_len (secret, (const char *) seed->data, KEY_SIZE);
  g_string_append_len (secret, (const char *) public->data, KEY_SIZE);
  put_text (secret, comment);
  for (char padding = 1; secret->len % 8 != 0; padding++)
    g_string_append_c (secret, padding);

  put_text (file, "none"); /* The cipher, the key derivation and its options. */
  put_text (file, "none");
  put_text (file, "");
  put_number (file, 1);
  put_typed (file, public);
  put_bytes (file, secret->str, secret->len);
  return armor (KEY_LABEL, file);
}

/* A key that is handed out must not be lost to a power cut. */
static gboolean
write_for_good (const char *path, const char *text, GError **error)
{
  return g_file_set_contents_full (
      path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

static gboolean
generate (const char *path, GError **error)
{
  g_auto (gnutls_privkey_t) key = NULL;
  g_auto (gnutls_datum_t) public = { 0 };
  g_auto (gnutls_datum_t) seed = { 0 };

  if (gnutls_privkey_init (&key) < 0
      || gnutls_privkey_generate (key, GNUTLS_PK_EDDSA_ED25519,
                                  GNUTLS_CURVE_TO_BITS (GNUTLS_ECC_CURVE_ED25519), 0)
             < 0
      || gnutls_privkey_export_ecc_raw (key, NULL, &public, NULL, &seed) < 0
      || public.size != KEY_SIZE || seed.size != KEY_SIZE)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "this computer's GnuTLS makes no Ed25519 key\nName a key of another type "
                       "as signing-key in config.yaml.");

  g_autoptr (VmctlSessionStart) who = vmctl_session_start_new ();
  g_autoptr (GString) typed = g_string_new (NULL);

  vmctl_log_identify (who);
  put_typed (typed, &public);

  g_autofree char *comment = g_strdup_printf ("%s@%s", who->user, who->machine);
  g_autofree char *private = format_private_key (&public, &seed, comment);
  g_autofree char *words = format_public_key (
      take_bytes (&(gnutls_datum_t){ (guchar *) typed->str, (guint) typed->len }));
  g_autofree char *line = g_strdup_printf ("%s %s\n", words, comment);
  g_autofree char *public_path = g_strconcat (path, ".pub", NULL);

  /* The private key comes last, so that whoever finds it also finds its own public one. */
  return write_for_good (public_path, line, error) && write_for_good (path, private, error);
}

static gboolean
ensure (const char *path, GError **error)
{
  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;

  g_autofree char *folder = g_path_get_dirname (path);
  vmctl_autofd int lock =
      vmctl_make_dir (folder, error) ? vmctl_lock_dir (folder, VMCTL_LOCK_WAIT, NULL, error) : -1;

  /* Another session may have made the key while this one waited. */
  return lock >= 0 && (g_file_test (path, G_FILE_TEST_EXISTS) || generate (path, error));
}

/* Reads the bytes of a key's file into @key. Sets *@public to a part of them. */
static gboolean
import (gnutls_datum_t file, gnutls_privkey_t key, gnutls_datum_t *public)
{
  take (&file, sizeof KEY_MAGIC);
  if (!is_text (take_bytes (&file), "none"))
    return FALSE;
  take_bytes (&file); /* The key derivation, its options, the number of keys and the public key. */
  take_bytes (&file);
  take (&file, sizeof (guint32));
  take_bytes (&file);

  gnutls_datum_t secret = take_bytes (&file);

  take (&secret, 2 * sizeof (guint32));
  if (!is_text (take_bytes (&secret), KEY_TYPE))
    return FALSE;
  *public = take_bytes (&secret);

  gnutls_datum_t both = take_bytes (&secret);
  gnutls_datum_t seed = take (&both, KEY_SIZE);

  return public->size == KEY_SIZE && seed.size == KEY_SIZE
         && gnutls_privkey_import_ecc_raw (key, GNUTLS_ECC_CURVE_ED25519, public, NULL, &seed) == 0
         && gnutls_privkey_verify_params (key) == 0;
}

/* Both a signature and the bytes that it signs have these fields. */
static void
put_purpose (GString *out)
{
  put_text (out, VMCTL_SIGNATURE_NAMESPACE);
  put_text (out, "");
  put_text (out, "sha512");
}

static char *
sign (gnutls_privkey_t key, const gnutls_datum_t *public, const char *message)
{
  g_autoptr (GString) covered = g_string_new (SIGNATURE_MAGIC);
  g_autoptr (GString) whole = g_string_new (SIGNATURE_MAGIC);
  g_auto (gnutls_datum_t) signature = { 0 };
  guchar digest[64];

  if (gnutls_hash_fast (GNUTLS_DIG_SHA512, message, strlen (message), digest) < 0)
    return NULL;
  put_purpose (covered);
  put_bytes (covered, digest, sizeof digest);
  if (gnutls_privkey_sign_data2 (key, GNUTLS_SIGN_EDDSA_ED25519, 0,
                                 &(gnutls_datum_t){ (guchar *) covered->str, (guint) covered->len },
                                 &signature)
      < 0)
    return NULL;
  put_number (whole, 1);
  put_typed (whole, public);
  put_purpose (whole);
  put_typed (whole, &signature);
  return armor (SIGNATURE_LABEL, whole);
}

char *
vmctl_own_key_sign (VmctlStore *store, const char *message, GError **error)
{
  g_autofree char *path = vmctl_own_key_path (store);
  g_autoptr (GString) text =
      ensure (path, error) ? vmctl_read_file (path, MAX_KEY_FILE, error) : NULL;

  if (text == NULL)
    return NULL;

  g_auto (gnutls_datum_t) file = unarmor (KEY_LABEL, text->str);
  g_auto (gnutls_privkey_t) key = NULL;
  gnutls_datum_t public = { 0 };
  char *signature =
      file.data != NULL && gnutls_privkey_init (&key) == 0 && import (file, key, &public)
          ? sign (key, &public, message)
          : NULL;

  return signature != NULL
             ? signature
             : vmctl_fail_null (error, INVALID_DATA,
                                "%s is damaged, or is no Ed25519 key without a passphrase\nRestore "
                                "it, remove it to get a new one, or name a key with signing-key.",
                                path);
}
