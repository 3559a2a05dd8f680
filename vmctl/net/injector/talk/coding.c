/* Undoes a Content-Encoding. */
#include "net/injector/talk/coding.h"

#include <brotli/decode.h>
#include <gio/gio.h>
#include <zstd.h>

/* 8M, the most that HTTP's zstd may ask for. */
#define ZSTD_WINDOW_LOG 23
/* Keeps the work in proportion to the traffic. */
#define MAX_RATIO 200
#define FREE_OUTPUT (40u << 20)

/* One of the first three is set. */
struct Decoder
{
  GConverter *zlib;
  BrotliDecoderState *brotli;
  ZSTD_DCtx *zstd;
  gboolean is_over;
  guint64 taken, given;
};

Decoder *
decoder_new (const char *coding)
{
  Decoder decoder = { 0 };

  if (g_ascii_strcasecmp (coding, "gzip") == 0 || g_ascii_strcasecmp (coding, "x-gzip") == 0)
    decoder.zlib = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  else if (g_ascii_strcasecmp (coding, "deflate") == 0)
    decoder.zlib = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB));
  else if (g_ascii_strcasecmp (coding, "br") == 0)
    decoder.brotli = BrotliDecoderCreateInstance (NULL, NULL, NULL);
  else if (g_ascii_strcasecmp (coding, "zstd") == 0)
    decoder.zstd = ZSTD_createDCtx ();
  if (decoder.zstd != NULL)
    ZSTD_DCtx_setParameter (decoder.zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG);
  return decoder.zlib != NULL || decoder.brotli != NULL || decoder.zstd != NULL
             ? g_memdup2 (&decoder, sizeof decoder)
             : NULL;
}

void
decoder_free (Decoder *decoder)
{
  g_clear_object (&decoder->zlib);
  g_clear_pointer (&decoder->brotli, BrotliDecoderDestroyInstance);
  ZSTD_freeDCtx (decoder->zstd);
  g_free (decoder);
}

/* Moves on in both buffers, whose type is zstd's for all three. */
static gboolean
step (Decoder *decoder, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
  const guint8 *from = (const guint8 *) in->src + in->pos;
  gsize left = in->size - in->pos;

  if (decoder->zstd != NULL)
    return !ZSTD_isError (ZSTD_decompressStream (decoder->zstd, out, in));
  if (decoder->brotli != NULL)
    {
      guint8 *to = out->dst;
      gsize room = out->size;
      BrotliDecoderResult result =
          BrotliDecoderDecompressStream (decoder->brotli, &left, &from, &room, &to, NULL);

      in->pos = in->size - left;
      out->pos = out->size - room;
      decoder->is_over = result == BROTLI_DECODER_RESULT_SUCCESS;
      return result != BROTLI_DECODER_RESULT_ERROR;
    }

  g_autoptr (GError) error = NULL;
  gsize used = 0;

  decoder->is_over = g_converter_convert (decoder->zlib, from, left, out->dst, out->size,
                                          G_CONVERTER_NO_FLAGS, &used, &out->pos, &error)
                     == G_CONVERTER_FINISHED;
  in->pos += used;
  return error == NULL || (left == 0 && error->code == G_IO_ERROR_PARTIAL_INPUT);
}

gboolean
decoder_feed (Decoder *decoder, const guint8 *data, gsize size, DecoderFunc func,
              gpointer user_data)
{
  guint8 block[16384];
  ZSTD_inBuffer in = { data, size };
  ZSTD_outBuffer out = { block, sizeof block };

  decoder->taken += size;
  while (!decoder->is_over && (in.pos < in.size || out.pos == out.size))
    {
      out.pos = 0;
      if (!step (decoder, &in, &out) || !func (block, out.pos, user_data))
        return FALSE;
      decoder->given += out.pos;
      if (decoder->given > FREE_OUTPUT + MAX_RATIO * decoder->taken)
        return FALSE;
    }
  return TRUE;
}
