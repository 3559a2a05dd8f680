/* Undoes a Content-Encoding, a block at a time. */
#pragma once

#include <glib.h>

typedef struct Decoder Decoder;

/* Gives FALSE to stop the decoding. */
typedef gboolean (*DecoderFunc) (const guint8 *data, gsize size, gpointer user_data);

/* NULL unless @coding is gzip, deflate, br or zstd. */
Decoder *decoder_new (const char *coding);
void decoder_free (Decoder *decoder);

/* FALSE if the bytes are malformed, unpack to far more than any text does, or @func has stopped. */
gboolean decoder_feed (Decoder *decoder, const guint8 *data, gsize size, DecoderFunc func,
                       gpointer user_data);
