/* Takes up the memory and CPUs that the host has plugged in. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <glob.h>
#include <stdio.h>

/* On x86-64, for a guest that booted small. */
#define MEMORY_BLOCK_SIZE (128 << 20)

typedef struct
{
  int64_t wanted;
  int64_t found;
} Count;

/* The kernel puts the blocks online by itself, in order. */
static bool
has_memory (void *data)
{
  Count *blocks = data;
  glob_t states = { 0 };

  glob ("/sys/devices/system/memory/memory*", GLOB_NOSORT, NULL, &states);
  blocks->found = 0;
  for (size_t i = 0; (int64_t) states.gl_pathc >= blocks->wanted && i < states.gl_pathc; i++)
    {
      char path[96];

      snprintf (path, sizeof path, "%s/state", states.gl_pathv[i]);
      blocks->found += file_starts_with (path, "online");
    }
  globfree (&states);
  return blocks->found >= blocks->wanted;
}

static bool
has_cpus (void *data)
{
  Count *cpus = data;

  for (; cpus->found < cpus->wanted; cpus->found++)
    {
      char path[64];

      snprintf (path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", (int) cpus->found);
      if (!write_text (path, "1"))
        return false;
    }
  return true;
}

bool
hardware_grow (Call *call)
{
  Count blocks = { .wanted = vmctl_fields_number (call->fields, "memory") / MEMORY_BLOCK_SIZE };
  Count cpus = { .wanted = vmctl_fields_number (call->fields, "cpus"), .found = 1 };

  if (!wait_for_devices (has_memory, &blocks))
    return call_fail (call, "the added memory did not appear");
  if (!wait_for_devices (has_cpus, &cpus))
    return call_fail (call, "the added CPUs did not start");
  limits_rescale ();
  return true;
}
