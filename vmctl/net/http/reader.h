/* Reads a row of HTTP/1 messages. libsoup parses the fields. It is lenient, so a request must first
 * keep to the grammar, and to one way of framing its body: no two servers may differ on where a
 * request ends. */
#pragma once

#include "net/http/head.h"

typedef enum
{
  HTTP_READ_MORE, /* Nothing more can be read from these bytes. */
  HTTP_READ_HEAD,
  HTTP_READ_DATA,    /* The bytes that were used are the body's. */
  HTTP_READ_FRAMING, /* The bytes that were used only frame the body. */
  HTTP_READ_END,
  HTTP_READ_BAD, /* Nothing more may be read. */
} HttpRead;

typedef enum
{
  HTTP_AT_HEAD,
  HTTP_IN_BODY,
  HTTP_IN_ENDLESS_BODY, /* It ends with the connection. */
  HTTP_AT_CHUNK,
  HTTP_IN_CHUNK,
  HTTP_AFTER_CHUNK,
  HTTP_AT_TRAILERS,
} HttpReaderPlace;

/* All zeros make a reader of requests. */
typedef struct
{
  const char *answered_method;  /* Set this to read the response to such a request. */
  HttpHead *head;               /* After HTTP_READ_HEAD. The caller may take it. */
  SoupMessageHeaders *trailers; /* After HTTP_READ_END, if there were any. Likewise. */
  const char *problem;          /* After HTTP_READ_BAD. */

  HttpReaderPlace place;
  guint64 left;
  gsize scanned;    /* How much of an unfinished head or trailer has been looked at. */
  gsize line_start; /* Where its last line begins. */
  gsize lines;      /* How many come before that. */
} HttpReader;

void http_reader_clear (HttpReader *reader);

/* Reads the next piece from the start of @data, and sets *@used. The bytes that it did not use must
 * be given again. */
HttpRead http_reader_next (HttpReader *reader, const char *data, gsize size, gsize *used);
