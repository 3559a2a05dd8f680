/* Which host gets each login in a project's .npmrc or its like. */
#include "unit.h"

#include "base/files.h"
#include "base/program.h"
#include "net/secret.h"
#include "session/registries.h"

/* Expects "HOST=VALUE " for each login. The session has a key of its own for model.test. */
static void
assert_logins (const char *name, const char *text, const char *expected)
{
  g_autoptr (VmctlShare) share = vmctl_share_copy (&(VmctlShare){
      .rules.mixed = (GStrv) VMCTL_ARGV (".npmrc", ".yarnrc", ".yarnrc.yml", "*.toml") });
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();
  GString *logins = g_string_new (NULL);

  share->project = g_dir_make_tmp (NULL, NULL);

  g_autofree char *path = vmctl_path (share->project, name);
  g_autofree char *folder = g_path_get_dirname (path);

  assert_int_equal (g_mkdir_with_parents (folder, 0700), 0);
  assert_true (g_file_set_contents (path, text, -1, NULL));
  vmctl_network_watch (network, "model.test", FALSE);
  vmctl_registries_apply (share, network);
  vmctl_remove_tree (share->project, NULL);
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    {
      assert_int_equal (secret->use, VMCTL_SECRET_FOR_READING);
      g_string_append_printf (logins, "%s=%s ", secret->hosts[0], secret->value);
    }
  assert_int_equal (network->gateway.rules->len, 0);
  assert_taken_string (g_string_free (logins, FALSE), expected);
}

static void
test_npm (void **state)
{
  assert_logins (".npmrc",
                 "registry=https://other.test/\r\n//a.test/x/y/:_authToken=one\r\n"
                 "//B.test:8443/:_auth=\"dTpw\"\r\n//c.test:443/:_password=cHc=",
                 "a.test=one b.test:8443=u:p c.test=pw ");
  assert_logins ("web/.npmrc", "_authToken=one\nregistry=https://a.test\n", "a.test=one ");
  assert_logins (".npmrc", "@a:registry=https://me:pw@a.test/npm\n", "a.test=me:pw ");
  assert_logins (".yarnrc", "\"//a.test/:_authToken\" \"one\"\n", "a.test=one ");
  assert_logins ("bunfig.toml",
                 "[install.scopes]\na = { token = \"one\", url = \"https://a.test/\" }\n",
                 "a.test=one ");
}

static void
test_yarn (void **state)
{
  assert_logins (".yarnrc.yml",
                 "npmRegistryServer: https://top.test\nnpmAuthToken: one\nnpmScopes:\n"
                 "  a:\n    npmAuthIdent: me:pw\n    npmRegistryServer: \"https://a.test\"\n"
                 "  b:\n    npmRegistryServer: 'https://b.test' # ours\n"
                 "npmRegistries:\n  //c.test/npm:\n    npmAuthToken: two\n"
                 "  \"https://d.test\":\n    npmAuthToken: three\n",
                 "top.test=one b.test=one a.test=me:pw c.test=two d.test=three ");
}

static void
test_what_goes_nowhere (void **state)
{
  assert_logins (".npmrc",
                 "# //a.test/:_authToken=old\n//b.test/:_authToken=${HOME}\n"
                 "//model.test/:_authToken=theirs\n//*.test/:_authToken=any\n"
                 "registry=http://c.test/\n_authToken=plain\nproxy=https://me:pw@d.test\n",
                 "");
  assert_logins (".npmrc", "registry=${REGISTRY}\n_authToken=one\n", "");
  assert_logins ("other.toml", "token = \"one\"\n", "");
  assert_logins (".yarnrc.yml", "npmAuthToken: one\n", "");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_npm),
    cmocka_unit_test (test_yarn),
    cmocka_unit_test (test_what_goes_nowhere),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
