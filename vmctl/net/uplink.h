/* What the gateway's two halves say to each other: records of one size over a SOCK_SEQPACKET
 * socket, each with at most one descriptor. A lookup's answer may have DNS records after it. The
 * guest's side is trusted with no decision. */
#pragma once

#include "net/rule.h"

/* Connections that a guest may have open, or be opening, at once. */
#define VMCTL_MAX_CONNECTIONS 4096
/* The DNS records of one answer, as in a message whose question they point to. With the longest
 * question, they fit the 64K of a message. */
#define VMCTL_MAX_RECORDS_SIZE 65000

typedef enum
{
  /* From the guest's side. LOOKUP and CONNECT get an answer. */
  VMCTL_UPLINK_LOOKUP = 1,
  VMCTL_UPLINK_CONNECT,
  VMCTL_UPLINK_ESTABLISHED, /* With the connection's stream; without one, the guest gave it up. */
  VMCTL_UPLINK_DROPPED,     /* The name is a protocol that goes nowhere. */
  /* From the outside. */
  VMCTL_UPLINK_ANSWER,
  VMCTL_UPLINK_CAPTURE, /* With a file for the frames. */
} VmctlUplinkType;

typedef struct
{
  guint32 type;
  guint32 id;
  VmctlAddress address;
  guint16 port;
  guint16 dns_type;    /* What a lookup asks for. */
  guint16 dns_records; /* How many follow its answer. */
  guint8 dns_code;     /* The response code in its answer. */
  guint8 allowed;      /* The answer to a lookup then has an address. */
  char name[VMCTL_MAX_HOST_NAME + 4];
} VmctlUplinkRecord;

/* @fd may be -1. FALSE, with errno set, also where a non-blocking @socket is full. */
gboolean vmctl_uplink_send (int socket, const VmctlUplinkRecord *record, int fd);
/* The same, with @tail after the record, unless it is NULL. */
gboolean vmctl_uplink_send_with_tail (int socket, const VmctlUplinkRecord *record, GBytes *tail);
/* 1 for a record, 0 if none is waiting, and -1 if the peer is gone or has sent something else.
 * What follows the record goes into @tail. If that is NULL, nothing may follow. */
int vmctl_uplink_receive (int socket, VmctlUplinkRecord *record, GByteArray *tail, int *fd);
