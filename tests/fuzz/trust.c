/* What vmctl-guest reads of a container: its description, its bundle and Java's stores. */
#include "fuzz.h"

#include "guest/trust/trust.h"

#include <assert.h>
#include <jansson.h>

static bool
is_json (const VmctlBuffer *text)
{
  VmctlBytes bytes = vmctl_buffer_bytes (text);
  json_t *value = json_loadb (bytes.data, bytes.size, 0, NULL);

  json_decref (value);
  return value != NULL;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  VmctlBytes input = { (const char *) data, size };
  vmctl_autobuffer VmctlBuffer config = { 0 };
  vmctl_autobuffer VmctlBuffer root = { 0 };
  vmctl_autobuffer VmctlBuffer list = { 0 };
  vmctl_autobuffer VmctlBuffer store = { 0 };

  if (size == 0)
    return 0;
  vmctl_buffer_append (&config, data, size);

  bool was_json = is_json (&config);

  oci_get_root (input, &root);
  oci_list_own (input, &root);
  oci_edit_config (&config, "/bundle/vmctl-trust");
  oci_edit_process (&config, "/bundle/vmctl-trust");
  assert (!was_json || is_json (&config));

  certificates_add_pem (&list, input);
  certificates_add_store (&list, input);
  java_store_print (vmctl_buffer_bytes (&list), &store);
  return 0;
}
