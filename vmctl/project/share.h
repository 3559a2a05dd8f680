/* BRIDGE */
#include "project/serve.h"
/* END BRIDGE */
