/* An ext4 file system as a tree, through libext2fs. */
#pragma once

#include "evidence/reader/tree.h"

#include <glib.h>

typedef gboolean (*Ext4ReadFunc) (guint64 offset, char *bytes, gsize size, gpointer data);

/* @on_problem, unless NULL, gets the first inconsistency that is met, here or later; from then on
 * the tree lists nothing. Gives NULL unless the file system is clean and has only features that
 * libext2fs reads as the kernel does. */
Tree *ext4_tree_open (Ext4ReadFunc read, gpointer data, void (*on_problem) (const char *problem));
void ext4_tree_free (Tree *tree);
/* Counts the free blocks in @written clusters that hold other bytes than they do in @before. */
gint64 ext4_tree_count_unowned (Tree *tree, Tree *before, VmctlBytes written);
