/* Decisions that follow from the host: sizes, the VM's description, and apt's settings. */
#include "unit.h"

#include "agent/defaults.h"
#include "base/units.h"
#include "template/mirror.h"
#include "vm/domain.h"

static void
a_small_host_gives_less_memory (void **state)
{
  assert_int_equal (vmctl_default_memory (64 * VMCTL_GIB), 4 * VMCTL_GIB);
  assert_int_equal (vmctl_default_memory (4000 * VMCTL_MIB), 1920 * VMCTL_MIB);
}

static void
any_size_is_reached_in_safe_steps (void **state)
{
  for (gint64 target = 256 * VMCTL_MIB; target <= 256 * VMCTL_GIB; target += VMCTL_MEMORY_BLOCK)
    {
      gint64 current = 256 * VMCTL_MIB;
      int slots = 0;

      for (; current < target; slots++)
        {
          gint64 module = vmctl_domain_next_module (current, target);

          assert_true (module > 0 && module <= 8 * current && module % VMCTL_MEMORY_BLOCK == 0);
          current += module;
        }
      assert_int_equal (current, target);
      assert_true (slots <= VMCTL_MEMORY_SLOTS);
    }
}

static void
a_guest_under_kvm_gets_no_nesting (void **state)
{
  g_autofree char *xml =
      vmctl_domain_xml (&(VmctlDomain){ .kvm = TRUE, .backing_files = 2, .kernel_arguments = "" });

  assert_non_null (strstr (xml, "policy='disable' name='vmx'"));
  assert_non_null (strstr (xml, "policy='disable' name='svm'"));
}

static void
only_the_way_to_the_mirror_is_taken_from_apt (void **state)
{
  assert_taken_string (
      vmctl_mirror_filter_apt_conf (
          "Dir::Cache \"/x\";\nAcquire::http \"\";\nAcquire::http::Proxy \"http://proxy.test:1\";\n"
          "DPkg::Pre-Invoke:: \"x\";\nAcquire::https::CaInfo \"/ca\";\n"),
      "Acquire::http::Proxy \"http://proxy.test:1\";\nAcquire::https::CaInfo \"/ca\";\n");
  assert_true (vmctl_mirror_is_debian ("Hash: SHA256\n\nOrigin: Debian\nLabel: Debian\n"));
  assert_false (vmctl_mirror_is_debian ("Origin: Debian Backports\n"));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (a_small_host_gives_less_memory),
    cmocka_unit_test (any_size_is_reached_in_safe_steps),
    cmocka_unit_test (a_guest_under_kvm_gets_no_nesting),
    cmocka_unit_test (only_the_way_to_the_mirror_is_taken_from_apt),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
