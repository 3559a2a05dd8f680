/* What a session's log says, gathered in bounded memory. */
#pragma once

#include <json-glib/json-glib.h>

/* An object with:
 *   "flags"     [{"rule", "level", "why"}], about the session itself
 *   "files"     what vmctl wrote in the guest, as READER_SETUP in reader/protocol.h
 *   "hosts"     [{"host", "port", "verdict", "reason", "count", "bytes_sent", "bytes_received"}]
 *   "timeline"  the first entries of each type, in order, without vmctl's own bookkeeping
 *   "carried_in" and "carried_out"  the paths of kept files
 *   "omitted"   how many entries are not in that
 *   "programs"  how many the guest reported */
JsonObject *vmctl_activity_read (const char *log, GError **error);
