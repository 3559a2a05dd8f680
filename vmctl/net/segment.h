/* The private segment: two nodes, the guest and its gateway. Every session has its own, with the
 * same addresses, from 198.18.0.0/15, which is set aside for tests and never routed. */
#pragma once

#define VMCTL_GUEST_ADDRESS "198.19.255.2"
#define VMCTL_GATEWAY_ADDRESS "198.19.255.1"
#define VMCTL_SEGMENT_MASK "255.255.255.252"
#define VMCTL_GUEST_MAC "52:54:00:76:6d:02"

/* Behind the gateway, since libslirp forwards no connection to its own address. */
#define VMCTL_RESOLVER_ADDRESS "198.19.255.53"

/* The addresses that stand for names begin at 198.18.0.1. */
#define VMCTL_NAME_POOL_START 0xc6120001u
#define VMCTL_NAME_POOL_SIZE 65534u

/* Large, since each frame costs far more than each byte. */
#define VMCTL_SEGMENT_MTU 65000
