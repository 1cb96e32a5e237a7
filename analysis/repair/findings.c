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
static gboolean lacks_a_cause(const cp_findings *findings)
{
	for (size_t objective = 0; objective < findings->model->count; objective++) {
		if (cp_gap_is_clear(&findings->model->objectives[objective].gap)) {
			return findings->causes->len == 0;
		}
	}
	return FALSE;
}

static void warn_of_doubts(const cp_findings *findings, size_t objective, cp_warnings *warnings)
{
	const cp_fault_objective *fitted = &findings->model->objectives[objective];
	const char *name = cp_findings_objective_name(findings, objective);

	if (isnan(cp_dataset_origin_value(findings->model->dataset, objective))) {
		cp_warn(warnings, "fault-unseen",
			"No successful run has the fault's settings, so its figures are predictions.");
	}
	if (!cp_gap_is_clear(&fitted->gap)) {
		cp_warn(warnings, "no-gap", "At %s the fault cannot be told from the good windows.",
			name);
	} else if (cp_unexplained_share(fitted) > MOST) {
		cp_warn(warnings, "fault-unexplained",
			"The options do not explain most of the fault's %s. Something that was not logged may "
			"be the cause, or a combination that is too rare here. Run these settings again, by "
			"giving a command after --.",
			name);
	} else if (blamed_share(findings, objective) < MOST * (1 - cp_unexplained_share(fitted))) {
		cp_warn(warnings, "causes-unclear",
			"For most of the fault's %s the data cannot single out an option: many may each add "
			"a little, some may always change together, or the windows are too few. `causalperf "
			"record` gives data that can.",
			name);
	}
}

const char *cp_findings_objective_name(const cp_findings *findings, size_t objective)
{
	return cp_study_label(findings->study, cp_study_objective(findings->study, objective));
}

cp_findings *cp_findings_new(const cp_dataset *dataset, const cp_debug_request *request,
			     cp_warnings *warnings, GError **error)
{
	cp_fault_model *model =
		cp_fault_model_fit(dataset, request->targets, &request->method, warnings, error);
	g_autoptr(cp_points) proposed = NULL;
	cp_findings *findings;

	if (!model) {
		return NULL;
	}
	findings = g_new(cp_findings, 1);
	findings->study = cp_dataset_study(dataset);
	findings->space = model->space;
	findings->fault = request->fault;
	findings->model = model;
	findings->tail = cp_find_tail(request->fault, findings->study, MAX_TAIL_SHOWN);
	findings->causes = cp_find_causes(model, request->method.seed);
	findings->paths = cp_find_paths(model, request->fault, findings->causes);
	if (!request->measured) {
		proposed = lacks_a_cause(findings) ? cp_points_new(model->space)
						   : cp_repairs_propose(model, warnings);
	}
	findings->repairs = cp_repairs_assess(model, proposed ? proposed : request->measured);
	for (size_t objective = 0; objective < findings->model->count; objective++) {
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
	cp_fault_model_free(findings->model);
	g_free(findings);
}
