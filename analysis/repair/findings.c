/* SPDX-License-Identifier: MIT */
#include "analysis/repair/findings.h"

#include <math.h>

#define MAX_TAIL_SHOWN 5
#define MOST 0.5

static double blamed_share(const cp_findings *findings, size_t objective)
{
	double share = 0;

	for (size_t index = 0; index < findings->causes->len; index++) {
		share += g_array_index(findings->causes, cp_cause, index).shares[objective];
	}
	return share;
}

/* Without a cause, a repair would rest on what the model makes of one odd window. */
static gboolean is_a_mystery(const cp_findings *findings)
{
	for (size_t objective = 0; objective < findings->surrogates->count; objective++) {
		if (cp_surrogate_is_faulty(&findings->surrogates->objectives[objective])) {
			return findings->causes->len == 0;
		}
	}
	return FALSE;
}

static void warn_of_doubts(const cp_findings *findings, size_t objective, cp_warnings *warnings)
{
	const cp_surrogate *surrogate = &findings->surrogates->objectives[objective];
	const char *name =
		cp_study_label(findings->study, cp_study_objective(findings->study, objective));

	if (isnan(cp_evidence_fault_value(findings->surrogates->evidence, objective))) {
		cp_warn(warnings, "fault-unseen",
			"No successful run has the fault's settings, so its figures are predictions.");
	}
	if (!cp_surrogate_is_faulty(surrogate)) {
		cp_warn(warnings, "no-gap", "At %s the fault cannot be told from the good windows.",
			name);
	} else if (cp_unexplained_share(surrogate) > MOST) {
		cp_warn(warnings, "fault-unexplained",
			"The options do not explain most of the fault's %s. Something that was not logged may "
			"be the cause, or a combination that is too rare here. Run these settings again, by "
			"giving a command after --.",
			name);
	} else if (blamed_share(findings, objective) <
		   MOST * (1 - cp_unexplained_share(surrogate))) {
		cp_warn(warnings, "causes-unclear",
			"For most of the fault's %s the data cannot single out an option: many may each add "
			"a little, some may always change together, or the windows are too few. `causalperf "
			"record` gives data that can.",
			name);
	}
}

cp_findings *cp_findings_new(const cp_evidence *evidence, const cp_target *targets,
			     const cp_points *measured, uint64_t seed, cp_warnings *warnings)
{
	cp_findings *findings = g_new(cp_findings, 1);
	g_autoptr(cp_points) proposed = NULL;

	findings->study = cp_evidence_study(evidence);
	findings->space = cp_evidence_space(evidence);
	findings->fault = cp_evidence_fault(evidence);
	findings->surrogates = cp_surrogates_fit(evidence, targets);
	findings->tail = cp_find_tail(findings->study, MAX_TAIL_SHOWN);
	findings->causes = cp_find_causes(findings->surrogates, seed);
	findings->paths = cp_find_paths(findings->study, findings->fault, findings->causes, seed);
	if (!measured) {
		proposed = is_a_mystery(findings) ? cp_points_new(findings->space)
						  : cp_repairs_propose(findings->surrogates);
	}
	findings->repairs = cp_repairs_assess(findings->surrogates, measured ? measured : proposed);
	for (size_t objective = 0; objective < findings->surrogates->count; objective++) {
		warn_of_doubts(findings, objective, warnings);
	}
	return findings;
}

void cp_findings_free(cp_findings *findings)
{
	if (!findings) {
		return;
	}
	g_array_unref(findings->repairs);
	g_array_unref(findings->paths);
	g_array_unref(findings->causes);
	g_array_unref(findings->tail);
	cp_surrogates_free(findings->surrogates);
	g_free(findings);
}
