/* Replaces this process with the app. */
#pragma once

/* Shows the desktop of @session, or with NULL the main window. It returns only if that fails, with
 * the status to exit with. @instead is the advice for a user who has no display. */
int programs_become_app (const char *session, const char *instead);
