/* Edits the JSON that describes a container or a process to an OCI runtime. It only inserts text,
 * so all else stays as the engine wrote it, such as limits that fit no signed 64-bit number. */
#include "guest/trust/trust.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define JAVA_OPTIONS "JAVA_TOOL_OPTIONS="

static const char *const variables[] = { CONTAINER_VARIABLES, NULL };

const char *
trust_value_before (const char *variable, const char *own)
{
  const char *value = strchr (variable, '=') + 1;
  bool is_list = strncmp (variable, JAVA_OPTIONS, strlen (JAVA_OPTIONS)) == 0;

  /* Java's later options win, so a store of the user's own still does. */
  return own == NULL || (is_list && strstr (own, value) == NULL) ? value : NULL;
}

void
trust_name_copy (const char *own, char name[static NAME_MAX])
{
  uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

  for (; *own != '\0'; own++)
    hash = (hash ^ (uint8_t) *own) * 0x100000001b3;
  snprintf (name, NAME_MAX, "own-%016" PRIx64 ".crt", hash);
}

static bool
starts_with (VmctlBytes text, const char *start, size_t size)
{
  return text.size >= size && memcmp (text.data, start, size) == 0;
}

static bool
is_separator (char byte)
{
  return byte != '\0' && strchr (" \t\r\n,:", byte) != NULL;
}

/* Takes the next key or value off the front of *@rest. False at the end of an object or a list. */
static bool
take_value (VmctlBytes *rest, VmctlBytes *value)
{
  size_t start = 0;
  size_t depth = 0;
  bool is_quoted = false;

  while (start < rest->size && is_separator (rest->data[start]))
    start++;

  size_t end = start;

  for (; end < rest->size; end++)
    {
      char byte = rest->data[end];
      bool closes = byte == '}' || byte == ']';

      if (is_quoted && byte == '\\')
        end++;
      else if (byte == '"')
        is_quoted = !is_quoted;
      else if (!is_quoted && depth == 0 && (closes || is_separator (byte)))
        break;
      else if (!is_quoted)
        depth = depth + (byte == '{' || byte == '[') - closes;
    }
  if (end == start || is_quoted || depth > 0)
    return false;
  *value = (VmctlBytes){ rest->data + start, end - start };
  *rest = (VmctlBytes){ rest->data + end, rest->size - end };
  return true;
}

/* What follows the first byte of @value. */
static VmctlBytes
inside (VmctlBytes value)
{
  return (VmctlBytes){ value.data + 1, value.size - 1 };
}

/* Follows the first @count of @keys from the top of @text. */
static bool
find (VmctlBytes text, const char *const *keys, size_t count, VmctlBytes *value)
{
  if (!take_value (&text, value))
    return false;
  for (size_t i = 0; i < count; i++)
    {
      VmctlBytes members = inside (*value);
      VmctlBytes key;

      if (*value->data != '{')
        return false;
      do
        if (!take_value (&members, &key) || !take_value (&members, value))
          return false;
      while (key.size != strlen (keys[i]) + 2
             || !starts_with (inside (key), keys[i], strlen (keys[i])));
    }
  return true;
}

/* Replaces @size bytes at @place, which points into @text, by the concatenation of @parts. */
static void
splice (VmctlBuffer *text, const char *place, size_t size, const char *const *parts)
{
  VmctlBytes old = vmctl_buffer_bytes (text);
  size_t before = (size_t) (place - old.data);
  VmctlBuffer new = { 0 };

  vmctl_buffer_append (&new, old.data, before);
  for (; *parts != NULL; parts++)
    vmctl_buffer_append (&new, *parts, strlen (*parts));
  vmctl_buffer_append (&new, place + size, old.size - before - size);
  vmctl_buffer_clear (text);
  *text = new;
}

#define PARTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Puts @item last in @outer, which is an object or a list in @text. */
static void
add_item (VmctlBuffer *text, VmctlBytes outer, const char *item)
{
  VmctlBytes items = inside (outer);
  VmctlBytes first;

  splice (text, outer.data + outer.size - 1, 0,
          PARTS (take_value (&items, &first) ? "," : "", item));
}

/* Finds the list at @keys. Makes it, and the objects above it, if they are missing or null. */
static bool
provide_list (VmctlBuffer *text, const char *const *keys, VmctlBytes *list)
{
  size_t count = 0;

  for (; keys[count] != NULL; count++)
    {
      const char *empty = keys[count + 1] != NULL ? "{}" : "[]";
      char member[64];

      snprintf (member, sizeof member, "\"%s\":%s", keys[count], empty);
      if (find (vmctl_buffer_bytes (text), keys, count + 1, list))
        {
          if (starts_with (*list, "null", strlen ("null")))
            splice (text, list->data, list->size, PARTS (empty));
        }
      else if (find (vmctl_buffer_bytes (text), keys, count, list) && *list->data == '{')
        add_item (text, *list, member);
    }
  return find (vmctl_buffer_bytes (text), keys, count, list) && *list->data == '[';
}

