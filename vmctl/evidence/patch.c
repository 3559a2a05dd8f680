/* Patches as git writes them. libgit2 writes the hunks and the binary patches. It knows no modes or
 * renames outside a repository, so the headers are written here. */
#include "evidence/patch.h"

#include <git2.h>

/* Lines can be crafted so that comparing them takes the square of their number, and libgit2 needs a
 * hundred bytes for each. So a longer text is replaced as a whole. */
#define MAX_COMPARED_LINES 50000

typedef struct
{
  const char *data; /* NULL where there is no file. */
  gsize size;
} Text;

static Text
text_of (const VmctlPatchSide *side)
{
  Text text = { side != NULL ? "" : NULL, 0 };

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
    g_string_append (patch, "\n\\ No newline at end of file\n");
}

static int
append_part (const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
             void *patch)
{
  if (line->origin == GIT_DIFF_LINE_FILE_HDR)
    {
      const char *ids = g_strstr_len (line->content, (gssize) line->content_len, "\nindex ");

      /* `git apply` takes a binary patch only with the ids of both sides. */
      if (ids != NULL && (delta->flags & GIT_DIFF_FLAG_BINARY))
        g_string_append_printf (patch, "%.*s\n", (int) strlen ("index ..") + 2 * GIT_OID_HEXSZ,
                                ids + 1);
      return 0;
    }
  if (strchr (" +-", line->origin) != NULL)
    g_string_append_c (patch, line->origin);
  g_string_append_len (patch, line->content, (gssize) line->content_len);
  return 0;
}

/* Appends all that follows the header, or nothing if libgit2 fails. */
static gboolean
append_difference (GString *patch, Text old, Text new, guint32 flags)
{
  static gsize initialized = 0;
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  git_patch *difference = NULL;
  gsize start = patch->len;

  if (g_once_init_enter (&initialized))
    {
      /* In a jail this fails for lack of certificates, which a comparison doesn't need. */
      git_libgit2_init ();
      g_once_init_leave (&initialized, 1);
    }
  options.flags = flags;

  gboolean done = git_patch_from_buffers (&difference, old.data, old.size, NULL, new.data, new.size,
                                          NULL, &options)
                      == 0
                  && git_patch_print (difference, append_part, patch) == 0;

  git_patch_free (difference);
  if (!done)
    g_string_truncate (patch, start);
  return done;
}

static void
append_hunks (GString *patch, Text old, Text new)
{
  gsize old_lines = count_lines (old);
  gsize new_lines = count_lines (new);

  if (MIN (old_lines, new_lines) > 0 && MAX (old_lines, new_lines) <= MAX_COMPARED_LINES
      && append_difference (patch, old, new, GIT_DIFF_FORCE_TEXT))
    return;
  g_string_append_printf (patch, "@@ -%d,%zu +%d,%zu @@\n", old_lines > 0, old_lines, new_lines > 0,
                          new_lines);
  append_lines (patch, '-', old);
  append_lines (patch, '+', new);
}

static gboolean
is_binary (Text text)
{
  return text.size > 0 && memchr (text.data, 0, text.size) != NULL;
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
  gboolean are_known = is_known (before) && is_known (after);
  Text old = text_of (are_known ? before : NULL);
  Text new = text_of (are_known ? after : NULL);

  if (are_known && !is_binary (old) && !is_binary (new))
    {
      if (old.size + new.size == 0)
        return;
      append_names (patch, "--- ", "a/", before, "\n+++ ", "b/", after);
      append_hunks (g_string_append_c (patch, '\n'), old, new);
    }
  else if (!are_known
           || !append_difference (patch, old, new, GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY))
    {
      append_names (patch, "Binary files ", "a/", before, " and ", "b/", after);
      g_string_append (patch, " differ\n");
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
