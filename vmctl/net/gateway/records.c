/* Reads a resolver's answer with libresolv, and writes its records anew. */
#include "net/gateway/records.h"

#include <resolv.h>

#define MAX_ALIASES 16
#define SMTP_PORT 25
/* Priority, weight and port, or preference: the numbers before a record's target. */
#define SRV_NUMBERS (3 * NS_INT16SZ)
#define MX_NUMBERS NS_INT16SZ
/* So that a guest's cache soon follows a change of the rules. */
#define MAX_SECONDS_TO_LIVE 10

Records *
records_new (RecordsStatus status)
{
  Records *records = g_new0 (Records, 1);

  records->status = status;
  records->targets = g_array_new (FALSE, FALSE, sizeof (RecordsTarget));
  return records;
}

void
records_free (Records *records)
{
  g_bytes_unref (records->section);
  g_array_unref (records->targets);
  g_free (records);
}

static gboolean
is_record_of (const ns_rr *record, const char *name, guint16 type)
{
  return record->type == type && record->rr_class == ns_c_in
         && g_ascii_strcasecmp (record->name, name) == 0;
}

/* Reads the name that fills @record's data from @offset on. @name has room for NS_MAXDNAME. */
static gboolean
read_name (const ns_msg *message, const ns_rr *record, int offset, char *name)
{
  return record->rdlength > offset
         && dn_expand (ns_msg_base (*message), ns_msg_end (*message), record->rdata + offset, name,
                       NS_MAXDNAME)
                == record->rdlength - offset;
}

/* Replaces @name by the end of its chain of CNAME records, which may come in any order. */
static gboolean
follow_aliases (ns_msg *message, char *name)
{
  int aliases = 0;
  ns_rr record;

  for (int i = 0; i < ns_msg_count (*message, ns_s_an); i++)
    {
      if (ns_parserr (message, ns_s_an, i, &record) < 0)
        return FALSE;
      if (!is_record_of (&record, name, ns_t_cname))
        continue;
      if (++aliases > MAX_ALIASES || !read_name (message, &record, 0, name))
        return FALSE;
      i = -1;
    }
  return TRUE;
}

/* The strings of a TXT record each follow their length. */
static gboolean
is_strings (const ns_rr *record)
{
  gsize at = 0;

  while (at < record->rdlength)
    at += 1u + record->rdata[at];
  return at == record->rdlength;
}

static void
append_record (Records *records, GByteArray *section, const ns_rr *record, const guint8 *data,
               gsize size)
{
  guint8 head[NS_INT16SZ + NS_RRFIXEDSZ] = { NS_CMPRSFLGS, NS_HFIXEDSZ };

  ns_put16 (record->type, head + 2);
  ns_put16 (ns_c_in, head + 4);
  ns_put32 (MIN (record->ttl, MAX_SECONDS_TO_LIVE), head + 6);
  ns_put16 ((guint) size, head + 10);
  g_byte_array_append (section, head, sizeof head);
  g_byte_array_append (section, data, (guint) size);
  records->count++;
}

static gboolean
take_target (Records *records, GByteArray *section, const ns_msg *message, const ns_rr *record,
             const char *web_host)
{
  int numbers = record->type == ns_t_srv ? SRV_NUMBERS : MX_NUMBERS;
  guint8 data[SRV_NUMBERS + NS_MAXCDNAME];
  char name[NS_MAXDNAME];

  if (!read_name (message, record, numbers, name))
    return FALSE;

  /* The name is written in full, since it may have pointed into the rest of the message. */
  int size = dn_comp (name, data + numbers, NS_MAXCDNAME, NULL, NULL);
  g_autofree char *host = vmctl_host_normalize (name);
  RecordsTarget target = { .port = record->type == ns_t_srv ? (guint16) ns_get16 (record->rdata + 4)
                                                            : SMTP_PORT };

  if (size < 0)
    return FALSE;
  if (web_host != NULL && VMCTL_IS_WEB_PORT (target.port) && g_strcmp0 (host, web_host) != 0)
    {
      records->is_partial = TRUE;
      return TRUE;
    }
  memcpy (data, record->rdata, (gsize) numbers);
  append_record (records, section, record, data, (gsize) numbers + (gsize) size);
  if (host != NULL && target.port != 0)
    {
      g_strlcpy (target.host, host, sizeof target.host);
      g_array_append_val (records->targets, target);
    }
  return TRUE;
}

Records *
records_parse (const guint8 *bytes, gsize size, guint16 type, const char *web_host)
{
  g_autoptr (Records) records = records_new (RECORDS_NONE);
  g_autoptr (GByteArray) section = g_byte_array_new ();
  ns_msg message;
  ns_rr question;
  ns_rr record;

  if (size > NS_MAXMSG || ns_initparse (bytes, (int) size, &message) < 0
      || ns_parserr (&message, ns_s_qd, 0, &question) < 0
      || !follow_aliases (&message, question.name))
    return records_new (RECORDS_MALFORMED);
  for (int i = 0; ns_parserr (&message, ns_s_an, i, &record) == 0; i++)
    {
      if (!is_record_of (&record, question.name, type))
        continue;
      if (type == ns_t_txt ? !is_strings (&record)
                           : !take_target (records, section, &message, &record, web_host))
        return records_new (RECORDS_MALFORMED);
      if (type == ns_t_txt)
        append_record (records, section, &record, record.rdata, record.rdlength);
      if (section->len > VMCTL_MAX_RECORDS_SIZE)
        return records_new (RECORDS_TOO_LARGE);
    }
  if (records->count > 0)
    {
      records->status = RECORDS_FOUND;
      records->section = g_byte_array_free_to_bytes (g_steal_pointer (&section));
    }
  return g_steal_pointer (&records);
}
