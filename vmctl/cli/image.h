/* Prints a template or an agent, with what is inside it. */
#pragma once

#include <vmctl/vmctl.h>

void image_print (JsonNode *image);
