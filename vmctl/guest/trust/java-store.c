/* Gathers certificates, and writes them as the key store that every Java can read. Java's own
 * keytool would take seconds, and the guest may have no Java yet. */
#include "guest/trust/trust.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PEM_BEGIN "-----BEGIN CERTIFICATE-----"
#define DER_SEQUENCE 0x30
#define DER_BIT_STRING 0x03

#define JKS_MAGIC 0xfeedfeed
#define JKS_VERSION 2
#define JKS_TRUSTED_CERTIFICATE 2
/* The format's checksum begins with the password in UTF-16, and a fixed phrase. */
#define JKS_SALT "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite"

#define SALT_SIZE (sizeof JKS_SALT - 1)
/* The magic number, the version and the count of entries. */
#define HEAD_SIZE 12
#define COUNT_PLACE (SALT_SIZE + 8)

#define SHA1_SIZE 20
#define SHA1_BLOCK 64
#define SHA1_WORDS 5

/* Takes a DER element with @tag off the front of *@rest, and gives its content. */
static bool
take_element (VmctlBytes *rest, uint8_t tag, VmctlBytes *content)
{
  const uint8_t *bytes = (const uint8_t *) rest->data;

  if (rest->size < 2 || bytes[0] != tag)
    return false;

  size_t head = bytes[1] < 0x80 ? 2 : 2 + (bytes[1] & 0x7fu);
  size_t size = bytes[1] < 0x80 ? bytes[1] : 0;

  if (head > 5 || head > rest->size)
    return false;
  for (size_t i = 2; i < head; i++)
    size = size << 8 | bytes[i];
  if (size > rest->size - head)
    return false;
  *content = (VmctlBytes){ rest->data + head, size };
  *rest = (VmctlBytes){ content->data + size, rest->size - head - size };
  return true;
}

/* The same for something in a certificate's shape. Java refuses a whole store for one bad entry. */
static bool
take_certificate (VmctlBytes *rest, VmctlBytes *certificate)
{
  VmctlBytes after = *rest;
  VmctlBytes parts;
  VmctlBytes part;

  if (!take_element (&after, DER_SEQUENCE, &parts) || !take_element (&parts, DER_SEQUENCE, &part)
      || !take_element (&parts, DER_SEQUENCE, &part)
      || !take_element (&parts, DER_BIT_STRING, &part) || parts.size > 0)
    return false;
  *certificate = (VmctlBytes){ rest->data, rest->size - after.size };
  *rest = after;
  return true;
}

static void
add_certificate (VmctlBuffer *list, VmctlBytes certificate)
{
  VmctlBytes rest = vmctl_buffer_bytes (list);
  VmctlBytes known;

  for (const char *start = rest.data; take_element (&rest, DER_SEQUENCE, &known); start = rest.data)
    if ((size_t) (rest.data - start) == certificate.size
        && memcmp (start, certificate.data, certificate.size) == 0)
      return;
  vmctl_buffer_append (list, certificate.data, certificate.size);
}

void
certificates_add_store (VmctlBuffer *list, VmctlBytes store)
{
  VmctlBytes certificate;

  while (store.size > 0)
    if (take_certificate (&store, &certificate))
      add_certificate (list, certificate);
    else
      store = (VmctlBytes){ store.data + 1, store.size - 1 };
}

static int
base64_value (char digit)
{
  if (digit >= 'A' && digit <= 'Z')
    return digit - 'A';
  if (digit >= 'a' && digit <= 'z')
    return digit - 'a' + 26;
  if (digit >= '0' && digit <= '9')
    return digit - '0' + 52;
  return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

void
certificates_add_pem (VmctlBuffer *list, VmctlBytes text)
{
  const char *at = text.data;

  while (text.size > 0
         && (at = memmem (at, text.size - (size_t) (at - text.data), PEM_BEGIN, strlen (PEM_BEGIN)))
                != NULL)
    {
      char der[UINT16_MAX];
      VmctlBytes decoded = { der, 0 };
      VmctlBytes certificate;
      unsigned bits = 0;
      unsigned count = 0;

      for (at += strlen (PEM_BEGIN);
           at < text.data + text.size && *at != '-' && decoded.size < sizeof der; at++)
        {
          int value = base64_value (*at);

          if (value < 0)
            continue;
          bits = (bits & 0xff) << 6 | (unsigned) value;
          count += 6;
          if (count >= 8)
            {
              count -= 8;
              der[decoded.size++] = (char) (bits >> count);
            }
        }
      if (take_certificate (&decoded, &certificate))
        add_certificate (list, certificate);
    }
}

static void
append_number (VmctlBuffer *out, uint64_t number, size_t size)
{
  uint64_t big = htobe64 (number);

  vmctl_buffer_append (out, (const char *) &big + sizeof big - size, size);
}

static void
append_text (VmctlBuffer *out, const char *text)
{
  append_number (out, strlen (text), 2);
  vmctl_buffer_append (out, text, strlen (text));
}

#define ROTATE(word, bits) ((word) << (bits) | (word) >> (32 - (bits)))

static void
sha1_add_block (uint32_t *state, const char *block)
{
  uint32_t w[80];
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];

  memcpy (w, block, SHA1_BLOCK);
  /* This is part of every start, and emulation is many times slower with the loop's branches. */
#pragma GCC unroll 80
  for (int i = 0; i < 80; i++)
    {
      w[i] = i < 16 ? be32toh (w[i]) : ROTATE (w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);

      uint32_t mixed = i < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                       : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                       : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                : (b ^ c ^ d) + 0xca62c1d6;

      mixed += ROTATE (a, 5) + e + w[i];
      e = d;
      d = c;
      c = ROTATE (b, 30);
      b = a;
      a = mixed;
    }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
}

