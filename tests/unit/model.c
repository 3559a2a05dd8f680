/* Every field of every type in model/. The build lists the types, and their tables list the fields,
 * so whatever is added is tested. */
#include "unit.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "ipc/message.h"
#include "model/table.h"
#include "store/file.h"

#include <glib/gstdio.h>
#include <sys/socket.h>

#include "model-headers.h"

static const struct
{
  const char *name;
  const VmctlType *type;
} types[] = {
#include "model-types.h"
};

/* Deep enough for every type, and an end for one that holds its own kind. */
#define DEPTH 6

typedef struct
{
  guint count; /* Gives each field a value of its own. */
  guint round; /* Chooses the value of each enum. */
} Filler;

static gpointer make (const VmctlType *type, Filler *filler, guint depth);

static guint
choose (const char *const *names, guint round)
{
  guint first = *names[0] == '\0';

  return first + round % (g_strv_length ((GStrv) names) - first);
}

static void
fill_number (const VmctlField *field, gpointer value, guint number)
{
  if (g_str_equal (vmctl_field_key (field), "format"))
    number = VMCTL_JSON_FORMAT;
  if (field->size == sizeof (guint16))
    MEMBER (guint16, value, field) = (guint16) number;
  else if (field->size == sizeof (guint))
    MEMBER (guint, value, field) = number;
  else
    MEMBER (gint64, value, field) = number == VMCTL_JSON_FORMAT ? number : G_MAXINT64 - number;
}

static void
fill (const VmctlType *type, gpointer value, Filler *filler, guint depth)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      gpointer *member = G_STRUCT_MEMBER_P (value, field->offset);
      guint number = ++filler->count + VMCTL_JSON_FORMAT;

      if (!vmctl_field_applies (type, field, value))
        continue;
      switch (field->kind)
        {
        case VMCTL_FIELD_TEXT:
          *member = g_strdup_printf ("\"é\\x41\n%u", number);
          break;
        case VMCTL_FIELD_BYTES:
          *member = g_strdup_printf ("\xff\\x41\n%u", number);
          break;
        case VMCTL_FIELD_STRV:
          *member = g_strdupv ((GStrv) VMCTL_ARGV ("\xff\\x41", "", field->member));
          break;
        case VMCTL_FIELD_INT:
          fill_number (field, value, number);
          break;
        case VMCTL_FIELD_BOOL:
          MEMBER (gboolean, value, field) = (gboolean) (number + filler->round) % 2;
          break;
        case VMCTL_FIELD_REAL:
          MEMBER (double, value, field) = number + 0.25;
          break;
        case VMCTL_FIELD_MAYBE_INT:
        case VMCTL_FIELD_MAYBE_BOOL:
          MEMBER (VmctlMaybe, value, field) = VMCTL_SOME ((number + filler->round) % 2);
          break;
        case VMCTL_FIELD_ENUM:
        case VMCTL_FIELD_TAG:
          MEMBER (guint, value, field) = choose (field->names, filler->round);
          break;
        case VMCTL_FIELD_STRUCT:
          *member = depth > 0 ? make (field->type, filler, depth - 1) : NULL;
          break;
        case VMCTL_FIELD_INLINE:
          fill (field->type, member, filler, depth);
          break;
        case VMCTL_FIELD_LIST:
        case VMCTL_FIELD_MAP:
          *member = vmctl_list_new (field->type);
          if (depth > 0)
            g_ptr_array_add (*member, make (field->type, filler, depth - 1));
          break;
        default:
          *member = vmctl_json_parse_value ("[{\"a\": 1}]", 10, NULL);
        }
    }
}

static gpointer
make (const VmctlType *type, Filler *filler, guint depth)
{
  gpointer value = g_malloc0 (type->size);

  fill (type, value, filler, depth);
  return value;
}

static void assert_same (const char *name, const VmctlType *type, gconstpointer a, gconstpointer b);

static gboolean
is_same (const char *name, const VmctlField *field, gpointer *a, gpointer *b)
{
  switch (field->kind)
    {
    case VMCTL_FIELD_TEXT:
    case VMCTL_FIELD_BYTES:
      return *a != *b && g_strcmp0 (*a, *b) == 0;
    case VMCTL_FIELD_STRV:
      return *a != *b && *b != NULL && g_strv_equal (*a, *b);
    case VMCTL_FIELD_MAYBE_INT:
    case VMCTL_FIELD_MAYBE_BOOL:
      return ((VmctlMaybe *) b)->is_set && ((VmctlMaybe *) a)->value == ((VmctlMaybe *) b)->value;
    case VMCTL_FIELD_JSON:
      return *b != NULL && json_node_equal (*a, *b);
    case VMCTL_FIELD_INLINE:
      assert_same (name, field->type, a, b);
      return TRUE;
    case VMCTL_FIELD_STRUCT:
      if (*a != NULL)
        assert_same (name, field->type, *a, *b);
      return TRUE;
    case VMCTL_FIELD_LIST:
    case VMCTL_FIELD_MAP:
      if (*b == NULL || ((GPtrArray *) *a)->len != ((GPtrArray *) *b)->len)
        return FALSE;
      for (guint i = 0; i < ((GPtrArray *) *a)->len; i++)
        assert_same (name, field->type, ((GPtrArray *) *a)->pdata[i], ((GPtrArray *) *b)->pdata[i]);
      return TRUE;
    default:
      return memcmp (a, b, field->size) == 0;
    }
}

