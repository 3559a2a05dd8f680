/* Compares what two rules cover. Where patterns of paths leave that open, rules overlap and neither
 * contains the other. This is only for telling people: no connection is decided by it. */
#pragma once

#include "net/rule.h"

/* @is_deny is about @rule. Without a port, a deny covers every port, and an allow the web's. */
gboolean vmctl_rule_contains (const VmctlRule *rule, gboolean is_deny, const VmctlRule *allow);
gboolean vmctl_rule_overlaps (const VmctlRule *rule, gboolean is_deny, const VmctlRule *allow);

/* Whether @name is any number of labels below @domain. */
gboolean vmctl_name_is_below (const char *name, const char *domain);
/* Whether only a network nearby can answer for @name. */
gboolean vmctl_name_is_local (const char *name);
