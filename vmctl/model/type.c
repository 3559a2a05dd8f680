/* Makes, copies and frees a value by its type's table. */
#include "model/table.h"

const char *
vmctl_field_key (const VmctlField *field)
{
  return field->key != NULL ? field->key : field->member;
}

gboolean
vmctl_field_is_list (const VmctlField *field)
{
  return field->kind == VMCTL_FIELD_STRV || field->kind == VMCTL_FIELD_LIST
         || field->kind == VMCTL_FIELD_MAP;
}

/* The bit of the TAG of @value, as ON() gives it. */
static guint64
get_tag (const VmctlType *type, gconstpointer value)
{
  const VmctlField *tag = type->get_fields ();

  while (tag->kind != VMCTL_FIELD_TAG)
    tag++;
  return ON (MEMBER (guint, value, tag));
}

gboolean
vmctl_field_applies (const VmctlType *type, const VmctlField *field, gconstpointer value)
{
  return field->when == 0 || ((field->when | field->optional_when) & get_tag (type, value)) != 0;
}

VmctlPresence
vmctl_field_presence (const VmctlType *type, const VmctlField *field, gconstpointer value)
{
  return field->optional_when != 0 && (field->optional_when & get_tag (type, value)) != 0
             ? VMCTL_OPTIONAL
             : field->presence;
}

GPtrArray *
vmctl_list_new (const VmctlType *type)
{
  return g_ptr_array_new_with_free_func (type->free);
}

static GPtrArray *
copy_list (const VmctlType *type, const GPtrArray *list)
{
  GPtrArray *copy = vmctl_list_new (type);

  for (guint i = 0; list != NULL && i < list->len; i++)
    g_ptr_array_add (copy, vmctl_value_copy (type, list->pdata[i]));
  return copy;
}

/* Makes a shallow copy own what it points to, and gives it the lists that it must have. */
static void
take_ownership (const VmctlType *type, gpointer value)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      gpointer *member = G_STRUCT_MEMBER_P (value, field->offset);

      if (!vmctl_field_applies (type, field, value)
          || (vmctl_field_is_list (field) && field->presence >= VMCTL_NULLABLE && *member == NULL))
        continue;
      if (field->kind == VMCTL_FIELD_TEXT || field->kind == VMCTL_FIELD_BYTES)
        *member = g_strdup (*member);
      else if (field->kind == VMCTL_FIELD_STRV)
        *member = *member != NULL ? g_strdupv (*member) : g_new0 (char *, 1);
      else if (vmctl_field_is_list (field))
        *member = copy_list (field->type, *member);
      else if (field->kind == VMCTL_FIELD_INLINE)
        take_ownership (field->type, member);
      else if (field->kind == VMCTL_FIELD_STRUCT)
        *member = vmctl_value_copy (field->type, *member);
      else if (field->kind == VMCTL_FIELD_JSON && *member != NULL)
        *member = json_node_copy (*member);
    }
}

gpointer
vmctl_value_new (const VmctlType *type)
{
  gpointer value = g_malloc0 (type->size);

  take_ownership (type, value);
  return value;
}

gpointer
vmctl_value_copy (const VmctlType *type, gconstpointer value)
{
  gpointer copy = g_memdup2 (value, type->size);

  if (copy != NULL)
    take_ownership (type, copy);
  return copy;
}

static void
clear (const VmctlType *type, gpointer value)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      gpointer *member = G_STRUCT_MEMBER_P (value, field->offset);

      if (!vmctl_field_applies (type, field, value))
        continue;
      if (field->kind == VMCTL_FIELD_TEXT || field->kind == VMCTL_FIELD_BYTES)
        g_free (*member);
      else if (field->kind == VMCTL_FIELD_STRV)
        g_strfreev (*member);
      else if (vmctl_field_is_list (field) && *member != NULL)
        g_ptr_array_unref (*member);
      else if (field->kind == VMCTL_FIELD_INLINE)
        clear (field->type, member);
      else if (field->kind == VMCTL_FIELD_STRUCT)
        vmctl_value_free (field->type, *member);
      else if (field->kind == VMCTL_FIELD_JSON && *member != NULL)
        json_node_unref (*member);
    }
}

void
vmctl_value_free (const VmctlType *type, gpointer value)
{
  if (value != NULL)
    clear (type, value);
  g_free (value);
}

int
vmctl_enum_parse (const char *const *names, const char *name)
{
  for (int i = 0; name != NULL && *name != '\0' && names[i] != NULL; i++)
    if (g_str_equal (names[i], name))
      return i;
  return -1;
}
