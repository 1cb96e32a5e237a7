/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "analysis/repair/fault.h"
#include "analysis/repair/origin.h"
#include "analysis/verify/candidates.h"
#include "base/error.h"
#include "base/numerics.h"
#include "cli/command.h"
#include "cli/trials.h"
#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "report/verify.h"

static const cp_parameter own_parameters[] = {
	{
		.name = "top",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "5",
		.help = "How many of the ranking's settings to try, from the best down.",
		.minimum = 1,
		.maximum = 200,
	},
	{
		.name = "rounds",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "10",
		.help = "How many times to run each of them, and the baseline.",
		.minimum = 2,
		.maximum = 10000,
	},
	{
		.name = "baseline",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "SETTINGS",
		.help = "Measure changes from this configuration, and not from the windows as "
			"they ran.",
	},
	{
		.name = "current",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "SETTINGS",
		.help = "What you run today, as a study file may say: the baseline, if none is given.",
	},
	{
		.name = "target",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GOAL,...",
		.help = "Also find the fewest changes that reach an improvement such as 30%, or a "
			"value. NAME=GOAL is for one objective.",
	},
	{
		.name = "save",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "A table to add the runs to.",
	},
	CP_FORMAT_PARAMETER("text|json|html", "text"),
	{0},
};

typedef struct {
	const cp_settings *settings;
	cp_output *output;
	cp_experiment *experiment;
	cp_study *study;
	cp_config *baseline;
	cp_target *targets;
	cp_space *space;
	/* For each round, the configuration that its runs start from. */
	GPtrArray *backgrounds;
	cp_verification *verification;
	cp_trials *trials;
} verifier;

