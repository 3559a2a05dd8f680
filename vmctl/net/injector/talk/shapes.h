/* The shapes in which the models' APIs put a conversation. They hardly overlap, so one table reads
 * them all, in requests and in replies. */
#pragma once

#include "net/injector/talk/slice.h"

typedef enum
{
  PIECE_TEXT,        /* In a stream, a part of a text. */
  PIECE_CALL,        /* A stream may go on with more of its input. */
  PIECE_WHOLE_CALL,  /* Nothing is added to it. */
  PIECE_SERVER_CALL, /* The API's server runs the tool, so no request has the result. */
  PIECE_RESULT,
  PIECE_STOP, /* What came before is whole. */
  /* Responses streams a draft of each item, then the item, and at the end all the items again. */
  PIECE_ITEM,
  PIECE_ALL_ITEMS,
  /* These two are never given. */
  PIECE_WRAPPER,
  PIECE_NONE,
} PieceKind;

typedef struct
{
  PieceKind kind;
  Slice id, name, index;
  Slice value; /* The text, a call's input, or a result's content. */
} Piece;

/* Gives FALSE to pass over what is inside the piece. */
typedef gboolean (*PieceFunc) (const Piece *piece, gpointer data);

/* Gives each piece of @value, which is a message, an event of a stream, or any part of those. */
void shapes_walk (Slice value, PieceFunc func, gpointer data);
