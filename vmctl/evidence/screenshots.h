/* A session's kept screenshots. Each is a file beside the log, whose entry has its digest. */
#pragma once

#include "model/event.h"

char *vmctl_screenshot_path (const char *dir, gint64 number);

/* The PNG that @event stands for; NULL if it is missing, or has changed. */
GString *vmctl_screenshot_load (const char *dir, const VmctlEvent *event);
