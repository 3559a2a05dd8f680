/* Has the programs in the guest, and in its containers, trust the certificates that the host sends.
 * A trust folder, as in ipc/trust.h, holds them: one for the guest, and one for each container. */
#pragma once

#include "ipc/trust.h"
#include "ipc/wire.h"

#include <limits.h>
#include <sys/types.h>

#define TRUST_PROGRAM "/run/vmctl/vmctl-guest"
/* update-ca-certificates runs this link to vmctl-guest after it has rebuilt the bundle. */
#define TRUST_HOOK_NAME "vmctl-trust"
#define TRUST_HOOK_FOLDER "/etc/ca-certificates/update.d"
#define TRUST_HOOK TRUST_HOOK_FOLDER "/" TRUST_HOOK_NAME
/* The lib/security folders of the JDKs in the usual places, as a pattern for glob(). */
#define TRUST_JDKS "{/usr/lib/jvm,/usr/java,/usr/local,/opt,/opt/java}/*/{,jre/}lib/security"

/* A container's /dev is in memory, so a mount there leaves nothing in its image. */
#define CONTAINER_FOLDER "/dev/vmctl-trust"
#define CONTAINER_PROGRAM "/dev/vmctl-guest"
#define CONTAINER_BUNDLE "bundle.crt" /* In its trust folder: leads to the image's own bundle. */

#define CONTAINER_VARIABLES                                                                        \
  VMCTL_TRUST_VARIABLES (CONTAINER_FOLDER "/" CONTAINER_BUNDLE, CONTAINER_FOLDER)

/* system.c: the guest itself. */

/* At each boot, and so before the snapshot: makes the trust folder, and the links to it. */
void trust_install (void);
/* The host has added to the guest's VMCTL_TRUST_EXTRA. */
void trust_take_extra (void);
/* Adds the variables to this process's environment. */
void trust_set_variables (bool is_in_container);
/* Runs the job that @argv names, and exits. Returns if @argv names none. */
void trust_run_job (char **argv);

/* stores.c: the bundles and Java's store of the system at "/". @folder is an open trust folder. */

/* Appends the content of the regular file @path, which is relative to @folder. */
bool stores_read (int folder, const char *path, VmctlBuffer *content);
/* Replaces @path atomically. */
bool stores_replace (int folder, const char *path, VmctlBytes content);
/* The system's main bundle, or NULL. */
const char *stores_find_bundle (void);
/* Puts @extra, which may be empty, in each bundle in place of what was added before. */
bool stores_set_extra (VmctlBytes extra);
/* Brings the bundles and Java's store up to date with the folder's VMCTL_TRUST_EXTRA. */
bool stores_update (int folder);

/* A variable of the user's own may name other certificates, in the file @own. Writes a copy of
 * those to the folder, with the host's added. False if the variable is to stay as it is. */
bool stores_copy_own (int folder, const char *own);

/* java-store.c */

/* @list is a run of certificates in DER. These add those that it lacks. */
void certificates_add_pem (VmctlBuffer *list, VmctlBytes text);
/* Finds the certificates in a JKS key store, or in a PKCS #12 one that has no password. */
void certificates_add_store (VmctlBuffer *list, VmctlBytes store);
/* Writes @list to the empty @store as a JKS key store, with Java's usual password. */
void java_store_print (VmctlBytes list, VmctlBuffer *store);
/* Adds @list to the store that java_store_print() made, in the file @fd. */
bool java_store_extend (int fd, VmctlBytes list);

/* container.c: a container's files. @path is that of its trust folder. */

/* Makes the trust folder of the container @id, whose files are at @root. @own is from
 * oci_list_own(). */
bool container_register (const char *path, const char *id, const char *root, VmctlBytes own);
void container_unregister (const char *id);
/* Where the trust folder of the container @id is found. */
void container_find (const char *id, char *path, size_t size);
bool container_trust (const char *path);
/* Takes out of the container's files what container_trust() put in. */
bool container_forget (const char *path);
void container_trust_all (void);

/* oci-config.c: the JSON that an engine gives its runtime. False means that it is malformed. */

/* What to set the "NAME=VALUE" @variable to. If the user has an @own value, that follows the result
 * after a space. NULL means that @own stays as it is. */
const char *trust_value_before (const char *variable, const char *own);
/* The name in a trust folder of the copy of @own; see stores_copy_own(). */
void trust_name_copy (const char *own, char name[static NAME_MAX]);
bool oci_get_root (VmctlBytes config, VmctlBuffer *root);
/* Lists the container's own values of the variables, each with a NUL at its end. */
void oci_list_own (VmctlBytes config, VmctlBuffer *values);
/* Adds the variables to the description of a process, whose container's trust folder is @path. */
bool oci_edit_process (VmctlBuffer *process, const char *path);
/* Adds the variables, the mounts of the trust folder @path, and the hook that cleans up. */
bool oci_edit_config (VmctlBuffer *config, const char *path);

/* runtime.c: stands in for runc or crun. */
_Noreturn void runtime_main (const char *name, char **argv);
