/* Prints what is inside a template or an agent. */
#pragma once

#include "model/image.h"

/* Prints @info, which is of @type, and then the layers and the packages. */
void image_print (const VmctlType *type, gconstpointer info, const VmctlContents *contents);
