/* The kernel and systemd size many limits once, from the memory they boot with. This repeats their
 * arithmetic after the guest has grown. A limit that this kernel lacks is passed over. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#define PAGE 4096L
#define KIB 1024L
#define MIB (KIB * KIB)

/* What the kernel reckons each to cost, in bytes. */
#define THREAD_COST (128 * KIB)
#define WATCH_COST 1330L
#define EPOLL_ITEM_COST 184L
#define TCP_HASH_ENTRY_COST (128 * KIB)
#define PEER_COST 192L

/* A service's share of all threads. */
#define TASKS_PERCENT 15

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"
#define LEAST_FOR_HUGE_PAGES (512 * MIB)

static long
clamp (long value, long low, long high)
{
  if (value < low)
    return low;
  return value > high ? high : value;
}

/* 0 for a missing file, or one without a number. */
static long
read_number (const char *path)
{
  char text[32] = "";
  FILE *file = fopen (path, "re");

  if (file == NULL)
    return 0;

  long number = fgets (text, sizeof text, file) != NULL ? strtol (text, NULL, 10) : 0;

  fclose (file);
  return number;
}

/* Never lowers: the definition may have asked for more. */
static void
raise_limit (const char *name, long value)
{
  char path[96];

  snprintf (path, sizeof path, "/proc/sys/%s", name);
  if (read_number (path) < value)
    write_text (path, "%ld", value);
}

/* Running processes and services copied the old limits. Raises those that are still at the
 * default. */
static void
rescale_running (long old_threads, long threads)
{
  struct rlimit half = { (rlim_t) threads / 2, (rlim_t) threads / 2 };
  struct rlimit old_half = { 0 };
  glob_t found = { 0 };

  getrlimit (RLIMIT_NPROC, &old_half);
  glob ("/proc/[1-9]*", GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++)
    {
      pid_t pid = (pid_t) strtol (found.gl_pathv[i] + strlen ("/proc/"), NULL, 10);
      struct rlimit own;

      if (prlimit (pid, RLIMIT_NPROC, NULL, &own) == 0 && own.rlim_max == old_half.rlim_max)
        {
          prlimit (pid, RLIMIT_NPROC, &half, NULL);
          prlimit (pid, RLIMIT_SIGPENDING, &half, NULL);
        }
    }
  globfree (&found);

  glob ("/sys/fs/cgroup/system.slice/*.{service,scope}/pids.max", GLOB_NOSORT | GLOB_BRACE, NULL,
        &found);
  for (size_t i = 0; i < found.gl_pathc; i++)
    if (read_number (found.gl_pathv[i]) == old_threads * TASKS_PERCENT / 100)
      write_text (found.gl_pathv[i], "%ld", threads * TASKS_PERCENT / 100);
  globfree (&found);
}

static void
rescale_processes (long memory)
{
  static const char *const namespaces[] = { "cgroup", "ipc",  "mnt",  "net",
                                            "pid",    "time", "user", "uts" };
  long threads = memory / THREAD_COST;

  rescale_running (read_number ("/proc/sys/kernel/threads-max"), threads);
  raise_limit ("kernel/threads-max", threads);
  for (size_t i = 0; i < sizeof namespaces / sizeof *namespaces; i++)
    {
      char name[48];

      snprintf (name, sizeof name, "user/max_%s_namespaces", namespaces[i]);
      raise_limit (name, threads / 2);
    }
}

static void
rescale_files (long memory)
{
  long watches = clamp (memory / 100 / WATCH_COST, 8192, MIB);

  raise_limit ("fs/file-max", memory / KIB / 10);
  raise_limit ("fs/inotify/max_user_watches", watches);
  raise_limit ("fs/fanotify/max_user_marks", watches);
  raise_limit ("fs/epoll/max_user_watches", memory / 25 / EPOLL_ITEM_COST);
}

static void
rescale_network (long memory)
{
  long tcp = memory / PAGE / 16;
  long udp = memory / PAGE / 8;
  long hash_entries = 512;

  write_text ("/proc/sys/net/ipv4/tcp_mem", "%ld %ld %ld", tcp / 4 * 3, tcp, tcp / 2 * 3);
  write_text ("/proc/sys/net/ipv4/udp_mem", "%ld %ld %ld", udp / 4 * 3, udp, udp / 2 * 3);
  write_text ("/proc/sys/net/ipv4/tcp_rmem", "4096 131072 %ld",
              clamp (memory / 128, 128 * KIB, 6 * MIB));
  write_text ("/proc/sys/net/ipv4/tcp_wmem", "4096 16384 %ld",
              clamp (memory / 128, 64 * KIB, 4 * MIB));

  while (hash_entries < memory / TCP_HASH_ENTRY_COST && hash_entries < 512 * KIB)
    hash_entries *= 2;
  raise_limit ("net/ipv4/inet_peer_threshold", clamp (memory / 100 / PEER_COST, 4096, 65664));
  raise_limit ("net/ipv4/tcp_max_orphans", hash_entries / 2);
  raise_limit ("net/ipv4/tcp_max_tw_buckets", hash_entries / 2);
  raise_limit ("net/ipv4/tcp_max_syn_backlog", hash_entries / 128);
}

/* A kernel that boots small turns them off, along with everything about them. */
static void
allow_huge_pages (long memory)
{
  if (memory < LEAST_FOR_HUGE_PAGES || read_number (HUGE_PAGES "use_zero_page") != 0)
    return;
  write_text (HUGE_PAGES "use_zero_page", "1");
  write_text (HUGE_PAGES "khugepaged/defrag", "1");
  write_text (HUGE_PAGES "defrag", "madvise");
  write_text (HUGE_PAGES "hugepages-2048kB/enabled", "inherit");
  write_text (HUGE_PAGES "enabled", "always");
}

static void
resize_tmpfs (const char *path, unsigned long flags, int percent, long memory)
{
  char options[64];

  snprintf (options, sizeof options, "size=%d%%,nr_inodes=%ld", percent, memory / PAGE / 2);
  mount (NULL, path, NULL, MS_REMOUNT | flags, options);
}

void
limits_rescale (void)
{
  struct sysinfo system;

  if (sysinfo (&system) < 0)
    return;

  long memory = (long) (system.totalram * system.mem_unit);

  rescale_processes (memory);
  rescale_files (memory);
  rescale_network (memory);
  allow_huge_pages (memory);
  resize_tmpfs ("/dev", MS_NOSUID, 50, memory);
  resize_tmpfs ("/dev/shm", MS_NOSUID | MS_NODEV, 50, memory);
  resize_tmpfs ("/run", MS_NOSUID | MS_NODEV | MS_NOEXEC, 10, memory);
}

bool
limits_had_memory (Call *call)
{
  FILE *counters = fopen ("/proc/vmstat", "re");
  char line[128] = "";

  while (counters != NULL && strncmp (line, "oom_kill ", strlen ("oom_kill ")) != 0
         && fgets (line, sizeof line, counters) != NULL)
    ;
  if (counters != NULL)
    fclose (counters);
  errno = ENOMEM;
  return strncmp (line, "oom_kill ", strlen ("oom_kill ")) != 0
         || strcmp (line, "oom_kill 0\n") == 0 || call_fail (call, "a program was ended");
}
