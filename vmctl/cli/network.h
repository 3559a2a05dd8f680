/* What the commands that run a session say about its network. */
#pragma once

#include <json-glib/json-glib.h>

void network_announce_ports (JsonObject *session);
/* Each denied host, with the flag that would allow it. */
void network_list_denials (JsonObject *session);
