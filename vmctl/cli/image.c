/* Prints a template or an agent, with what is inside it. */
#include "cli/image.h"

#include "cli/output.h"

#include <stdio.h>

static void
print_digest (JsonObject *digests, const char *file, JsonNode *digest, gpointer data)
{
  printf ("  sha256 %s  %s\n", json_node_get_string (digest), file);
}

static void
print_layer (JsonArray *layers, guint index, JsonNode *node, gpointer data)
{
  JsonObject *layer = json_node_get_object (node);
  g_autofree char *name = output_format (layer, "name");
  g_auto (GStrv) lines = g_strsplit (
      json_object_get_string_member_with_default (
          layer, json_object_has_member (layer, "recipe") ? "recipe" : "cloud_config", ""),
      "\n", -1);

  printf ("\nlayer of %s %s%s\n", json_object_get_string_member (layer, "kind"), name,
          json_object_has_member (layer, "edited") ? ", edited by hand" : "");
  json_object_foreach_member (json_object_get_object_member (layer, "digests"), print_digest, NULL);
  for (GStrv line = lines; *line != NULL; line++)
    {
      g_autofree char *shown = output_printable (*line);

      if (*shown != '\0')
        printf ("  | %s\n", shown);
    }
}

void
image_print (JsonNode *image)
{
  JsonObject *object = json_node_get_object (image);
  g_autoptr (JsonNode) layers = json_object_dup_member (object, "layers");
  g_autoptr (JsonNode) installed = json_object_dup_member (object, "installed");

  json_object_remove_member (object, "layers");
  json_object_remove_member (object, "installed");
  output_fields (image);
  json_array_foreach_element (json_node_get_array (layers), print_layer, NULL);
  if (JSON_NODE_HOLDS_ARRAY (installed))
    {
      puts ("\ninstalled packages");
      output_table (installed, (const char *const[]){ "name", "version", NULL });
    }
}