/* Appends the SHA-1 of all that @out holds. The format demands it, and it protects nothing. */
static void
append_sha1 (VmctlBuffer *out)
{
  uint32_t state[SHA1_WORDS] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 };
  VmctlBytes message = vmctl_buffer_bytes (out);
  size_t whole = message.size - message.size % SHA1_BLOCK;
  size_t left = message.size - whole;
  uint64_t bits = htobe64 (message.size * 8);
  char tail[2 * SHA1_BLOCK] = { 0 };
  size_t tail_size = left + 1 + sizeof bits <= SHA1_BLOCK ? SHA1_BLOCK : sizeof tail;

  memcpy (tail, message.data + whole, left);
  tail[left] = (char) 0x80;
  memcpy (tail + tail_size - sizeof bits, &bits, sizeof bits);
  for (size_t at = 0; at < whole + tail_size; at += SHA1_BLOCK)
    sha1_add_block (state, at < whole ? message.data + at : tail + (at - whole));
  for (int i = 0; i < SHA1_WORDS; i++)
    append_number (out, state[i], 4);
}

/* Ends a store that has the salt before it and no checksum, after adding @list to its entries. */
static void
complete (VmctlBuffer *store, VmctlBytes list)
{
  VmctlBytes certificate;
  uint32_t count = 0;

  memcpy (&count, store->memory + store->start + COUNT_PLACE, sizeof count);
  for (count = be32toh (count); take_certificate (&list, &certificate);)
    {
      char alias[32];

      snprintf (alias, sizeof alias, "ca-%u", ++count);
      append_number (store, JKS_TRUSTED_CERTIFICATE, 4);
      append_text (store, alias);
      append_number (store, 0, 8); /* The entry's date. */
      append_text (store, "X.509");
      append_number (store, certificate.size, 4);
      vmctl_buffer_append (store, certificate.data, certificate.size);
    }
  count = htobe32 (count);
  memcpy (store->memory + store->start + COUNT_PLACE, &count, sizeof count);
  append_sha1 (store);
  vmctl_buffer_consume (store, SALT_SIZE);
}

void
java_store_print (VmctlBytes list, VmctlBuffer *store)
{
  vmctl_buffer_append (store, JKS_SALT, SALT_SIZE);
  append_number (store, JKS_MAGIC, 4);
  append_number (store, JKS_VERSION, 4);
  append_number (store, 0, 4);
  complete (store, list);
}

/* Touches little memory, since each new page is slow in a VM that has just been restored. */
bool
java_store_extend (int fd, VmctlBytes list)
{
  off_t size = lseek (fd, 0, SEEK_END);
  char *old = size >= HEAD_SIZE + SHA1_SIZE
                  ? mmap (NULL, (size_t) size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0)
                  : MAP_FAILED;
  vmctl_autobuffer VmctlBuffer store = { 0 };

  if (old == MAP_FAILED)
    return false;

  size_t kept = (size_t) size - SHA1_SIZE;

  vmctl_buffer_append (&store, JKS_SALT, SALT_SIZE);
  vmctl_buffer_append (&store, old, kept);
  munmap (old, (size_t) size);
  complete (&store, list);

  VmctlBytes new = vmctl_buffer_bytes (&store);

  return pwrite (fd, new.data + kept, new.size - kept, (off_t) kept) == (ssize_t) (new.size - kept)
         && pwrite (fd, new.data, HEAD_SIZE, 0) == HEAD_SIZE;
}
