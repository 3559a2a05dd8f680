/* What makes an agent with a `:build` copy be built again. */
#include "unit.h"

#include "agent/copies.h"
#include "base/files.h"
#include "base/program.h"

static void
change (const char *top, const char *script)
{
  int status = -1;

  assert_true (g_spawn_sync (top, (GStrv) VMCTL_ARGV ("/bin/sh", "-ec", script), NULL,
                             G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, NULL));
  assert_int_equal (status, 0);
}

static void
the_stamp_follows_what_is_copied_and_nothing_else (void **state)
{
  const struct
  {
    const char *script;
    gboolean counts;
  } changes[] = {
    { "echo more >>tools/own", TRUE },
    { "echo more >>dotfiles/file", TRUE },
    { "echo more >>dotfiles/folder/deep/file", TRUE },
    { "echo more >dotfiles/folder/deep/new", TRUE },
    { "echo more >>dotfiles/unlinked", FALSE },
    { "echo more >>beside", FALSE },
    { "echo more >>dotfiles/.ssh/id_ed25519", FALSE },
  };
  g_autofree char *top = g_dir_make_tmp ("vmctl-copies-XXXXXX", NULL);
  g_autofree char *home = vmctl_path (top, "dotfiles");
  g_autofree char *state_folder = vmctl_path (top, "state");
  g_autofree char *entry = g_strconcat (top, "/tools:/opt/tools:build", NULL);
  const VmctlSpec spec = { .copy = (char *[]){ entry, NULL } };

  g_setenv ("HOME", home, TRUE);
  change (top, "mkdir -p state tools dotfiles/folder/deep dotfiles/.ssh; cd dotfiles;"
               "touch file unlinked folder/deep/file .ssh/id_ed25519 ../beside ../tools/own;"
               "ln -s ../dotfiles/file ../dotfiles/folder ../dotfiles/.ssh ../tools;"
               "ln -s ../../.. folder/deep/above; ln -s ../../tools folder/circle");

  g_autoptr (VmctlStore) store = vmctl_store_new (state_folder);

  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    {
      g_autofree char *before = vmctl_copies_stamp (store, &spec);

      change (top, changes[i].script);

      g_autofree char *after = vmctl_copies_stamp (store, &spec);

      assert_non_null (after);
      if (g_str_equal (before, after) == changes[i].counts)
        fail_msg ("%s", changes[i].script);
    }
  change (top, "rm -r \"$PWD\"");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (the_stamp_follows_what_is_copied_and_nothing_else),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
