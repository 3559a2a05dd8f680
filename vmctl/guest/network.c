/* Gives the network card its fixed address, and makes the gateway its router and resolver. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define INTERFACE "eth0"

static struct sockaddr
to_address (const char *text)
{
  struct sockaddr_in address = { .sin_family = AF_INET };
  struct sockaddr generic;

  inet_pton (AF_INET, text != NULL ? text : "", &address.sin_addr);
  memcpy (&generic, &address, sizeof generic);
  return generic;
}

static bool
has_card (void *data)
{
  return if_nametoindex (INTERFACE) != 0;
}

static bool
configure (int fd, VmctlBytes fields)
{
  struct ifreq address = { .ifr_name = INTERFACE,
                           .ifr_addr = to_address (vmctl_fields_get (fields, "address")) };
  struct ifreq mask = { .ifr_name = INTERFACE,
                        .ifr_netmask = to_address (vmctl_fields_get (fields, "mask")) };
  struct ifreq up = { .ifr_name = INTERFACE, .ifr_flags = IFF_UP | IFF_BROADCAST | IFF_MULTICAST };
  struct rtentry route = {
    .rt_dst = to_address ("0.0.0.0"),
    .rt_genmask = to_address ("0.0.0.0"),
    .rt_gateway = to_address (vmctl_fields_get (fields, "gateway")),
    .rt_flags = RTF_UP | RTF_GATEWAY,
  };

  return ioctl (fd, SIOCSIFADDR, &address) == 0 && ioctl (fd, SIOCSIFNETMASK, &mask) == 0
         && ioctl (fd, SIOCSIFFLAGS, &up) == 0
         && (ioctl (fd, SIOCADDRT, &route) == 0 || errno == EEXIST);
}

bool
network_set_up (Call *call)
{
  int fd = socket (AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  bool done = wait_for_devices (has_card, NULL);

  /* The segment has no IPv6, and the card would keep asking for a router. */
  write_text ("/proc/sys/net/ipv6/conf/" INTERFACE "/disable_ipv6", "1");
  done = (done && configure (fd, call->fields)
          && write_text ("/etc/resolv.conf", "nameserver %s\n",
                         vmctl_fields_get (call->fields, "gateway")))
         || call_fail (call, "can't set up the network");
  close (fd);
  return done;
}
