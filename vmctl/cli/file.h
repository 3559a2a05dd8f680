/* A result that goes into the file that -o names. Each function gives an exit status. */
#pragma once

#include "cli/cli.h"

/* Called before the work. Refuses a device or a folder, which the write would replace. */
int file_check (Cli *cli, const char *path);
/* Writes a private file in one step and announces it, or for "-" writes to standard output. */
int file_write (Cli *cli, const char *path, GBytes *content);
/* Prints the path as the command's result. */
int file_announce (Cli *cli, const char *path);
