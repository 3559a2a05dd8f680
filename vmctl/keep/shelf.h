/* One session's dealings with the kept files on the host. All that a guest offers is checked. */
#pragma once

#include "ipc/kept-wire.h"
#include "net/report.h"

typedef struct Shelf Shelf;

/* @top holds the folders "login" and "project". @top and @rules must outlive the shelf. */
Shelf *shelf_new (const char *top, const VmctlKeptRules *rules, VmctlReportFunc log);
void shelf_free (Shelf *shelf);

/* Sends the guest its files, and what to watch. */
gboolean shelf_hand_out (Shelf *shelf, int fd);

/* Acts on one of the guest's frames about a file. */
void shelf_take (Shelf *shelf, const VmctlFrame *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shelf, shelf_free)
