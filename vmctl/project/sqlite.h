/* Recognizes SQLite's files, and whether a program is using them. */
#pragma once

#include <glib.h>

/* Whether a database can have @size. This spares nearly all other files a look inside. */
gboolean vmctl_sqlite_has_size (gint64 size);

/* Whether a file that begins with the @size bytes at @head is a database; and the same for @fd. */
gboolean vmctl_sqlite_begins (const char *head, gsize size);
gboolean vmctl_sqlite_is_database (int fd);

/* For a -wal, -shm or -journal file, the path of the database that it would belong to; or NULL. */
char *vmctl_sqlite_name_database (const char *path);

/* Whether the file has a lock that was not taken through @fd. */
gboolean vmctl_sqlite_is_locked (int fd);

/* Whether @path, below @root, is part of a database that has a lock. */
gboolean vmctl_sqlite_is_in_use (int root, const char *path);
