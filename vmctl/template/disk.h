/* A template's disk, built or imported: one ext4 file system, with no partitions. */
#pragma once

/* With lazy initialisation the first boot would write every inode table into its own layer. Older
 * guests can't check a file system that has an orphan file. */
#define VMCTL_MKE2FS_OPTIONS                                                                       \
  "-q", "-t", "ext4", "-L", "vmctl-root", "-m", "0", "-J", "size=64", "-O", "^orphan_file", "-E",  \
      "lazy_itable_init=0,lazy_journal_init=0"

/* The files of a template beside its disk. */
#define VMCTL_TEMPLATE_FILES "kernel", "initrd", "packages.txt", "mirrors.txt"
