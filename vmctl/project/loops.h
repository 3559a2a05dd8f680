/* Loops over GLib's containers, as VMCTL_FOREACH is over a GPtrArray. None may grow meanwhile. */
#pragma once

#include "model/type.h"

/* Runs the next statement with @item pointing at each element of the GArray @array. */
#define VMCTL_FOREACH_ELEMENT(Type, item, array)                                                   \
  for (Type *item = (Type *) (gpointer) (array)->data;                                             \
       (array)->len > 0 && item < &g_array_index (array, Type, (array)->len); item++)

/* Runs it with the gpointers @key and @value as each pair of the GHashTable @table. */
#define VMCTL_FOREACH_PAIR(key, value, table)                                                      \
  for (gpointer key = NULL, value = NULL,                                                          \
                key##_iter = vmctl_begin_pairs (&(GHashTableIter){ 0 }, table);                    \
       g_hash_table_iter_next (key##_iter, &key, &value);)

static inline GHashTableIter *
vmctl_begin_pairs (GHashTableIter *iter, GHashTable *table)
{
  g_hash_table_iter_init (iter, table);
  return iter;
}
