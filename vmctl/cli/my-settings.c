/* The question whether to bring the user's own settings, at an agent's first start. */
#include "cli/offers.h"
#include "model/spec.h"

void
my_settings_offer (Cli *cli)
{
  JsonNode *result = offers_are_welcome (cli)
                         ? vmctl_client_offer_my_settings (cli->client, cli->options, NULL)
                         : NULL;
  g_autoptr (VmctlSettingsOffer) offer =
      vmctl_settings_offer_from_json (cli_read (cli, result), NULL);

  if (offer == NULL || *offer->files == NULL)
    return;

  g_autofree char *files = g_strjoinv (", ", offer->files);

  output_notice ("you have your own settings for %s: %s", offer->agent, files);

  gboolean is_wanted =
      cli_confirm (cli, "Bring a copy of them, without their tokens, into its sessions?");

  /* Ctrl-C is no answer. */
  if (!g_cancellable_is_cancelled (cli->cancellable)
      && vmctl_client_choose_my_settings (cli->client, offer->agent, is_wanted, NULL))
    output_notice ("that is remembered; `my-settings: %s` in config.yaml changes it",
                   is_wanted ? "false" : "true");
}
