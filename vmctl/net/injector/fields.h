/* The body of an OAuth request or reply, which is a JSON object or a form. */
#pragma once

#include <json-glib/json-glib.h>

/* A @text that is neither has no fields. */
JsonObject *fields_parse (const char *text, gsize size, gboolean *is_form);
char *fields_print (JsonObject *fields, gboolean is_form);
