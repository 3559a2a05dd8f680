/* What vmctl-disk and its caller agree on.
 *
 * usage: vmctl-disk ext4|guestfs CLEAN-DISK compare|patch|PATH
 *
 * Its standard output is a run of the control channel's frames, whose payloads are fields. With a
 * PATH it copies that to /stage/item instead. */
#pragma once

/* Inside its jail. The layers lie beside the session as they do in the store. */
#define READER_DISK "/data/sessions/it/disk.qcow2"
#define READER_LAYERS "/data/layers"
#define READER_PROBE "/vmctl-disk-probe"
#define READER_STAGE "/stage"
/* {"files": [{"path", "append", "size", "digest"}...]}: what vmctl itself wrote in the guest. One
 * with only a path is a folder. "rules" are those of share/output.yaml, which find credentials. */
#define READER_SETUP "/setup.json"

#define READER_MAX_FRAME (16u << 20)

/* A frame's id. */
typedef enum
{
  /* "path", "change", "type", "mode", "owner"; perhaps "size", "target", "problem", "patch",
   * "old_type", "old_mode", "old_owner", "old_target"; and any number of "what", "attribute" and
   * "trait". */
  READER_CHANGE = 1,
  READER_PACKAGE, /* "manager", "name", and "version" or "old_version" or both. */
  READER_DONE,    /* Perhaps "unowned_blocks". */
  READER_FAILED,  /* "problem" */
  READER_UNFIT,   /* "problem", which the other engine may get past. */
} ReaderRecord;
