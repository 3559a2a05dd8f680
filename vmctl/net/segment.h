/* The private segment: two nodes, the guest and its gateway. Every session has its own, with the
 * same addresses, from the range that is set aside for tests and never routed. */
#pragma once

#define VMCTL_GUEST_ADDRESS "198.19.255.2"
#define VMCTL_GATEWAY_ADDRESS "198.19.255.1"
#define VMCTL_SEGMENT_MASK "255.255.255.252"
#define VMCTL_GUEST_MAC "52:54:00:76:6d:02"

/* Large, since each frame costs far more than each byte. */
#define VMCTL_SEGMENT_MTU 65000
