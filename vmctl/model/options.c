/* The tables of options that front ends use. */
#include "model/options.h"

#include "model/spec.h"

#define ROW(Type, name, member, kind, check, ...)                                                  \
  VMCTL_OPTION (Type, name, member, kind, NULL, __VA_ARGS__),

const VmctlOption vmctl_session_options[] = {
#define OPTION(...) ROW (VmctlSpec, __VA_ARGS__)
#define RECORDED(presence, marks, name, member, ...) OPTION (name, recorded.member, __VA_ARGS__)
#include "model/options.def"
  { NULL },
};

const VmctlOption vmctl_eval_options[] = {
#define EVAL(...) ROW (VmctlEvalSpec, __VA_ARGS__)
#define CAPTURE EVAL
#include "model/options.def"
  { NULL },
};

const VmctlOption *
vmctl_option_find (const VmctlOption *options, const char *name)
{
  while (options->name != NULL && !g_str_equal (options->name, name))
    options++;
  return options->name != NULL ? options : NULL;
}

gboolean
vmctl_option_is_allowed (const VmctlOption *option, VmctlOptionPlace place)
{
  return option->only_in == 0 || (option->only_in & place) != 0;
}
