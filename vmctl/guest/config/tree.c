/* The tree of a settings file, and the merge of two. */
#include "guest/config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool
vmctl_config_is_toml (const char *path)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL && strcmp (dot, ".toml") == 0;
}

static char *
copy_text (const char *text)
{
  char *copy = text != NULL ? strdup (text) : NULL;

  if (text != NULL && copy == NULL)
    abort ();
  return copy;
}

VmctlConfig *
vmctl_config_new (VmctlConfigKind kind, const char *key, const char *text)
{
  VmctlConfig *config = malloc (sizeof *config);

  if (config == NULL)
    abort ();
  *config = (VmctlConfig){ kind, copy_text (key), copy_text (text) };
  return config;
}

static void
empty (VmctlConfig *config)
{
  for (VmctlConfig *child = config->first, *next = NULL; child != NULL; child = next)
    {
      next = child->next;
      vmctl_config_free (child);
    }
  free (config->text);
  config->text = NULL;
  config->first = config->last = NULL;
}

void
vmctl_config_free (VmctlConfig *config)
{
  empty (config);
  free (config->key);
  free (config);
}

void
vmctl_config_clear (VmctlConfig **config)
{
  if (*config != NULL)
    vmctl_config_free (*config);
  *config = NULL;
}

VmctlConfig *
vmctl_config_add (VmctlConfig *parent, VmctlConfig *child)
{
  *(parent->last != NULL ? &parent->last->next : &parent->first) = child;
  child->next = NULL;
  return parent->last = child;
}

/* Of two members with one key, JSON's readers take the last. */
VmctlConfig *
vmctl_config_find (const VmctlConfig *table, const char *key)
{
  VmctlConfig *found = NULL;

  if (table != NULL && table->kind == VMCTL_CONFIG_TABLE)
    VMCTL_CONFIG_FOREACH (member, table)
      if (strcmp (member->key, key) == 0)
        found = member;
  return found;
}

void
vmctl_config_filter (VmctlConfig *parent, bool (*keep) (VmctlConfig *child, void *data), void *data)
{
  VmctlConfig *child = parent->first;

  parent->first = parent->last = NULL;
  for (VmctlConfig *next = NULL; child != NULL; child = next)
    {
      next = child->next;
      if (keep (child, data))
        vmctl_config_add (parent, child);
      else
        vmctl_config_free (child);
    }
}

static bool
is_same_text (const char *one, const char *other)
{
  return one == NULL || other == NULL ? one == other : strcmp (one, other) == 0;
}

static bool
is_same (const VmctlConfig *one, const VmctlConfig *other)
{
  if (one->kind != other->kind || !is_same_text (one->key, other->key)
      || !is_same_text (one->text, other->text))
    return false;
  for (one = one->first, other = other->first; one != NULL && other != NULL;
       one = one->next, other = other->next)
    if (!is_same (one, other))
      return false;
  return one == other;
}

static VmctlConfig *
find_counterpart (const VmctlConfig *parent, const VmctlConfig *child)
{
  if (parent->kind == VMCTL_CONFIG_TABLE)
    return vmctl_config_find (parent, child->key);
  VMCTL_CONFIG_FOREACH (element, parent)
    if (is_same (element, child))
      return element;
  return NULL;
}

bool
vmctl_config_merge (VmctlConfig *into, const VmctlConfig *from)
{
  bool has_changed = into->kind != from->kind || !is_same_text (into->text, from->text);

  if (has_changed)
    {
      empty (into);
      into->kind = from->kind;
      into->text = copy_text (from->text);
    }

  /* A new list is copied as it is, since a command's arguments may repeat. */
  bool is_new = into->first == NULL;

  VMCTL_CONFIG_FOREACH (child, from)
    {
      VmctlConfig *own = is_new ? NULL : find_counterpart (into, child);

      has_changed |= own == NULL;
      if (own == NULL)
        own = vmctl_config_add (into, vmctl_config_new (child->kind, child->key, child->text));
      has_changed |= vmctl_config_merge (own, child);
    }
  return has_changed;
}

/* A missing file counts as empty. */
static bool
read_file (const char *path, VmctlBuffer *content, VmctlConfigProblem *problem)
{
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  char chunk[16384];
  ssize_t count = fd >= 0 ? 1 : errno == ENOENT ? 0 : -1;

  while (count > 0 && content->end <= VMCTL_CONFIG_MAX_SIZE
         && (count = read (fd, chunk, sizeof chunk)) > 0)
    vmctl_buffer_append (content, chunk, (size_t) count);
  if (count != 0)
    snprintf (problem->text, sizeof problem->text, "%s", strerror (count > 0 ? EFBIG : errno));
  if (fd >= 0)
    close (fd);
  vmctl_buffer_append (content, "", 1);
  return count == 0;
}

bool
vmctl_config_merge_file (const char *path, bool is_toml, const char *addition, char **merged,
                         VmctlConfigProblem *problem)
{
  vmctl_autobuffer VmctlBuffer content = { 0 };
  vmctl_autoconfig VmctlConfig *from =
      vmctl_config_parse (addition, strlen (addition), is_toml, problem);
  vmctl_autoconfig VmctlConfig *into =
      from != NULL && read_file (path, &content, problem)
          ? vmctl_config_parse (content.memory, content.end - 1, is_toml, problem)
          : NULL;

  *merged =
      into != NULL && vmctl_config_merge (into, from) ? vmctl_config_print (into, is_toml) : NULL;
  return into != NULL;
}
