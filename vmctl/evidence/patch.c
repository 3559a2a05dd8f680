/* Patches as git writes them. libgit2 finds the changed lines. */
#include "evidence/patch.h"

#include <gio/gio.h>
#include <git2.h>

/* Lines can be crafted so that comparing them takes the square of their number. */
#define MAX_COMPARED_LINES 50000
#define BINARY_LINE_BYTES 52
#define NO_NEWLINE "\n\\ No newline at end of file\n"

typedef struct
{
  const char *data;
  gsize size;
} Text;

static Text
text_of (const VmctlPatchSide *side)
{
  Text text = { "", 0 };

  if (side != NULL && g_bytes_get_size (side->content) > 0)
    text.data = g_bytes_get_data (side->content, &text.size);
  return text;
}

static guint
git_mode (const VmctlPatchSide *side)
{
  if (side == NULL || !(S_ISREG (side->mode) || S_ISLNK (side->mode)))
    return 0;
  if (S_ISLNK (side->mode))
    return S_IFLNK;
  return S_IFREG | (side->mode & S_IXUSR ? 0755 : 0644);
}

static char *
quote (const char *prefix, const VmctlPatchSide *side)
{
  if (side == NULL)
    return g_strdup ("/dev/null");

  g_autofree char *plain = g_strconcat (prefix, side->path + strspn (side->path, "/"), NULL);
  g_autofree char *escaped = g_strescape (plain, NULL);

  return g_str_equal (plain, escaped) && strchr (plain, ' ') == NULL
             ? g_steal_pointer (&plain)
             : g_strdup_printf ("\"%s\"", escaped);
}

static void
append_names (GString *patch, const char *lead, const char *old_prefix,
              const VmctlPatchSide *before, const char *between, const char *new_prefix,
              const VmctlPatchSide *after)
{
  g_autofree char *old_name = quote (old_prefix, before);
  g_autofree char *new_name = quote (new_prefix, after);

  g_string_append_printf (patch, "%s%s%s%s", lead, old_name, between, new_name);
}

static char *
object_id (const VmctlPatchSide *side)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA1);
  Text text = text_of (side);
  g_autofree char *header = g_strdup_printf ("blob %zu", text.size);

  g_checksum_update (sum, (const guchar *) header, (gssize) strlen (header) + 1);
  g_checksum_update (sum, (const guchar *) text.data, (gssize) text.size);
  return side != NULL ? g_strdup (g_checksum_get_string (sum)) : g_strnfill (40, '0');
}

static void
append_base85_line (GString *patch, const guchar *bytes, gsize count)
{
  static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                               "!#$%&()*+-;<=>?@^_`{|}~";

  g_string_append_c (patch, digits[9 + count]);
  for (gsize at = 0; at < count; at += 4)
    {
      guint32 word = 0;
      char group[5];

      for (gsize i = at; i < at + 4; i++)
        word = word << 8 | (i < count ? bytes[i] : 0);
      for (int i = 4; i >= 0; i--, word /= 85)
        group[i] = digits[word % 85];
      g_string_append_len (patch, group, sizeof group);
    }
  g_string_append_c (patch, '\n');
}

static void
append_literal (GString *patch, Text text)
{
  g_autoptr (GZlibCompressor) zlib = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB, 1);
  gsize room = text.size + text.size / 8 + 128;
  g_autofree guchar *packed = g_malloc (room);
  gsize taken = 0;
  gsize size = 0;

  g_converter_convert (G_CONVERTER (zlib), text.data, text.size, packed, room,
                       G_CONVERTER_INPUT_AT_END, &taken, &size, NULL);
  g_string_append_printf (patch, "literal %zu\n", text.size);
  for (gsize at = 0; at < size; at += BINARY_LINE_BYTES)
    append_base85_line (patch, packed + at, MIN (size - at, BINARY_LINE_BYTES));
  g_string_append_c (patch, '\n');
}

static gsize
line_length (Text text, gsize at)
{
  const char *end = memchr (text.data + at, '\n', text.size - at);

  return end != NULL ? (gsize) (end - text.data) + 1 - at : text.size - at;
}

static gsize
count_lines (Text text)
{
  gsize count = 0;

  for (gsize at = 0; at < text.size; at += line_length (text, at))
    count++;
  return count;
}

static void
append_lines (GString *patch, char sign, Text text)
{
  for (gsize at = 0; at < text.size; at += line_length (text, at))
    g_string_append_len (g_string_append_c (patch, sign), text.data + at,
                         (gssize) line_length (text, at));
  if (text.size > 0 && text.data[text.size - 1] != '\n')
    g_string_append (patch, NO_NEWLINE);
}

