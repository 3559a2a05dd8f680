/* BRIDGE */
#include "vmctl/types.h"
/* END BRIDGE */