static void clear_verifier(verifier *self)
{
	cp_trials_free(self->trials);
	cp_verification_free(self->verification);
	g_clear_pointer(&self->backgrounds, g_ptr_array_unref);
	cp_space_free(self->space);
	g_free(self->targets);
	cp_config_free(self->baseline);
	cp_study_free(self->study);
	cp_experiment_free(self->experiment);
	cp_output_free(self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(verifier, clear_verifier)

static gboolean read_study(verifier *self, const cp_invocation *invocation, GError **error)
{
	cp_warnings *warnings = cp_output_warnings(self->output);
	g_autoptr(cp_recording) recording = cp_inputs_read(
		(const char *const *)invocation->operands, self->settings, NULL, error);

	if (!recording) {
		return FALSE;
	}
	cp_warnings_add_all(warnings, cp_recording_warnings(recording));
	self->study = cp_settings_study_to_vary(self->settings, cp_recording_table(recording),
						warnings, error);
	self->targets =
		self->study ? cp_targets_parse(self->study,
					       cp_settings_list(self->settings, "target"), error)
			    : NULL;
	return self->targets != NULL;
}

static gboolean read_space(verifier *self, GError **error)
{
	const char *flag =
		cp_settings_is_given(self->settings, "baseline") ? "baseline" : "current";
	const char *text = cp_settings_text(self->settings, flag);
	g_autoptr(cp_config) typed = cp_config_parse(text ? text : "", error);
	g_autoptr(cp_config) given = cp_study_interpret(self->study, typed, error);
	g_autoptr(cp_config) origin = given ? cp_complete_config(self->study, given, error) : NULL;

	if (!origin) {
		g_prefix_error(error, "--%s: ", flag);
		return FALSE;
	}
	self->baseline = text ? cp_config_new() : NULL;
	for (size_t index = 0; index < cp_config_count(given); index++) {
		const char *name = cp_config_name(given, index);

		cp_config_set(self->baseline, name + (*name == '@'), cp_config_value(given, index));
	}
	self->space = cp_settings_space_around(self->settings, self->study, origin, error);
	return self->space != NULL;
}

/* The configuration to run for settings over a background; NULL if a constraint forbids it. */
static cp_config *configure(const verifier *self, const cp_config *background, const cp_config *set)
{
	g_autoptr(cp_config) config = cp_config_overlay(background, set);
	g_autofree int *point = g_new(int, cp_space_count(self->space));

	cp_config_settle(self->study, config);
	for (size_t variable = 0; variable < cp_space_count(self->space); variable++) {
		point[variable] = cp_space_add_value(
			self->space, variable,
			cp_config_lookup(config, cp_space_name(self->space, variable)));
	}
	return !set || cp_space_allows(self->space, point) ? cp_space_config(self->space, point)
							   : NULL;
}

/* Settings change nothing where they are in force already, or do not apply. */
static gboolean changes(const verifier *self, const cp_config *background, const cp_config *set)
{
	g_autoptr(cp_config) config = cp_config_overlay(background, set);

	cp_config_settle(self->study, config);
	return !cp_config_includes(background, config);
}

static gboolean can_try(const cp_config *set, void *data)
{
	const verifier *self = data;

	for (size_t index = 0; index < cp_config_count(set); index++) {
		const char *name = cp_config_name(set, index);

		if (cp_space_find(self->space, name) < 0 ||
		    !cp_trials_can_set(self->experiment, self->study, name)) {
			cp_warn(cp_output_warnings(self->output), "unused-option",
				"The command has no {%s}, so its settings are not tried.", name);
			return FALSE;
		}
	}
	for (size_t round = 0; round < self->backgrounds->len; round++) {
		g_autoptr(cp_config) config = configure(self, self->backgrounds->pdata[round], set);

		if (config && changes(self, self->backgrounds->pdata[round], set)) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean choose(verifier *self, GError **error)
{
	const cp_rank_request request = {
		.baseline = self->baseline,
		.least_change_pct = CP_LEAST_CHANGE_PCT,
		.seed = cp_settings_integer(self->settings, "seed"),
		.threads = cp_settings_integer(self->settings, "jobs"),
	};

	self->backgrounds = cp_choose_backgrounds(self->study, self->baseline,
						  cp_settings_integer(self->settings, "rounds"));
	self->verification = cp_verification_new(self->study, self->baseline, self->targets);
	return cp_choose_candidates(self->verification, &request,
				    cp_settings_integer(self->settings, "top"), can_try, self,
				    cp_output_warnings(self->output), error);
}

/* Arm 0 is the background, and the others are the candidates. NULL where there is nothing to run.
 */
static cp_config *arm_config(const verifier *self, const cp_config *background, size_t arm)
{
	const cp_candidate *candidate =
		arm > 0 ? self->verification->candidates->pdata[arm - 1] : NULL;

	return candidate && !changes(self, background, candidate->set)
		       ? NULL
		       : configure(self, background, candidate ? candidate->set : NULL);
}

static void note_round(const verifier *self, const cp_config *background, const GPtrArray *results)
{
	const double *control = results->pdata[0];

	for (size_t arm = 1; control && arm < results->len; arm++) {
		cp_candidate *candidate = self->verification->candidates->pdata[arm - 1];
		g_autoptr(cp_config) config = arm_config(self, background, arm);
		g_autofree char *settings = cp_config_to_text(candidate->set);

		if (results->pdata[arm]) {
			cp_verification_add_pair(self->verification, candidate, control,
						 results->pdata[arm]);
		} else if (config) {
			candidate->failure_count++;
		} else if (!changes(self, background, candidate->set)) {
			/* The prediction is over all windows, those that had the setting included.
			 */
			cp_verification_add_pair(self->verification, candidate, control, control);
		} else {
			cp_warn(cp_output_warnings(self->output), "partly-forbidden",
				"The constraints rule %s out in some rounds, so it is measured in fewer configurations than it is predicted for.",
				settings);
		}
	}
	self->verification->round_count += control != NULL;
}

static gboolean run_round(const verifier *self, const cp_config *background, gsl_rng *random,
			  GError **error)
{
	const size_t arm_count = self->verification->candidates->len + 1;
	g_autofree size_t *order = cp_random_permutation(random, arm_count);
	g_autoptr(GPtrArray) configs =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_config_free);
	g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_set_size(results, (int)arm_count);
	for (size_t arm = 0; arm < arm_count; arm++) {
		g_ptr_array_add(configs, arm_config(self, background, arm));
	}
	cp_experiment_begin_round(self->experiment, configs, order);
	for (size_t place = 0; place < arm_count; place++) {
		const cp_config *config = configs->pdata[order[place]];
		const double *values = NULL;

		if (config && !cp_trials_run(self->trials, config, &values, error)) {
			return FALSE;
		}
		results->pdata[order[place]] =
			g_memdup2(values, cp_study_objective_count(self->study) * sizeof(double));
	}
	note_round(self, background, results);
	return TRUE;
}

static size_t count_runs(const verifier *self)
{
	size_t count = 0;

	for (size_t round = 0; round < self->backgrounds->len; round++) {
		for (size_t arm = 0; arm <= self->verification->candidates->len; arm++) {
			g_autoptr(cp_config) config =
				arm_config(self, self->backgrounds->pdata[round], arm);

			count += config != NULL;
		}
	}
	return count;
}

static gboolean measure(verifier *self, GError **error)
{
	g_autoptr(gsl_rng) random = cp_random_new(cp_settings_integer(self->settings, "seed"), 0);
	g_autoptr(cp_config) first = configure(self, self->backgrounds->pdata[0], NULL);

	self->trials =
		cp_trials_start(self->experiment, self->study, self->space,
				cp_settings_text(self->settings, "save"), count_runs(self), error);
	if (!self->trials ||
	    !cp_trials_warm_up(self->trials, first,
			       cp_experiment_warm_up_count(self->experiment, 1), error)) {
		return FALSE;
	}
	for (size_t round = 0; round < self->backgrounds->len; round++) {
		if (!run_round(self, self->backgrounds->pdata[round], random, error)) {
			return FALSE;
		}
	}
	return cp_trials_finish(self->trials, error);
}

static gboolean verify(verifier *self, const cp_invocation *invocation, GError **error)
{
	self->experiment = cp_experiment_new(invocation, cp_record_only_flags,
					     cp_output_warnings(self->output), error);
	if (!self->experiment) {
		return FALSE;
	}
	if (!cp_experiment_recipe(self->experiment)->program[0]) {
		return cp_fail_usage(
			error,
			"Give the command to run after --, or take it from a recording with --study DIR/study.conf.");
	}
	return read_study(self, invocation, error) && read_space(self, error) &&
	       choose(self, error) && measure(self, error);
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_auto(verifier) self = {.settings = invocation->settings,
				 .output = cp_output_for_settings(invocation->settings)};

	if (!verify(&self, invocation, error)) {
		g_clear_pointer(&self.trials, cp_trials_free);
		cp_print_warnings(cp_output_warnings(self.output));
		return EXIT_FAILURE;
	}
	cp_report_verify(self.verification, self.output);
	return cp_output_deliver(self.output, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const cp_parameter *const parameters[] = {
	own_parameters,
	cp_role_parameters,
	cp_space_parameters,
	cp_recipe_parameters,
	cp_tracing_parameters,
	CP_JOB_PARAMETERS,
	NULL,
};

static const cp_synopsis synopsis = {
	.name = "verify",
	.summary = "Try the top settings for real, and hold the predictions to the results",
	.operands = "INPUT... -- CMD",
	.description =
		"Ranks the input, then runs CMD, as `record` does, with and without each of the top "
		"settings. The runs of a round share their other options and come in random order, so "
		"that a change in the machine's load falls on all alike.\n"
		"For a recording of `record`: causalperf verify DIR --study DIR/study.conf",
	.parameters = parameters,
};

const cp_command cp_verify_command = {.synopsis = &synopsis, .main = run};
