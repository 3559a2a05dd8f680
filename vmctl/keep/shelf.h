/* One session's dealings with the kept files on the host. Whatever the guest offers is checked
 * here. */
#pragma once

#include "ipc/kept-wire.h"

#include <json-glib/json-glib.h>

typedef struct Shelf Shelf;

/* Gets an entry for the log. */
typedef void (*ShelfLogFunc) (JsonObject *entry, gpointer data);

/* @top holds the folders "login" and "project". @rules has the lists "keep", "keep-project",
 * "never" and "stand_ins", and the flag "fresh". Its "login_files" has the text, or null, by path,
 * of each file that only the host may write. */
Shelf *shelf_new (const char *top, JsonObject *rules, ShelfLogFunc log, gpointer data);
void shelf_free (Shelf *shelf);

/* Sends the guest its files, and what to watch. */
gboolean shelf_hand_out (Shelf *shelf, int fd);

/* Acts on one of the guest's frames about a file. */
void shelf_take (Shelf *shelf, const VmctlFrame *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shelf, shelf_free)
