/* Takes up the memory and CPUs that the host has plugged in. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <stdio.h>
#include <sys/sysinfo.h>

/* On x86-64, for a guest that booted small. */
#define MEMORY_BLOCK_SIZE (128 << 20)

typedef struct
{
  int64_t wanted;
  int64_t found;
} Count;

static int64_t
total_memory (void)
{
  struct sysinfo system = { 0 };

  sysinfo (&system);
  return (int64_t) (system.totalram * system.mem_unit);
}

/* The kernel puts added memory online by itself, a block at a time. */
static bool
has_memory (void *wanted)
{
  return total_memory () > *(int64_t *) wanted - MEMORY_BLOCK_SIZE / 2;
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
hardware_expect (Call *call)
{
  call->guest->saved_memory = total_memory ();
  udev_hush (call->guest);
  return true;
}

bool
hardware_add_cpus (Call *call)
{
  Count cpus = { .wanted = vmctl_fields_number (call->fields, "cpus"), .found = 1 };

  return wait_for_devices (has_cpus, &cpus) || call_fail (call, "the added CPUs did not start");
}

bool
hardware_add_memory (Call *call)
{
  int64_t wanted = call->guest->saved_memory + vmctl_fields_number (call->fields, "added");

  if (!wait_for_devices (has_memory, &wanted))
    return call_fail (call, "the added memory did not appear");
  limits_rescale ();
  udev_resume (call->guest);
  return true;
}
