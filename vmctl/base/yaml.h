/* YAML documents, with limits, and with errors that give the line. */
#pragma once

#include <gio/gio.h>
#include <yaml.h>

typedef yaml_document_t VmctlYaml;

/* A YAML file's text, as UTF-8 with Unix line ends. The file may have either of YAML's encodings:
 * UTF-8, or UTF-16 with a byte order mark. */
char *vmctl_yaml_read (const char *path, GError **error);

/* @text is UTF-8 and holds at most one document, whose top is a mapping or nothing. Errors begin
 * with @origin. */
VmctlYaml *vmctl_yaml_parse (const char *text, const char *origin, GError **error);
void vmctl_yaml_free (VmctlYaml *yaml);

/* The pairs of the top mapping. A NULL @yaml has none. */
yaml_node_pair_t *vmctl_yaml_pairs (VmctlYaml *yaml, gsize *count);
/* NULL unless @node is a scalar. */
const char *vmctl_yaml_text (const yaml_node_t *node);
const char *vmctl_yaml_text_at (VmctlYaml *yaml, int index);
gboolean vmctl_yaml_is_null (const yaml_node_t *node);

/* Empties @yaml. */
char *vmctl_yaml_print (VmctlYaml *yaml);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlYaml, vmctl_yaml_free)
