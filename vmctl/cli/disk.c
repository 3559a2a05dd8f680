/* What `vmctl session diff` prints about the disk, beside its changes. */
#include "cli/disk.h"

#include "cli/output.h"

#include <stdio.h>

static guint
count_of (JsonObject *object, const char *key)
{
  return json_object_has_member (object, key)
             ? json_array_get_length (json_object_get_array_member (object, key))
             : 0;
}

static void
print_package (JsonObject *package)
{
  g_autofree char *name = output_format (package, "name");
  g_autofree char *old = output_format (package, "old_version");
  g_autofree char *new = output_format (package, "version");
  const char *change = json_object_get_string_member (package, "change");
  gboolean has_both = g_str_equal (change, "changed");
  g_autofree char *manager = output_format (package, "manager");

  printf ("  %-9s %s %s%s%s (%s)\n", change, name, has_both ? old : "", has_both ? " to " : "",
          g_str_equal (change, "removed") ? old : new, manager);
}

void
disk_print_summary (JsonObject *diff)
{
  if (!json_object_has_member (diff, "disk_summary"))
    return;

  JsonObject *summary = json_object_get_object_member (diff, "disk_summary");

  for (guint i = 0; i < count_of (summary, "notes"); i++)
    printf ("  %s\n",
            json_array_get_string_element (json_object_get_array_member (summary, "notes"), i));
  for (guint i = 0; i < count_of (diff, "packages"); i++)
    {
      if (i == 0)
        puts ("packages, by the guest's own records:");
      print_package (
          json_array_get_object_element (json_object_get_array_member (diff, "packages"), i));
    }
  for (guint i = 0; i < count_of (diff, "flags"); i++)
    {
      JsonObject *flag =
          json_array_get_object_element (json_object_get_array_member (diff, "flags"), i);
      g_autofree char *why = output_format (flag, "why");

      printf ("%s  %-9s %s\n", i == 0 ? "the session itself:\n" : "",
              json_object_get_string_member (flag, "level"), why);
    }
}

void
disk_give_notices (JsonObject *diff)
{
  JsonObject *summary = json_object_get_object_member (diff, "disk_summary");

  for (guint i = 0; i < count_of (summary, "notes"); i++)
    output_notice (
        "%s", json_array_get_string_element (json_object_get_array_member (summary, "notes"), i));
  for (guint i = 0; i < count_of (diff, "flags"); i++)
    {
      JsonObject *flag =
          json_array_get_object_element (json_object_get_array_member (diff, "flags"), i);
      g_autofree char *why = output_format (flag, "why");

      output_notice ("%s risk: %s", json_object_get_string_member (flag, "level"), why);
    }
}

void
disk_print_folded (JsonArray *changes)
{
  g_autoptr (JsonObject) counts = json_object_new ();

  for (guint i = 0; i < json_array_get_length (changes); i++)
    {
      const char *rule = json_object_get_string_member_with_default (
          json_array_get_object_element (changes, i), "routine", NULL);

      if (rule != NULL)
        json_object_set_int_member (counts, rule,
                                    json_object_get_int_member_with_default (counts, rule, 0) + 1);
    }

  g_autoptr (GList) rules = json_object_get_members (counts);

  for (GList *rule = rules; rule != NULL; rule = rule->next)
    printf ("%s%s %" G_GINT64_FORMAT "%s", rule == rules ? "  routine  " : ", ",
            (const char *) rule->data, json_object_get_int_member (counts, rule->data),
            rule->next == NULL ? " (--all lists them)\n" : "");
}

char *
disk_describe_change (JsonObject *change)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < count_of (change, "what"); i++)
    {
      const char *what =
          json_array_get_string_element (json_object_get_array_member (change, "what"), i);
      g_autofree char *old_key = g_strconcat ("old_", what, NULL);
      g_autofree char *old = output_format (change, old_key);
      g_autofree char *new = output_format (change, what);

      g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", what);
      if (json_object_has_member (change, old_key))
        g_string_append_printf (text, " %s to", old);
      if (json_object_has_member (change, what))
        g_string_append_printf (text, " %s", new);
    }
  if (json_object_has_member (change, "problem"))
    {
      g_autofree char *problem = output_format (change, "problem");

      g_string_append_printf (text, "%sunreadable: %s", text->len > 0 ? ", " : "", problem);
    }
  return g_string_free (text, FALSE);
}
