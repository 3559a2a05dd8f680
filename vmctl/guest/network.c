/* Gives the network card its fixed address, and connects published ports to their servers. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define INTERFACE "eth0"
#define CONNECT_MS 100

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
                         vmctl_fields_get (call->fields, "resolver")))
         || call_fail (call, "can't set up the network");
  close (fd);
  return done;
}

/* Connects within the guest, where a refusal comes at once. No answer means that the server's queue
 * is full. */
static int
connect_to (const void *address, socklen_t size)
{
  int fd = socket (((const struct sockaddr *) address)->sa_family,
                   SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  struct pollfd outcome = { .fd = fd, .events = POLLOUT };

  setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int));
  if (connect (fd, address, size) == 0
      || (errno == EINPROGRESS && poll (&outcome, 1, CONNECT_MS) >= 0
          && !(outcome.revents & POLLERR)))
    return fd;
  close (fd);
  return -1;
}

/* Tries the loopback, and then @own_address unless that is NULL. */
static int
connect_locally (uint16_t number, const char *own_address)
{
  uint16_t port = htons (number);
  struct sockaddr_in ipv4 = { .sin_family = AF_INET,
                              .sin_port = port,
                              .sin_addr.s_addr = htonl (INADDR_LOOPBACK) };
  struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6,
                               .sin6_port = port,
                               .sin6_addr = IN6ADDR_LOOPBACK_INIT };
  int fd = connect_to (&ipv4, sizeof ipv4);

  if (fd < 0)
    fd = connect_to (&ipv6, sizeof ipv6);
  if (fd < 0 && own_address != NULL && inet_pton (AF_INET, own_address, &ipv4.sin_addr) == 1)
    fd = connect_to (&ipv4, sizeof ipv4);
  return fd;
}

/* The port is that of the service which is known to have it, or else of the commands' container. */
static int
connect_inside (uint16_t port)
{
  char service[16];

  snprintf (service, sizeof service, "port-%u", port);
  if (!inside_visit (service, CLONE_NEWNET) && !inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNET))
    return -1;

  int fd = connect_locally (port, NULL);

  inside_leave (CLONE_NEWNET);
  return fd;
}

bool
network_connect (Call *call)
{
  uint32_t stream = (uint32_t) vmctl_fields_number (call->fields, "stream");
  uint16_t port = (uint16_t) vmctl_fields_number (call->fields, "port");
  int fd = connect_inside (port);

  if (fd < 0)
    fd = connect_locally (port, vmctl_fields_get (call->fields, "address"));

  int copy = fcntl (fd, F_DUPFD_CLOEXEC, 0);

  if (copy < 0)
    {
      close (fd);
      vmctl_mux_send (call->guest->mux, VMCTL_FRAME_CLOSE, stream, (VmctlBytes){ 0 });
      vmctl_mux_send (call->guest->mux, VMCTL_FRAME_END, stream + 1, (VmctlBytes){ 0 });
      return true;
    }
  vmctl_mux_add_sink (call->guest->mux, stream, fd);
  vmctl_mux_add_source (call->guest->mux, stream + 1, copy);
  return true;
}