static void
assert_same (const char *name, const VmctlType *type, gconstpointer a, gconstpointer b)
{
  if (b == NULL)
    fail_msg ("%s was lost", name);
  VMCTL_FOREACH_FIELD (field, type)
    if (b != NULL && vmctl_field_applies (type, field, a)
        && !is_same (name, field, G_STRUCT_MEMBER_P (a, field->offset),
                     G_STRUCT_MEMBER_P (b, field->offset)))
      fail_msg ("in %s, %s has changed", name, field->member);
}

/* Enough for each enum of @type to take each of its values, and each flag both of its own. */
static guint
count_rounds (const VmctlType *type)
{
  guint rounds = 2;

  VMCTL_FOREACH_FIELD (field, type)
    {
      guint needed = field->kind == VMCTL_FIELD_INLINE ? count_rounds (field->type)
                     : field->names != NULL            ? g_strv_length ((GStrv) field->names)
                                                       : 0;

      rounds = MAX (rounds, needed);
    }
  return rounds;
}

static void
for_each_value (void (*check) (const char *name, const VmctlType *type, gconstpointer value))
{
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    for (guint round = 0; round < count_rounds (types[i].type); round++)
      {
        gpointer value = make (types[i].type, &(Filler){ .round = round }, DEPTH);

        check (types[i].name, types[i].type, value);
        vmctl_value_free (types[i].type, value);
      }
}

/* Also frees @result. */
static void
assert_survived (const char *name, const VmctlType *type, gconstpointer value, gpointer result)
{
  assert_same (name, type, value, result);
  vmctl_value_free (type, result);
}

static void
copy (const char *name, const VmctlType *type, gconstpointer value)
{
  assert_survived (name, type, value, vmctl_value_copy (type, value));
}

static void
every_field_survives_copying (void **state)
{
  for_each_value (copy);
}

static void
save_and_load (const char *name, const VmctlType *type, gconstpointer value)
{
  g_autofree char *path = NULL;

  close (g_file_open_tmp (NULL, &path, NULL));
  assert_true (vmctl_value_save (type, value, path, NULL));
  assert_survived (name, type, value, vmctl_value_load (type, path, NULL));
  g_unlink (path);
}

static void
every_field_survives_saving_and_loading (void **state)
{
  for_each_value (save_and_load);
}

static void
send_and_receive (const char *name, const VmctlType *type, gconstpointer value)
{
  vmctl_autofd int ours = -1;
  vmctl_autofd int theirs = -1;

  /* It arrives as an error, which the next test covers. */
  if (type == &vmctl_sent_error_type)
    return;
  assert_true (vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, NULL));
  assert_true (vmctl_send (ours, type, value, NULL, 0, NULL));
  assert_survived (name, type, value,
                   vmctl_receive_value (theirs, type, vmctl_deadline (60), NULL, NULL));
}

static void
every_field_survives_sending (void **state)
{
  for_each_value (send_and_receive);
}

static void
a_private_error_survives_sending_and_leaves_as_a_public_one (void **state)
{
  vmctl_autofd int ours = -1;
  vmctl_autofd int theirs = -1;
  g_autoptr (GError) sent = NULL;
  g_autoptr (GError) error = NULL;

  assert_true (vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, NULL));
  assert_false (vmctl_fail_private (&sent, UNFIT_DISK, "\xff unfit"));
  vmctl_send_error (ours, sent);
  assert_null (vmctl_receive (theirs, NULL, vmctl_deadline (60), NULL, &error));
  assert_true (vmctl_private_error_is (error, UNFIT_DISK));
  vmctl_error_publish (&error);
  assert_true (vmctl_error_is (error, NOT_SUPPORTED));
  assert_error_says (&error, "\xff unfit");
}

/* Takes @wrong. With NULL, the member is left out. */
static void
assert_refused (const char *name, const VmctlType *type, gconstpointer value, const char *key,
                JsonNode *wrong)
{
  g_autoptr (JsonObject) object = vmctl_value_to_json (type, value);
  g_autoptr (GError) error = NULL;

  if (wrong != NULL)
    json_object_set_member (object, key, wrong);
  else
    json_object_remove_member (object, key);
  if (vmctl_value_from_json (type, object, &error) != NULL)
    fail_msg ("%s was read with a bad '%s'", name, key);
  assert_true (vmctl_error_is (error, INVALID_DATA));
  assert_error_says (&error, key);
}

static void
spoil_each_field (const char *name, const VmctlType *type, gconstpointer value)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      const char *key = vmctl_field_key (field);
      gboolean takes_any_text = field->kind == VMCTL_FIELD_TEXT || field->kind == VMCTL_FIELD_BYTES;

      if (!vmctl_field_applies (type, field, value) || field->kind == VMCTL_FIELD_INLINE)
        continue;
      if (vmctl_field_presence (type, field, value) == VMCTL_REQUIRED)
        assert_refused (name, type, value, key, NULL);
      if (field->kind != VMCTL_FIELD_JSON)
        assert_refused (name, type, value, key,
                        takes_any_text ? json_node_init_int (json_node_alloc (), 1)
                                       : json_node_init_string (json_node_alloc (), "1?"));
      if (field->kind == VMCTL_FIELD_INT && field->size < sizeof (gint64))
        assert_refused (name, type, value, key,
                        json_node_init_int (json_node_alloc (), G_MAXINT64));
    }
}

static void
a_missing_or_malformed_field_is_an_error (void **state)
{
  for_each_value (spoil_each_field);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (every_field_survives_copying),
    cmocka_unit_test (every_field_survives_saving_and_loading),
    cmocka_unit_test (every_field_survives_sending),
    cmocka_unit_test (a_private_error_survives_sending_and_leaves_as_a_public_one),
    cmocka_unit_test (a_missing_or_malformed_field_is_an_error),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
