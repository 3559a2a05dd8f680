/* Finds values in JSON where it lies. A model's request repeats the whole conversation, of which
 * only the end is wanted, and a tree of it could take fifty times its size. Jansson also refuses
 * what agents really send: "\u0000", and half a surrogate pair where they cut a text. Nothing is
 * validated, so a text that breaks off still gives what came before. */
#pragma once

#include <glib.h>

/* The text of one value. It is empty if there is no such value. */
typedef struct
{
  const char *start;
  const char *end;
} Slice;

/* The value that @data begins with, if nothing but space follows it. Takes no time. */
Slice slice_of (const void *data, gsize size);
gsize slice_size (Slice slice);
/* Its first byte, which tells its type; 0 if it is empty. */
char slice_kind (Slice slice);

/* The inside of an array or an object, for slice_next(). Empty for any other value. */
Slice slice_enter (Slice slice);
/* Takes the first value off *@rest. In an object, keys and values come in turn. */
gboolean slice_next (Slice *rest, Slice *value);
/* @paths is as "a.b|c": the first of them that is there, and is not null. It may be NULL. */
Slice slice_get (Slice object, const char *paths);

/* An object's members, for many lookups at the cost of one. Any further ones are passed over. */
typedef struct
{
  guint count;
  Slice keys[64], values[64];
} Members;

void members_read (Members *members, Slice object);
/* As slice_get(). */
Slice members_get (const Members *members, const char *paths);

/* Whether @slice is one of the @words, as in "a|b", with or without quotes. A word that ends in
 * a "*" fits any string that begins so. */
gboolean slice_is (Slice slice, const char *words);
/* -1 unless @slice is a whole number that a count could be. */
gint64 slice_count (Slice slice);
/* Appends a string's content, or any other value's JSON, until @text has @limit bytes. That need
 * not be UTF-8. FALSE if something was left out. */
gboolean slice_append (Slice slice, GString *text, gsize limit);
/* The same, into a new string. */
char *slice_dup (Slice slice, gsize limit);

#define SLICE_FOREACH(value, array)                                                                \
  for (Slice value##_rest = slice_enter (array), value = { 0 }; slice_next (&value##_rest, &value);)