static bool
add_to_list (VmctlBuffer *text, const char *const *keys, const char *item)
{
  VmctlBytes list;

  if (!provide_list (text, keys, &list))
    return false;
  add_item (text, list, item);
  return true;
}

/* Finds the value that @list gives to the name in @variable. The result has JSON's escapes. */
static bool
find_own (VmctlBytes list, const char *variable, VmctlBytes *own)
{
  size_t name_size = strcspn (variable, "=") + 1;
  VmctlBytes entry;

  *own = (VmctlBytes){ 0 };
  for (VmctlBytes rest = inside (list); take_value (&rest, &entry);)
    if (entry.size >= name_size + 2 && starts_with (inside (entry), variable, name_size))
      *own = (VmctlBytes){ entry.data + 1 + name_size, entry.size - 2 - name_size };
  return own->data != NULL;
}

void
oci_list_own (VmctlBytes config, VmctlBuffer *values)
{
  VmctlBytes list;
  VmctlBytes own;

  if (!find (config, PARTS ("process", "env"), 2, &list))
    return;
  for (const char *const *variable = variables; *variable != NULL; variable++)
    if (find_own (list, *variable, &own))
      {
        vmctl_buffer_append (values, own.data, own.size);
        vmctl_buffer_append (values, "", 1);
      }
}

static bool
add_variable (VmctlBuffer *text, const char *const *keys, const char *variable, const char *path)
{
  VmctlBytes list;
  VmctlBytes own;
  char item[PATH_MAX];
  char copy[NAME_MAX];

  if (!provide_list (text, keys, &list))
    return false;
  if (!find_own (list, variable, &own))
    {
      snprintf (item, sizeof item, "\"%s\"", variable);
      add_item (text, list, item);
      return true;
    }
  snprintf (item, sizeof item, "%.*s", (int) own.size, own.data);

  const char *value = trust_value_before (variable, item);
  const char *guests = memmem (own.data, own.size, VMCTL_TRUST_FOLDER, strlen (VMCTL_TRUST_FOLDER));

  trust_name_copy (item, copy);
  snprintf (item, sizeof item, "%s/%s", path, copy);
  /* `docker run -e NAME` passes on the guest's own value. */
  if (guests != NULL)
    splice (text, guests, strlen (VMCTL_TRUST_FOLDER), PARTS (CONTAINER_FOLDER));
  else if (value != NULL)
    splice (text, own.data, 0, PARTS (value, " "));
  else if (access (item, F_OK) == 0)
    splice (text, own.data, own.size, PARTS (CONTAINER_FOLDER, "/", copy));
  return true;
}

static bool
add_variables (VmctlBuffer *text, const char *const *keys, const char *path)
{
  for (const char *const *variable = variables; *variable != NULL; variable++)
    if (!add_variable (text, keys, *variable, path))
      return false;
  return true;
}

bool
oci_edit_process (VmctlBuffer *process, const char *path)
{
  return add_variables (process, PARTS ("env"), path);
}

/* Engines choose these paths themselves, and none of them needs an escape in JSON. */
static bool
is_plain (VmctlBytes path)
{
  for (size_t i = 0; i < path.size; i++)
    if ((unsigned char) path.data[i] < ' ' || path.data[i] == '"' || path.data[i] == '\\')
      return false;
  return path.size > 0;
}

bool
oci_get_root (VmctlBytes config, VmctlBuffer *root)
{
  VmctlBytes value;

  if (!find (config, PARTS ("root", "path"), 2, &value) || *value.data != '"'
      || !is_plain ((VmctlBytes){ value.data + 1, value.size - 2 }))
    return false;
  vmctl_buffer_append (root, value.data + 1, value.size - 2);
  vmctl_buffer_append (root, "", 1);
  return true;
}

static bool
add_mount (VmctlBuffer *config, const char *source, const char *destination, const char *access)
{
  char item[8192];

  return snprintf (item, sizeof item,
                   "{\"destination\":\"%s\",\"type\":\"bind\",\"source\":\"%s\","
                   "\"options\":[\"bind\",\"nosuid\",\"nodev\",\"%s\"]}",
                   destination, source, access)
             < (int) sizeof item
         && add_to_list (config, PARTS ("mounts"), item);
}

bool
oci_edit_config (VmctlBuffer *config, const char *path)
{
  VmctlBytes text = vmctl_buffer_bytes (config);
  char hook[8192];

  if (!is_plain ((VmctlBytes){ path, strlen (path) })
      || snprintf (hook, sizeof hook,
                   "{\"path\":\"" TRUST_PROGRAM "\",\"args\":[\"vmctl-guest\",\"forget\",\"%s\"]}",
                   path)
             >= (int) sizeof hook)
    return false;
  /* A bundle can be run more than once. */
  if (text.size > 0 && memmem (text.data, text.size, hook, strlen (hook)) != NULL)
    return true;
  return add_variables (config, PARTS ("process", "env"), path)
         && add_mount (config, path, CONTAINER_FOLDER, "rw")
         && add_mount (config, TRUST_PROGRAM, CONTAINER_PROGRAM, "ro")
         && add_to_list (config, PARTS ("hooks", "poststop"), hook);
}
