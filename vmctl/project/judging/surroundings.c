/* What lies around a changed file. */
#include "project/judging/surroundings.h"

#include "base/files.h"
#include "base/glob.h"
#include "base/program.h"
#include "project/judging/document.h"
#include "project/judging/judge.h"
#include "project/judging/search.h"
#include "project/layout.h"

#define MAX_MIRRORS 64
#define PATH_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/"

/* Files whose commands the host's tools run unasked. */
static const char *const hooks[] = { ".claude/settings.json",
                                     ".claude/settings.local.json",
                                     ".gemini/settings.json",
                                     ".github/copilot/settings.json",
                                     ".pi/settings.json",
                                     "opencode.json",
                                     ".cursor/hooks.json",
                                     ".mcp.json",
                                     ".envrc",
                                     "mise.toml",
                                     ".pre-commit-config.yaml",
                                     "lefthook.yml",
                                     ".husky/pre-commit",
                                     ".husky/pre-push",
                                     ".husky/commit-msg",
                                     ".githooks/pre-commit",
                                     ".git/hooks/pre-commit",
                                     ".git/hooks/pre-push",
                                     NULL };

/* A tool writes one of these at the top of the folder that it fills. */
static const char *const output_marks[] = { "CACHEDIR.TAG", "CMakeCache.txt", "meson-private",
                                            ".ninja_log",   "maven-status",   NULL };
/* People give these names to folders of their own too, so they count only if git ignores them. */
static const char *const output_names[] = { "build",  "build-*", "_build",        "dist",
                                            "dist-*", "out",     "target",        "obj",
                                            "Debug",  "Release", "coverage",      "htmlcov",
                                            "_site",  "zig-out", "cmake-build-*", NULL };
static const char *const cache_names[] = {
  "__pycache__", "*.egg-info",     ".gradle",       ".next",       ".nuxt",       ".svelte-kit",
  ".angular",    ".turbo",         ".parcel-cache", ".nyc_output", ".hypothesis", ".zig-cache",
  ".dart_tool",  "autom4te.cache", "blib",          ".deps",       ".libs",       NULL
};

/* Python's own, and then the tools and libraries that most projects load. */
static const char python_modules[] =
    " abc aifc argparse array ast asynchat asyncio asyncore audioop base64 bdb binascii bisect"
    " bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys"
    " compileall concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes"
    " curses dataclasses datetime dbm decimal difflib dis distutils doctest email encodings"
    " ensurepip enum fcntl filecmp fileinput fnmatch fractions ftplib functools getopt getpass"
    " gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib imghdr imp importlib"
    " inspect io ipaddress json keyword lib2to3 linecache locale logging lzma mailbox mailcap"
    " math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib numbers"
    " opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil"
    " platform plistlib poplib pprint profile pstats pty py_compile pyclbr pydoc pyexpat queue"
    " quopri random re readline reprlib resource rlcompleter runpy sched secrets select"
    " selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd"
    " sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct"
    " subprocess sunau symtable sysconfig syslog tabnanny tarfile telnetlib tempfile termios"
    " textwrap threading timeit tkinter token tokenize tomllib trace traceback tracemalloc tty"
    " turtle types typing unicodedata unittest urllib uu uuid venv warnings wave weakref"
    " webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib"
    " zoneinfo pip setuptools wheel pkg_resources pytest pluggy coverage tox nox mypy black"
    " flake8 pylint isort ruff requests urllib3 certifi yaml numpy"
    " ";

const VmctlEntry *
vmctl_around_find_written (VmctlWorker *worker, const char *path)
{
  g_autofree char *place = g_strconcat (VMCTL_AREA_PROJECT "/", path, NULL);
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, place);

  /* By the time, which also tells a folder that was made anew. */
  for (const VmctlEntry *each = entry; each != NULL; each = each->previous)
    if (each->stored.before.mode != each->stored.after.mode
        || !vmctl_time_equal (each->stored.before.ctime, each->stored.after.ctime))
      return entry;
  return NULL;
}

gboolean
vmctl_around_has (VmctlWorker *worker, const char *path)
{
  g_autofree char *place = g_strconcat (VMCTL_AREA_PROJECT "/", path, NULL);
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, place);
  VmctlState now;

  return entry != NULL ? entry->stored.after.mode != 0
                       : vmctl_state_read (worker->work, place, &now) && now.mode != 0;
}