static int
on_hunk (const git_diff_delta *delta, const git_diff_hunk *hunk, void *patch)
{
  g_string_append_len (patch, hunk->header, (gssize) hunk->header_len);
  return 0;
}

static int
on_line (const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
         void *patch)
{
  if (strchr (" +-", line->origin) != NULL)
    append_lines (patch, line->origin, (Text){ line->content, line->content_len });
  return 0;
}

static gboolean
append_changed_lines (GString *patch, Text old, Text new)
{
  static gsize initialized = 0;
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  gsize start = patch->len;

  if (g_once_init_enter (&initialized))
    {
      /* In a jail it finds no certificates and says so, which no comparison minds. */
      git_libgit2_init ();
      g_once_init_leave (&initialized, 1);
    }
  options.flags = GIT_DIFF_FORCE_TEXT;
  if (git_diff_buffers (old.data, old.size, NULL, new.data, new.size, NULL, &options, NULL, NULL,
                        on_hunk, on_line, patch)
      == 0)
    return TRUE;
  g_string_truncate (patch, start);
  return FALSE;
}

static void
append_hunks (GString *patch, Text old, Text new)
{
  gsize old_lines = count_lines (old);
  gsize new_lines = count_lines (new);

  if (old_lines > 0 && new_lines > 0 && MAX (old_lines, new_lines) <= MAX_COMPARED_LINES
      && append_changed_lines (patch, old, new))
    return;
  g_string_append_printf (patch, "@@ -%d,%zu +%d,%zu @@\n", old_lines > 0, old_lines, new_lines > 0,
                          new_lines);
  append_lines (patch, '-', old);
  append_lines (patch, '+', new);
}

static gboolean
is_known (const VmctlPatchSide *side)
{
  return side == NULL
         || (side->content != NULL && g_bytes_get_size (side->content) <= VMCTL_PATCH_MAX_SIZE);
}

static void
append_content (GString *patch, const VmctlPatchSide *before, const VmctlPatchSide *after)
{
  if (!is_known (before) || !is_known (after))
    {
      append_names (patch, "Binary files ", "a/", before, " and ", "b/", after);
      g_string_append (patch, " differ\n");
      return;
    }

  Text old = text_of (before);
  Text new = text_of (after);

  if (memchr (old.data, 0, old.size) != NULL || memchr (new.data, 0, new.size) != NULL)
    {
      g_autofree char *old_id = object_id (before);
      g_autofree char *new_id = object_id (after);

      g_string_append_printf (patch, "index %s..%s\nGIT binary patch\n", old_id, new_id);
      append_literal (patch, new);
      append_literal (patch, old);
    }
  else if (old.size + new.size > 0)
    {
      append_names (patch, "--- ", "a/", before, "\n+++ ", "b/", after);
      append_hunks (g_string_append_c (patch, '\n'), old, new);
    }
}

static void
append_file (GString *patch, const VmctlPatchSide *before, const VmctlPatchSide *after)
{
  gboolean both = before != NULL && after != NULL;
  gboolean renamed = both && !g_str_equal (before->path, after->path);
  gboolean same = both && before->content != NULL && after->content != NULL
                  && g_bytes_equal (before->content, after->content);

  if (git_mode (before) == git_mode (after) && (!both || (same && !renamed)))
    return;
  append_names (patch, "diff --git ", "a/", before != NULL ? before : after, " ", "b/",
                after != NULL ? after : before);
  if (!both)
    g_string_append_printf (patch, "\n%s file mode %o", before == NULL ? "new" : "deleted",
                            git_mode (before) | git_mode (after));
  else if (git_mode (before) != git_mode (after))
    g_string_append_printf (patch, "\nold mode %o\nnew mode %o", git_mode (before),
                            git_mode (after));
  if (renamed)
    append_names (patch, "\nrename from ", "", before, "\nrename to ", "", after);
  g_string_append_c (patch, '\n');
  if (!same)
    append_content (patch, before, after);
}

void
vmctl_patch_append (GString *patch, const VmctlPatchSide *before, const VmctlPatchSide *after)
{
  if ((git_mode (before) & S_IFMT) == (git_mode (after) & S_IFMT) && git_mode (before) != 0)
    {
      append_file (patch, before, after);
      return;
    }
  /* To git, a change of type is a deletion and an addition. */
  if (git_mode (before) != 0)
    append_file (patch, before, NULL);
  if (git_mode (after) != 0)
    append_file (patch, NULL, after);
}
