/* A diff's findings as SARIF 2.1.0, for code scanners' dashboards. */
#pragma once

#include "model/change.h"

JsonNode *sarif_from_diff (const VmctlDiff *diff);