static char *
read_text (VmctlWorker *worker, const char *path, gboolean as_found)
{
  g_autofree char *place = g_strconcat (VMCTL_AREA_PROJECT "/", path, NULL);
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, place);
  g_autoptr (GBytes) bytes = NULL;
  VmctlState now;

  if (entry != NULL)
    bytes = vmctl_worker_read_bytes (worker, entry,
                                     as_found ? &entry->first->stored.before : &entry->stored.after,
                                     VMCTL_JUDGE_MAX_SIZE);
  else if (vmctl_state_read (worker->work, place, &now))
    bytes = vmctl_state_bytes (worker->work, place, &now, VMCTL_JUDGE_MAX_SIZE);
  return vmctl_document_text (bytes);
}

char *
vmctl_around_read_left (VmctlWorker *worker, const char *path)
{
  return read_text (worker, path, FALSE);
}

char *
vmctl_around_read_found (VmctlWorker *worker, const char *path)
{
  return read_text (worker, path, TRUE);
}

static gboolean
is_named (const char *const *names, const char *path)
{
  while (*names != NULL && !vmctl_glob_match (*names, path, FALSE))
    names++;
  return *names != NULL;
}

enum
{
  OUTPUT_NEVER = 1,
  OUTPUT_IF_IGNORED,
  OUTPUT_ALWAYS
};

/* A mark that the guest dropped into a folder of the user's, or of a tool's settings, must not make
 * that an output. In a repository, git ignores a real one. */
static int
classify_marked_by_guest (VmctlWorker *worker, const char *folder)
{
  const VmctlEntry *entry = vmctl_around_find_written (worker, folder);

  if ((*folder == '.' || strstr (folder, "/.") != NULL)
      && !is_named (VMCTL_ARGV (".*cache*", ".*build*", ".tox", ".nox"), folder))
    return OUTPUT_NEVER;
  return entry != NULL && entry->first->stored.before.mode == 0
                 && !vmctl_around_has (worker, ".git")
             ? OUTPUT_ALWAYS
             : OUTPUT_IF_IGNORED;
}

static int
classify_folder (VmctlWorker *worker, const char *folder)
{
  if (is_named (cache_names, folder))
    return OUTPUT_ALWAYS;
  for (const char *const *mark = output_marks; *mark != NULL; mark++)
    {
      g_autofree char *path = vmctl_path (folder, *mark);
      const VmctlEntry *written = vmctl_around_find_written (worker, path);

      if (vmctl_around_has (worker, path))
        return written == NULL || written->first->stored.before.mode != 0
                   ? OUTPUT_ALWAYS
                   : classify_marked_by_guest (worker, folder);
    }
  return is_named (output_names, folder) ? OUTPUT_IF_IGNORED : OUTPUT_NEVER;
}

gboolean
vmctl_around_is_output (VmctlWorker *worker, GHashTable *cache, const VmctlChange *change)
{
  g_autofree char *folder = g_strdup (change->path);

  if (change->committed || vmctl_change_has_trait (change, "in-commit")
      || (strstr (folder, "__pycache__/") != NULL && !g_str_has_suffix (folder, ".pyc")))
    return FALSE;
  while (vmctl_path_go_up (folder))
    {
      int kind = GPOINTER_TO_INT (g_hash_table_lookup (cache, folder));

      if (kind == 0)
        {
          kind = classify_folder (worker, folder);
          g_hash_table_insert (cache, g_strdup (folder), GINT_TO_POINTER (kind));
        }
      if (kind == OUTPUT_ALWAYS || (kind == OUTPUT_IF_IGNORED && change->ignored))
        return TRUE;
    }
  return FALSE;
}

gboolean
vmctl_around_has_source (VmctlWorker *worker, const char *path)
{
  g_autofree char *stem = g_strdup (path);

  if (is_named (VMCTL_ARGV ("*.o", "*.class", "*.exe"), path))
    *strrchr (stem, '.') = '\0';
  for (const char *const *end = VMCTL_ARGV (".c", ".cc", ".cpp", ".go", ".rs", ".s", ".S", ".f90",
                                            ".zig", ".hs", ".java");
       *end != NULL; end++)
    {
      g_autofree char *source = g_strconcat (stem, *end, NULL);

      if (vmctl_around_has (worker, source))
        return TRUE;
    }
  return FALSE;
}

