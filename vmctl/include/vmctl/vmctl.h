/* libvmctl: runs a command in a clean virtual machine that sees one folder. docs/library.md has the
 * rules that all calls follow, and the header of each function has its contract. */
#pragma once

#include "vmctl/async.h"
#include "vmctl/changes.h"
#include "vmctl/client.h"
#include "vmctl/display.h"
#include "vmctl/editors.h"
#include "vmctl/eval.h"
#include "vmctl/evidence.h"
#include "vmctl/images.h"
#include "vmctl/monitor.h"
#include "vmctl/network.h"
#include "vmctl/secrets.h"
#include "vmctl/sessions.h"
#include "vmctl/terminal.h"
#include "vmctl/workflow.h"
