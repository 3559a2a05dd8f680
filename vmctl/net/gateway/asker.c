/* Asks the host's resolver for records. libresolv blocks, so it runs on threads, and not on those
 * of GResolver, for which connections would then have to wait. */
#include "net/gateway/asker.h"

#include <netdb.h>
#include <resolv.h>

#define MAX_THREADS 16
#define MAX_QUESTIONS 512
/* Well below the lookups that the guest's side holds, so that there is room for addresses. */
#define MAX_WAITERS 512
/* For each try at each server. The guest's own resolver gives up after two tries of 5 seconds. */
#define TRY_SECONDS 2
#define TRIES 2
/* libresolv has no time limit over TCP. */
#define DEADLINE_SECONDS 15
#define CACHE_SECONDS 10

struct Asker
{
  Dialer *dialer;
  GThreadPool *threads;
  GHashTable *questions; /* Those that wait for an answer, or have a fresh one. */
  guint n_questions;     /* Those, and the ones that were given up but still have a thread. */
  guint n_waiters;
};

typedef struct
{
  AskerFunc done;
  gpointer data;
} Waiter;

typedef struct
{
  Asker *asker;
  char *key;
  GArray *waiters;
  guint deadline; /* 0 once the waiters have been told. */
  gboolean is_answered;

  /* The thread has these until it is done. */
  char *name;
  guint16 type;
  char *web_host;
  Records *records;
} Question;

static void
free_question (Question *question)
{
  question->asker->n_questions--;
  g_array_unref (question->waiters);
  records_free (question->records);
  g_free (question->key);
  g_free (question->name);
  g_free (question->web_host);
  g_free (question);
}

static void
tell_waiters (Question *question, const Records *records)
{
  question->asker->n_waiters -= question->waiters->len;
  for (guint i = 0; i < question->waiters->len; i++)
    {
      const Waiter *waiter = &g_array_index (question->waiters, Waiter, i);

      waiter->done (records, waiter->data);
    }
}

static void
on_stale (gpointer data)
{
  Question *question = data;

  g_hash_table_remove (question->asker->questions, question->key);
  free_question (question);
}

static void
on_deadline (gpointer data)
{
  Question *question = data;
  g_autoptr (Records) failure = records_new (RECORDS_NO_ANSWER);

  question->deadline = 0;
  g_hash_table_remove (question->asker->questions, question->key);
  tell_waiters (question, failure);
}

/* A failure is kept too, so that a client's own retries don't each wait again. */
static gboolean
on_answered (gpointer data)
{
  Question *question = data;

  if (question->deadline == 0)
    {
      free_question (question);
      return G_SOURCE_REMOVE;
    }
  g_clear_handle_id (&question->deadline, g_source_remove);
  question->is_answered = TRUE;
  tell_waiters (question, question->records);
  g_timeout_add_once (CACHE_SECONDS * 1000, on_stale, question);
  return G_SOURCE_REMOVE;
}

static Records *
query (const Question *question)
{
  struct __res_state state = { 0 };
  g_autofree guint8 *message = g_malloc (NS_MAXMSG);

  if (res_ninit (&state) < 0)
    return records_new (RECORDS_NO_ANSWER);
  state.retrans = MIN (state.retrans, TRY_SECONDS);
  state.retry = MIN (state.retry, TRIES);

  int size = res_nquery (&state, question->name, ns_c_in, question->type, message, NS_MAXMSG);
  int problem = state.res_h_errno;

  res_nclose (&state);
  if (size >= 0)
    return records_parse (message, (gsize) size, question->type, question->web_host);
  return records_new (problem == HOST_NOT_FOUND ? RECORDS_NO_NAME
                      : problem == NO_DATA      ? RECORDS_NONE
                                                : RECORDS_NO_ANSWER);
}

static void
work (gpointer data, gpointer unused)
{
  Question *question = data;

  question->records = query (question);
  g_idle_add_full (G_PRIORITY_DEFAULT, on_answered, question, NULL);
}

Asker *
asker_new (Dialer *dialer)
{
  Asker *asker = g_new0 (Asker, 1);

  asker->dialer = dialer;
  asker->questions = g_hash_table_new (g_str_hash, g_str_equal);
  return asker;
}

static Question *
start_question (Asker *asker, const char *key, const char *name, guint16 type, const char *web_host)
{
  Question *question = g_new0 (Question, 1);

  *question = (Question){ asker,
                          g_strdup (key),
                          g_array_new (FALSE, FALSE, sizeof (Waiter)),
                          g_timeout_add_once (DEADLINE_SECONDS * 1000, on_deadline, question),
                          .name = g_strdup (name),
                          .type = type,
                          .web_host = g_strdup (web_host) };
  asker->n_questions++;
  g_hash_table_insert (asker->questions, question->key, question);
  dialer_refresh_lookup_files (asker->dialer);
  /* A pool starts a thread of its own, which most sessions never need. */
  if (asker->threads == NULL)
    asker->threads = g_thread_pool_new (work, NULL, MAX_THREADS, FALSE, NULL);
  g_thread_pool_push (asker->threads, question, NULL);
  return question;
}

void
asker_ask (Asker *asker, const char *name, guint16 type, const char *web_host, AskerFunc done,
           gpointer data)
{
  g_autofree char *key = g_strdup_printf ("%u %s", type, name);
  Question *question = g_hash_table_lookup (asker->questions, key);

  if (question != NULL && question->is_answered)
    done (question->records, data);
  else if (asker->n_waiters >= MAX_WAITERS
           || (question == NULL && asker->n_questions >= MAX_QUESTIONS))
    {
      g_autoptr (Records) failure = records_new (RECORDS_TOO_MANY);

      done (failure, data);
    }
  else
    {
      Waiter waiter = { done, data };

      if (question == NULL)
        question = start_question (asker, key, name, type, web_host);
      g_array_append_val (question->waiters, waiter);
      asker->n_waiters++;
    }
}
