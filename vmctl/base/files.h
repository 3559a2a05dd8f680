/* Whole files and folders. */
#pragma once

#include <gio/gio.h>

#define vmctl_path(...) g_build_filename (__VA_ARGS__, NULL)

GString *vmctl_read_file (const char *path, gsize limit, GError **error);
/* A file that a person wrote, as vmctl_text_decode() gives it. */
char *vmctl_read_text (const char *path, GError **error);
/* Atomic and private to the user. Makes missing folders. @size may be -1 for a string. */
gboolean vmctl_write_file (const char *path, const char *data, gssize size, GError **error);
/* Writes a file that the user may have edited. The old content is kept, with "~" after its name. */
gboolean vmctl_replace_user_file (const char *path, const char *text, GError **error);
gboolean vmctl_copy_file (const char *from, const char *to, GError **error);
/* A missing file is no error. */
gboolean vmctl_remove_file (const char *path, GError **error);

/* Makes @path and its missing parents, private to the user. */
gboolean vmctl_make_dir (const char *path, GError **error);
/* The sorted names in @path that end in @suffix, without it. Empty for a missing folder. */
GStrv vmctl_list_dir (const char *path, const char *suffix);
/* Follows no link, and enters no other file system. A missing path is no error. */
gboolean vmctl_remove_tree (const char *path, GError **error);

/* Bytes on disk of the files directly in @path. */
gint64 vmctl_dir_usage (const char *path);
/* The same at any depth, which may take a while. */
gint64 vmctl_tree_usage (const char *path);

/* Bytes that the user may still write beside @path; G_MAXINT64 where that can't be known. */
gint64 vmctl_free_space (const char *path);
