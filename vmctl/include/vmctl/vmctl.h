/* libvmctl: runs a command in a clean virtual machine that sees one folder.
 *
 * Every call blocks, and most can be cancelled from another thread. Errors are in the G_IO_ERROR
 * domain; a message's first line says what failed and why, and any others what to do. Results are
 * the JSON that `vmctl --json` prints. The caller owns what is returned unless it is const. */
#pragma once

#include "vmctl/changes.h"
#include "vmctl/client.h"
#include "vmctl/evidence.h"
#include "vmctl/options.h"
#include "vmctl/process.h"
#include "vmctl/terminal.h"
#include <vmctl/display.h>
#include <vmctl/eval.h>
#include <vmctl/workflow.h>
