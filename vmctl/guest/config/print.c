/* Writes a settings file's tree as JSON or TOML. */
#include "guest/config/config.h"

#include <stdio.h>
#include <string.h>

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static void
put (VmctlBuffer *out, const char *text)
{
  vmctl_buffer_append (out, text, strlen (text));
}

/* Both formats have these escapes. */
static void
put_string (VmctlBuffer *out, const char *text)
{
  put (out, "\"");
  for (; *text != '\0'; text++)
    {
      bool is_zero = strncmp (text, VMCTL_CONFIG_ZERO, 2) == 0;
      char spelling[8] = { *text };

      if (*text == '"' || *text == '\\' || *text == '\n')
        snprintf (spelling, sizeof spelling, "\\%c", *text == '\n' ? 'n' : *text);
      else if ((unsigned char) *text < ' ' || *text == 0x7f || is_zero)
        snprintf (spelling, sizeof spelling, "\\u%04x", is_zero ? 0 : (unsigned char) *text);
      text += is_zero;
      put (out, spelling);
    }
  put (out, "\"");
}

static void
put_key (VmctlBuffer *out, const char *key, bool is_toml)
{
  if (is_toml && *key != '\0' && key[strspn (key, BARE_KEY)] == '\0')
    put (out, key);
  else
    put_string (out, key);
}

/* JSON has a line for each value, and TOML one for the whole. */
static void
put_break (VmctlBuffer *out, bool is_toml, unsigned depth)
{
  put (out, is_toml ? " " : "\n");
  while (!is_toml && depth-- > 0)
    put (out, "  ");
}

static void
put_value (VmctlBuffer *out, VmctlConfig *value, bool is_toml, unsigned depth)
{
  if (depth > 0 && value->key != NULL)
    {
      put_key (out, value->key, is_toml);
      put (out, is_toml ? " = " : ": ");
    }
  value->start = out->end;
  if (value->kind == VMCTL_CONFIG_STRING)
    put_string (out, value->text);
  else if (value->kind == VMCTL_CONFIG_BARE)
    put (out, value->text);
  else
    {
      put (out, value->kind == VMCTL_CONFIG_LIST ? "[" : "{");
      VMCTL_CONFIG_FOREACH (child, value)
        {
          put_break (out, is_toml, depth + 1);
          put_value (out, child, is_toml, depth + 1);
          if (child->next != NULL)
            put (out, ",");
          else
            put_break (out, is_toml, depth);
        }
      put (out, value->kind == VMCTL_CONFIG_LIST ? "]" : "}");
    }
  value->end = out->end;
}

/* @name holds the dotted name of @table, which is empty at the top. */
static void
put_section (VmctlBuffer *out, VmctlConfig *table, VmctlBuffer *name)
{
  size_t length = name->end;

  VMCTL_CONFIG_FOREACH (member, table)
    if (member->kind != VMCTL_CONFIG_TABLE)
      {
        put_value (out, member, true, 1);
        put (out, "\n");
      }
  VMCTL_CONFIG_FOREACH (member, table)
    if (member->kind == VMCTL_CONFIG_TABLE)
      {
        put (name, length > 0 ? "." : "\n[");
        put_key (name, member->key, true);
        vmctl_buffer_append (out, name->memory, name->end);
        put (out, "]\n");
        put_section (out, member, name);
        name->end = length;
      }
}

char *
vmctl_config_print (VmctlConfig *table, bool is_toml)
{
  VmctlBuffer out = { 0 };
  vmctl_autobuffer VmctlBuffer name = { 0 };

  if (is_toml)
    put_section (&out, table, &name);
  else
    {
      put_value (&out, table, false, 0);
      put (&out, "\n");
    }
  vmctl_buffer_append (&out, "", 1);
  return out.memory;
}
