/* A result that goes into the file that -o names. Each function gives an exit status. */
#pragma once

#include "cli/cli.h"

/* Before the work: refuses what is there and is no file, since the write would replace it. */
int file_check (Cli *cli, const char *path);
/* Atomically and privately, or to standard output for "-". Then as file_announce(). */
int file_write (Cli *cli, const char *path, GBytes *content);
/* Prints the path as the command's result. */
int file_announce (Cli *cli, const char *path);
