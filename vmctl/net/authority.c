/* The certificate authority that a guest trusts for the hosts that are inspected. */
#include "net/authority.h"

#include "base/crypto.h"
#include "base/error.h"
#include "net/address.h"

#include <gnutls/x509.h>

#define DAY (24L * 60 * 60)
#define VALID_DAYS 825
#define SERIAL_DIGITS 16

typedef struct
{
  gnutls_x509_privkey_t key;
  gnutls_x509_crt_t certificate;
  guint8 id[64];
  size_t id_size;
} Party;

static void
clear_party (Party *party)
{
  g_clear_pointer (&party->key, gnutls_x509_privkey_deinit);
  g_clear_pointer (&party->certificate, gnutls_x509_crt_deinit);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Party, clear_party)

/* Key identifiers and usages are set throughout, since Python's strict checks ask for them. */
static gboolean
begin (Party *party, const char *role, gboolean is_ca)
{
  g_autofree char *serial = vmctl_random_hex (SERIAL_DIGITS / 2);
  g_autofree char *name = g_strdup_printf ("CN=vmctl %s %s", role, serial);
  time_t now = time (NULL);

  party->id_size = sizeof party->id;
  return gnutls_x509_privkey_init (&party->key) >= 0
         && gnutls_x509_crt_init (&party->certificate) >= 0
         && gnutls_x509_privkey_generate (party->key, GNUTLS_PK_ECDSA,
                                          GNUTLS_CURVE_TO_BITS (GNUTLS_ECC_CURVE_SECP256R1), 0)
                >= 0
         && gnutls_x509_crt_set_version (party->certificate, 3) >= 0
         && gnutls_x509_crt_set_serial (party->certificate, serial, SERIAL_DIGITS) >= 0
         && gnutls_x509_crt_set_dn (party->certificate, name, NULL) >= 0
         && gnutls_x509_crt_set_key (party->certificate, party->key) >= 0
         && gnutls_x509_crt_set_activation_time (party->certificate, now - DAY) >= 0
         && gnutls_x509_crt_set_expiration_time (party->certificate, now + VALID_DAYS * DAY) >= 0
         && gnutls_x509_crt_set_basic_constraints (party->certificate, is_ca != FALSE,
                                                   is_ca ? 0 : -1)
                >= 0
         && gnutls_x509_crt_set_key_usage (party->certificate, is_ca ? GNUTLS_KEY_KEY_CERT_SIGN
                                                                     : GNUTLS_KEY_DIGITAL_SIGNATURE)
                >= 0
         && gnutls_x509_crt_get_key_id (party->certificate, 0, party->id, &party->id_size) >= 0
         && gnutls_x509_crt_set_subject_key_id (party->certificate, party->id, party->id_size) >= 0;
}

static int
add_host (gnutls_x509_crt_t certificate, const char *host)
{
  VmctlAddress address;

  if (!vmctl_address_parse (host, &address))
    return gnutls_x509_crt_set_subject_alt_name (certificate, GNUTLS_SAN_DNSNAME, host,
                                                 (unsigned) strlen (host), GNUTLS_FSAN_APPEND);

  unsigned skipped = vmctl_address_is_ipv4 (&address) ? VMCTL_IPV4_OFFSET / 8 : 0;

  return gnutls_x509_crt_set_subject_alt_name (
      certificate, GNUTLS_SAN_IPADDRESS, address.bytes + skipped,
      (unsigned) sizeof address.bytes - skipped, GNUTLS_FSAN_APPEND);
}

static char *
take_text (gnutls_datum_t *pem)
{
  char *text = g_strndup ((const char *) pem->data, pem->size);

  gnutls_free (pem->data);
  return text;
}

static char *
sign (const Party *party, const Party *issuer)
{
  gnutls_datum_t pem;

  return gnutls_x509_crt_set_authority_key_id (party->certificate, issuer->id, issuer->id_size) >= 0
                 && gnutls_x509_crt_sign2 (party->certificate, issuer->certificate, issuer->key,
                                           GNUTLS_DIG_SHA256, 0)
                        >= 0
                 && gnutls_x509_crt_export2 (party->certificate, GNUTLS_X509_FMT_PEM, &pem) >= 0
             ? take_text (&pem)
             : NULL;
}

/* Gives the certificate of @party, and sets *@identity to that with the party's key after it. */
static char *
export_party (const Party *party, const Party *issuer, char **identity)
{
  g_autofree char *certificate = sign (party, issuer);
  gnutls_datum_t pem;

  if (certificate == NULL
      || gnutls_x509_privkey_export2_pkcs8 (party->key, GNUTLS_X509_FMT_PEM, NULL,
                                            GNUTLS_PKCS_PLAIN, &pem)
             < 0)
    return NULL;

  g_autofree char *key = take_text (&pem);

  *identity = g_strconcat (certificate, key, NULL);
  return g_steal_pointer (&certificate);
}

char *
vmctl_authority_make (char **authority, GError **error)
{
  g_auto (Party) ca = { 0 };
  char *certificate = begin (&ca, "session CA", TRUE) ? export_party (&ca, &ca, authority) : NULL;

  return certificate != NULL
             ? certificate
             : vmctl_fail_null (error, FAILED, "GnuTLS can't make the session's CA");
}

static gboolean
load (Party *party, const char *identity)
{
  gnutls_datum_t pem = { (unsigned char *) identity, (unsigned) strlen (identity) };

  party->id_size = sizeof party->id;
  return gnutls_x509_privkey_init (&party->key) >= 0
         && gnutls_x509_crt_init (&party->certificate) >= 0
         && gnutls_x509_privkey_import2 (party->key, &pem, GNUTLS_X509_FMT_PEM, NULL, 0) >= 0
         && gnutls_x509_crt_import (party->certificate, &pem, GNUTLS_X509_FMT_PEM) >= 0
         && gnutls_x509_crt_get_subject_key_id (party->certificate, party->id, &party->id_size,
                                                NULL)
                >= 0;
}

char *
vmctl_authority_issue (const char *authority, const char *host)
{
  g_auto (Party) ca = { 0 };
  g_auto (Party) server = { 0 };
  char *identity = NULL;

  if (load (&ca, authority) && begin (&server, "gateway", FALSE)
      && gnutls_x509_crt_set_key_purpose_oid (server.certificate, GNUTLS_KP_TLS_WWW_SERVER, FALSE)
             >= 0
      && add_host (server.certificate, host) >= 0)
    g_free (export_party (&server, &ca, &identity));
  return identity;
}
