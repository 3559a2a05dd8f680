/* What to tell someone who has written a rule wrongly. */
#pragma once

/* In a path: a brace, or two stars with more in their name. */
#define VMCTL_MISLEADING_PATTERN "[{}]|[^/]\\*\\*|\\*\\*[^/]"

/* A sentence or two about @text, which is no rule. It has the right spelling, if that can be
 * guessed. */
char *vmctl_rule_advise (const char *text);
