/* The tools that a project can ask for, and what `project init` makes of a project's files. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* A row of share/tools.yaml, which explains the keys. */
VMCTL_STRUCT (VmctlToolchain, vmctl_toolchain,
  (const char *, name, TEXT, OPTIONAL)
  (const char *, origin, BYTES, REQUIRED) /* The row's file and line. */
  (const char *, downloads, TEXT, REQUIRED)
  (const char *, install, TEXT, OPTIONAL)
  (const char *, aliases, TEXT, OPTIONAL)
  (const char *, needs, TEXT, OPTIONAL)
  (const char *, fallback, TEXT, OPTIONAL, .key = "default")
  (const char *, synonyms, TEXT, OPTIONAL)
  (const char *, words, TEXT, OPTIONAL)
  (const char *, newest, TEXT, OPTIONAL)
  (const char *, series, TEXT, OPTIONAL)
  (const char *, debian, TEXT, OPTIONAL)
  (const char *, base, TEXT, OPTIONAL)
  (const char *, mention, TEXT, OPTIONAL))

/* A row of share/project-signs.yaml, likewise. */
VMCTL_STRUCT (VmctlProjectSign, vmctl_project_sign,
  (const char *, name, TEXT, OPTIONAL)
  (const char *, origin, BYTES, REQUIRED)
  (const char *, files, TEXT, REQUIRED)
  (const char *, unless, TEXT, OPTIONAL)
  (const char *, only_top, TEXT, OPTIONAL, .key = "only-top")
  (const char *, section, TEXT, OPTIONAL)
  (const char *, pattern, TEXT, OPTIONAL)
  (const char *, tool, TEXT, OPTIONAL)
  (const char *, version, TEXT, OPTIONAL)
  (const char *, packages, TEXT, OPTIONAL)
  (const char *, allow, TEXT, OPTIONAL)
  (const char *, cache, TEXT, OPTIONAL)
  (const char *, env, TEXT, OPTIONAL)
  (const char *, devcontainer, TEXT, OPTIONAL))

/* One thing that a file of the project shows. */
VMCTL_STRUCT (VmctlProjectClue, vmctl_project_clue,
  (const char *, file, BYTES, REQUIRED) /* From the project's top. */
  (const char *, sign, TEXT, REQUIRED) /* The name of the row. */
  (const char *, tool, TEXT, NULLABLE)
  (const char *, version, TEXT, NULLABLE)) /* As the file asks for it, which may be as a range. */

/* The result of vmctl_client_init_project(). */
VMCTL_STRUCT (VmctlProjectDraft, vmctl_project_draft,
  (char *, project, BYTES, REQUIRED)
  (char *, path, BYTES, REQUIRED)
  (gboolean, written, BOOL, REQUIRED) /* FALSE if something was at the path already. */
  (char *, text, TEXT, REQUIRED)
  (GPtrArray *, found, LIST (vmctl_project_clue), REQUIRED)
  (GStrv, notes, STRV, REQUIRED)) /* A sentence for each thing that the text leaves out. */