gboolean
vmctl_around_shadows_module (VmctlWorker *worker, const char *path)
{
  g_autofree char *module = g_strdup (path);

  if (!is_named (VMCTL_ARGV ("*.py", "*.pyc", "*.so"), path)
      || (is_named (VMCTL_ARGV ("__init__.*"), path) && !vmctl_path_go_up (module)))
    return FALSE;

  char *name = strrchr (module, '/') != NULL ? strrchr (module, '/') + 1 : module;
  g_autofree char *word = g_strdup_printf (" %.*s ", (int) strcspn (name, "."), name);
  g_autofree char *package = g_strdup_printf ("%.*s__init__.py", (int) (name - module), module);

  /* Within a package, a module has the package's name before its own. */
  return strstr (python_modules, word) != NULL
         && (name == module || !vmctl_around_has (worker, package));
}

static void
add_words (GHashTable *words, const char *text)
{
  for (const char *at = text; at != NULL && *(at += strcspn (at, PATH_LETTERS)) != '\0';)
    {
      g_autofree char *word = g_strndup (at, strspn (at, PATH_LETTERS));
      /* As in "$PROJECT_DIR/tools/x" and "${PROJECT_DIR}/tools/x". */
      gboolean has_prefix =
          g_str_has_prefix (word, "./") || *word == '/' || (at > text && at[-1] == '$');

      at += strlen (word);
      g_hash_table_add (
          words,
          g_strdup (has_prefix && strchr (word, '/') != NULL ? strchr (word, '/') + 1 : word));
    }
}

GHashTable *
vmctl_around_list_hooked (VmctlWorker *worker)
{
  GHashTable *words = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *manifest = vmctl_around_read_found (worker, "package.json");
  g_autoptr (JsonNode) package = vmctl_document_read_json (manifest);

  for (const char *const *path = hooks; *path != NULL; path++)
    {
      g_autofree char *text = vmctl_around_read_found (worker, *path);
      g_autoptr (JsonNode) settings =
          g_str_has_suffix (*path, ".json") ? vmctl_document_read_json (text) : NULL;

      /* An agent's permissions name files too, but run none. */
      if (settings != NULL && vmctl_node_member (settings, "permissions") != NULL)
        {
          json_object_remove_member (json_node_get_object (settings), "permissions");
          g_free (text);
          text = vmctl_json_print_value (settings, VMCTL_JSON_LINE);
        }
      add_words (words, text);
    }
  for (const char *const *name = VMCTL_ARGV ("preinstall", "install", "postinstall", "prepare");
       *name != NULL; name++)
    add_words (words, vmctl_node_get (vmctl_node_member (package, "scripts"), *name));
  return words;
}

/* The project's settings count as the guest found them. */
GStrv
vmctl_around_list_mirrors (VmctlWorker *worker, const char *path)
{
  g_autoptr (GRegex) setting = g_regex_new (
      "^[^#;\\n]{0,200}?(?:registry|registryserver|index|index-url|(?<![\\w-])url|^source)"
      "[\"' :=]{1,9}(?:sparse\\+)?https?://(?:[^/@\\s]{1,200}@)?([\\w.:-]{1,300})",
      G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GStrvBuilder) mirrors = g_strv_builder_new ();
  int folder = strrchr (path, '/') != NULL ? (int) (strrchr (path, '/') + 1 - path) : 0;

  g_strv_builder_addv (mirrors, (const char **) worker->share->mirrors);
  for (const char *const *name =
           VMCTL_ARGV (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "uv.toml",
                       "pyproject.toml", "Pipfile", "Gemfile", ".cargo/config.toml");
       *name != NULL; name++)
    {
      g_autofree char *beside = g_strdup_printf ("%.*s%s", folder, path, *name);
      g_autofree char *text = vmctl_around_read_found (worker, beside);
      g_autoptr (GMatchInfo) match = NULL;

      g_regex_match (setting, text != NULL ? text : "", 0, &match);
      for (int i = 0; i < MAX_MIRRORS && g_match_info_matches (match); i++)
        {
          g_autofree char *host = g_match_info_fetch (match, 1);

          g_strv_builder_add (mirrors, host);
          g_match_info_next (match, NULL);
        }
    }
  return g_strv_builder_end (mirrors);
}
