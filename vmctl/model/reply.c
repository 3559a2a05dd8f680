/* The tables of model/reply.h. */
#include "model/reply.h"

#include "model/table.h"

static const char *const reader_kinds[] = { "change", "package", "done", "failed", "unfit", NULL };

VMCTL_DEFINE_TYPE (VmctlTraffic, vmctl_traffic, FIELD (VmctlTraffic, host, BYTES, REQUIRED),
                   FIELD (VmctlTraffic, port, INT, REQUIRED),
                   FIELD (VmctlTraffic, verdict, ENUM, REQUIRED, .names = vmctl_decisions),
                   FIELD (VmctlTraffic, reason, BYTES, OPTIONAL),
                   FIELD (VmctlTraffic, count, INT, REQUIRED),
                   FIELD (VmctlTraffic, bytes_sent, INT, REQUIRED),
                   FIELD (VmctlTraffic, bytes_received, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlOwnWrite, vmctl_own_write, FIELD (VmctlOwnWrite, path, BYTES, REQUIRED),
                   FIELD (VmctlOwnWrite, digest, TEXT, OPTIONAL),
                   FIELD (VmctlOwnWrite, size, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlOwnWrite, append, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlActivity, vmctl_activity,
                   FIELD (VmctlActivity, flags, LIST, REQUIRED, .type = &vmctl_flag_type),
                   FIELD (VmctlActivity, writes, LIST, REQUIRED, .type = &vmctl_own_write_type),
                   FIELD (VmctlActivity, hosts, LIST, REQUIRED, .type = &vmctl_traffic_type),
                   FIELD (VmctlActivity, timeline, LIST, REQUIRED, .type = &vmctl_event_type),
                   FIELD (VmctlActivity, omitted, INT, REQUIRED),
                   FIELD (VmctlActivity, programs, INT, REQUIRED),
                   FIELD (VmctlActivity, carried_in, STRV, IF_SET),
                   FIELD (VmctlActivity, carried_out, STRV, IF_SET))

VMCTL_DEFINE_TYPE (VmctlReaderSetup, vmctl_reader_setup,
                   FIELD (VmctlReaderSetup, writes, LIST, REQUIRED, .type = &vmctl_own_write_type),
                   FIELD (VmctlReaderSetup, mask, STRUCT, OPTIONAL, .type = &vmctl_mask_spec_type))

VMCTL_DEFINE_TYPE (VmctlReaderReport, vmctl_reader_report,
                   FIELD (VmctlReaderReport, kind, TAG, REQUIRED, .names = reader_kinds),
                   FIELD (VmctlReaderReport, change, STRUCT, REQUIRED, .type = &vmctl_change_type,
                          .when = ON (VMCTL_READER_CHANGE)),
                   FIELD (VmctlReaderReport, package, STRUCT, REQUIRED, .type = &vmctl_package_type,
                          .when = ON (VMCTL_READER_PACKAGE)),
                   FIELD (VmctlReaderReport, unowned_blocks, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlReaderReport, problem, BYTES, REQUIRED,
                          .when = ON (VMCTL_READER_FAILED) | ON (VMCTL_READER_UNFIT)))

VMCTL_DEFINE_TYPE (VmctlExtent, vmctl_extent, FIELD (VmctlExtent, start, INT, REQUIRED),
                   FIELD (VmctlExtent, length, INT, REQUIRED),
                   FIELD (VmctlExtent, present, BOOL, REQUIRED))
