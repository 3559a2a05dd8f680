/* What the files of this folder share. */
#pragma once

#include "net/injector/talk/body.h"
#include "net/injector/talk/shapes.h"
#include "net/injector/talk/tap.h"

/* How much of each is logged, in bytes. */
#define MAX_WORDS 16384u
#define MAX_COMMAND 4000u
#define MAX_START 600u /* Of a result, or of the input of a call that has a path. */
#define MAX_NAME 200u
/* So much more is read, so that a key across the cut is seen whole. */
#define SLACK 8192u
/* Of one request, and of one reply. */
#define MAX_ENTRIES 500

struct Talk
{
  GPtrArray *secrets;
  VmctlReportFunc report;
  gpointer data;
  BodyStock stock;
  gboolean has_had_tools; /* Some request has offered the model tools. */
  GHashTable *unanswered; /* The digests of what was logged of requests that have no answer yet. */
  GHashTable *awaited;    /* The ids of the calls whose results have not come. */
};

/* What is known of the request that the next reply answers. */
typedef struct
{
  gboolean is_read;    /* It has the shape of a model's request. */
  gboolean is_side;    /* It is the agent's own errand, such as a title for the conversation. */
  const char *problem; /* Why it is not read, until that has been logged. */
  char *model;
  GPtrArray *digests;
} Request;

typedef struct Reply Reply;

struct Tap
{
  Talk *talk;
  TapTarget target;
  gboolean is_certain; /* Only a model's API has such a path. */
  Body *up, *down;
  guint idle; /* Runs while a whole request waits to be read. */
  Request request;
  Reply *reply;
};

/* entries.c */
/* @text without keys, as UTF-8, and cut to @limit bytes. Sets *@is_cut, unless NULL, if it was. */
char *entry_clean (const Tap *tap, const char *text, gsize size, gsize limit, gboolean *is_cut);
/* Logs @event with @text, of which it may have at most @limit bytes. */
void entry_log (const Tap *tap, VmctlEvent event, const GString *text, gsize limit);
/* @what is "a request to" or "a reply from". */
void entry_log_missing (const Tap *tap, const char *what, const char *problem);
/* Takes @key. Adds it to @set, which starts over when it is full. FALSE if it was there. */
gboolean entry_remember (GHashTable *set, char *key);

/* request.c: sets the tap's request from @message, and logs what is new in it. */
void request_read (Tap *tap, Slice message);

/* reply.c */
Reply *reply_new (Tap *tap);
/* @message is a whole reply, or an event of a stream. */
void reply_read (Reply *reply, Slice message);
void reply_note_problem (Reply *reply, const char *problem);
/* Logs the rest, and frees @reply. */
void reply_finish (Reply *reply);
