/* `my-settings`: the user's own instructions, skills and settings for an agent, without tokens. */
#pragma once

#include "agent/stage/stage.h"
#include "model/control.h"
#include "session/request.h"
#include "store/layer.h"

/* Gives `my-settings` the user's earlier answer, unless some layer has set it. With no answer
 * either, and with @may_tell, says once that there are files to bring. */
void vmctl_my_settings_settle (VmctlStore *store, VmctlDefinition *agent, gboolean may_tell);

/* What a front end should ask the user about before it starts @request. */
VmctlSettingsOffer *vmctl_my_settings_offer (VmctlStore *store, const VmctlRequest *request,
                                             GError **error);
gboolean vmctl_my_settings_answer (VmctlStore *store, const char *agent, gboolean is_wanted,
                                   GError **error);

/* Puts the user's files before the other copies of @bind, whose share and network are complete.
 * @image is the snapshot that the session starts from. */
gboolean vmctl_my_settings_bring (VmctlStore *store, VmctlStage *stage, const VmctlSpec *spec,
                                  const VmctlLayer *image, VmctlBind *bind, GError **error);

/* For a dry run: says what a start would leave out, of `copy` too, and adds the list "my-files" to
 * the settings in @shown. */
gboolean vmctl_my_settings_show (VmctlStore *store, const VmctlDefinition *agent,
                                 const VmctlShare *share, JsonObject *shown, GError **error);
