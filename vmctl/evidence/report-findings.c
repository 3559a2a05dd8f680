/* The report's findings. */
#include "evidence/html.h"
#include "evidence/report.h"

#define MAX_IN_VERDICT 3
#define MAX_PLACES 200
#define FEW 5

static const char *const reaches[G_N_ELEMENTS (vmctl_reaches)] = {
  [VMCTL_REACH_PROJECT] = "in the project",
  [VMCTL_REACH_COMMIT] = "in git",
  [VMCTL_REACH_KEPT] = "kept for later sessions",
  [VMCTL_REACH_HELD] = "held",
  [VMCTL_REACH_LOG] = "in the log",
  [VMCTL_REACH_DISK] = "on the VM's disk",
};

void
vmctl_report_name_findings (GString *page, const VmctlSessionVerdict *verdict)
{
  for (guint i = 0; i < MIN (verdict->findings->len, MAX_IN_VERDICT); i++)
    {
      const VmctlFinding *finding = verdict->findings->pdata[i];
      const char *level = vmctl_levels[finding->flag.level];

      if (finding->flag.level < VMCTL_LEVEL_MEDIUM)
        break;
      vmctl_html (page, "<li><span class='tag %s'>%s</span> ", level, level);
      if (finding->places->len > 0)
        vmctl_html (page,
                    "<code>%s</code>%s, %s: ", ((VmctlPlace *) finding->places->pdata[0])->path,
                    finding->count > 1 ? " and more" : "", reaches[finding->reach]);
      vmctl_html (page, "<a href=#finding-%u>%s</a>", i, finding->flag.why);
    }
}

static void
add_reason (GString *page, const VmctlFlag *flag)
{
  vmctl_html (page, "<div>%s <small>%s%s%s</small></div>", flag->why, flag->rule,
              flag->technique != NULL ? ", ATT&CK " : "", flag->technique);
}

static void
add_place (GString *page, const VmctlPlace *place, const VmctlAnchors *anchors)
{
  gboolean is_disk = place->reach == VMCTL_REACH_DISK || place->reach == VMCTL_REACH_KEPT;
  guint anchor = GPOINTER_TO_UINT (
      g_hash_table_lookup (is_disk ? anchors->disk : anchors->project, place->path));

  if (anchor > 0)
    vmctl_html (page, "<div><a href=#change-%u><code>%s</code></a>", anchor, place->path);
  else
    vmctl_html (page, "<div><code>%s</code>", place->path);
  vmctl_html (page, " <small>%s</small></div>", reaches[place->reach]);
}

static void
add_finding (GString *page, const VmctlFinding *finding, guint number, const VmctlAnchors *anchors)
{
  const char *level = vmctl_levels[finding->flag.level];
  guint shown = MIN (finding->places->len, MAX_PLACES);

  vmctl_html (page, "\n<tr id=finding-%u><td class=narrow><span class='tag %s'>%s</span><td>",
              number, level, level);
  if (finding->cause != NULL)
    vmctl_html (page, "<b>From %s</b>", finding->cause);
  add_reason (page, &finding->flag);
  VMCTL_FOREACH (VmctlFlag, flag, finding->also)
    add_reason (page, flag);
  vmctl_html (page,
              shown > 0 ? "<td class=where>" : "<td class=where><a href=#timeline>Timeline</a>");
  for (guint i = 0; i < shown; i++)
    {
      if (i == FEW)
        vmctl_html (page, "<details><summary>%ld more</summary>", finding->count - FEW);
      add_place (page, finding->places->pdata[i], anchors);
    }
  if (finding->count > shown)
    vmctl_html (page, "and %ld more", finding->count - shown);
  if (shown > FEW)
    vmctl_html (page, "</details>");
}

void
vmctl_report_add_findings (GString *page, const VmctlSessionVerdict *verdict,
                           const VmctlAnchors *anchors)
{
  vmctl_html (page, verdict->findings->len > 0
                        ? "<h2 id=flags>Findings</h2><table><tr><th>Risk<th>Why<th>Where"
                        : "<h2 id=flags>Findings</h2><p>None.<table>");
  for (guint i = 0; i < verdict->findings->len; i++)
    add_finding (page, verdict->findings->pdata[i], i, anchors);
  vmctl_html (page, "</table>\n");
}
