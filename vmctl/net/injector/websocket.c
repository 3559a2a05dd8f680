/* Relays a WebSocket message by message, so that no key comes back in one. */
#include "net/injector/injector.h"

#define MAX_MESSAGE (64 << 20)
#define PING_SECONDS 20
#define FIRST_PRIVATE_CODE 3000
#define LAST_PRIVATE_CODE 4999

struct Bridge
{
  SoupWebsocketConnection *server;
  SoupWebsocketConnection *guest;
  Swap *swap;
  gboolean joined;
  GQueue early; /* Messages for a guest whose handshake is still under way. */
};

typedef struct
{
  SoupWebsocketDataType type;
  GBytes *data;
} Message;

static gboolean
is_in_state (SoupWebsocketConnection *side, SoupWebsocketState state)
{
  return (side != NULL ? soup_websocket_connection_get_state (side) : SOUP_WEBSOCKET_STATE_CLOSED)
         == state;
}

static void
send_to (SoupWebsocketConnection *side, SoupWebsocketDataType type, GBytes *data)
{
  if (is_in_state (side, SOUP_WEBSOCKET_STATE_OPEN))
    soup_websocket_connection_send_message (side, type, data);
}

static void
send_to_guest (Bridge *bridge)
{
  while (bridge->joined && bridge->early.length > 0)
    {
      g_autofree Message *message = g_queue_pop_head (&bridge->early);

      send_to (bridge->guest, message->type, message->data);
      g_bytes_unref (message->data);
    }
}

static void
on_message (SoupWebsocketConnection *side, int type, GBytes *data, gpointer user_data)
{
  Bridge *bridge = user_data;

  if (side == bridge->guest)
    {
      send_to (bridge->server, (SoupWebsocketDataType) type, data);
      return;
    }

  Message message = { (SoupWebsocketDataType) type,
                      swap_scrub (bridge->swap, g_bytes_get_data (data, NULL),
                                  g_bytes_get_size (data), SWAP_HOLD_NOTHING) };

  g_queue_push_tail (&bridge->early, g_memdup2 (&message, sizeof message));
  send_to_guest (bridge);
}

/* libsoup takes any code that it doesn't know for a fault of the protocol. */
static void
close_like (const Bridge *bridge, SoupWebsocketConnection *side, SoupWebsocketConnection *other)
{
  if (!is_in_state (side, SOUP_WEBSOCKET_STATE_OPEN)
      || !is_in_state (other, SOUP_WEBSOCKET_STATE_CLOSED))
    return;

  gushort code = other != NULL ? soup_websocket_connection_get_close_code (other) : 0;
  const char *reason = other != NULL ? soup_websocket_connection_get_close_data (other) : NULL;
  g_autofree char *shown = reason != NULL ? swap_scrub_text (bridge->swap, reason) : NULL;
  gboolean can_be_sent =
      (code >= SOUP_WEBSOCKET_CLOSE_NORMAL && code <= SOUP_WEBSOCKET_CLOSE_UNSUPPORTED_DATA)
      || (code >= SOUP_WEBSOCKET_CLOSE_BAD_DATA && code <= SOUP_WEBSOCKET_CLOSE_SERVER_ERROR)
      || (code >= FIRST_PRIVATE_CODE && code <= LAST_PRIVATE_CODE);

  soup_websocket_connection_close (side, can_be_sent ? code : SOUP_WEBSOCKET_CLOSE_GOING_AWAY,
                                   shown);
}

/* Runs from the main loop, since a side may be in the middle of saying that it has closed. */
static void
free_bridge (gpointer data)
{
  Bridge *bridge = data;

  g_clear_object (&bridge->server);
  g_clear_object (&bridge->guest);
  swap_unref (bridge->swap);
  g_free (bridge);
}

static void
follow_close (Bridge *bridge)
{
  if (!bridge->joined)
    return;
  if (is_in_state (bridge->server, SOUP_WEBSOCKET_STATE_CLOSED)
      && is_in_state (bridge->guest, SOUP_WEBSOCKET_STATE_CLOSED))
    {
      bridge->joined = FALSE;
      g_idle_add_once (free_bridge, bridge);
      return;
    }
  close_like (bridge, bridge->server, bridge->guest);
  close_like (bridge, bridge->guest, bridge->server);
}

static void
attend (Bridge *bridge, SoupWebsocketConnection *side)
{
  soup_websocket_connection_set_max_incoming_payload_size (side, MAX_MESSAGE);
  g_signal_connect (side, "message", G_CALLBACK (on_message), bridge);
  g_signal_connect_swapped (side, "closed", G_CALLBACK (follow_close), bridge);
}

Bridge *
bridge_new (SoupWebsocketConnection *server, Swap *swap)
{
  Bridge *bridge = g_memdup2 (&(Bridge){ server, .swap = swap_ref (swap) }, sizeof (Bridge));

  /* The guest's own pings are not relayed, so the bridge keeps the server awake. */
  soup_websocket_connection_set_keepalive_interval (server, PING_SECONDS);
  attend (bridge, server);
  return bridge;
}

void
bridge_join (Bridge *bridge, SoupWebsocketConnection *guest)
{
  bridge->guest = guest;
  bridge->joined = TRUE;
  if (guest != NULL)
    attend (bridge, guest);
  send_to_guest (bridge);
  follow_close (bridge);
}
