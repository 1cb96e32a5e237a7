/* SPDX-License-Identifier: MIT */
#include "analysis/prune/prune.h"

#include <math.h>

#include "analysis/prune/causal.h"
#include "analysis/prune/clusters.h"
#include "analysis/prune/published.h"
#include "analysis/stats/models/regressor.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"
#include "sink/calls/columns.h"

#define FOLD_COUNT 5
#define LEAST_STAND_IN_CORRELATION 0.7

const char *const cp_prune_method_names[] = {
	"causal", "entropy", "entropy-cr", "cov", "cov-cr", "correlation", "significance", NULL,
};

const char *const cp_prune_model_names[] = {"linear", "forest", "boosted", NULL};

static const cp_regressor_kind model_kinds[CP_PRUNE_MODEL_COUNT] = {
	CP_REGRESSOR_LINEAR,
	CP_REGRESSOR_FOREST,
	CP_REGRESSOR_BOOSTED_TREES,
};

static const struct {
	GArray *(*choose)(const cp_probes *probes);
	gboolean removes_correlated;
} published[CP_PRUNE_METHOD_COUNT] = {
	[CP_PRUNE_ENTROPY] = {cp_choose_by_entropy, FALSE},
	[CP_PRUNE_ENTROPY_UNCORRELATED] = {cp_choose_by_entropy, TRUE},
	[CP_PRUNE_VARIATION] = {cp_choose_by_variation, FALSE},
	[CP_PRUNE_VARIATION_UNCORRELATED] = {cp_choose_by_variation, TRUE},
	[CP_PRUNE_CORRELATION] = {cp_choose_by_correlation, TRUE},
	[CP_PRUNE_SIGNIFICANCE] = {cp_choose_by_significance, FALSE},
};

typedef struct {
	const cp_probes *probes;
	const cp_design *design;
	uint64_t seed;
	cp_accuracy *accuracies;
} assessment;

static void assess_model(size_t model, void *data)
{
	const assessment *task = data;
	const double *objective = task->probes->objective;
	const size_t count = task->probes->window_count;
	g_autofree double *predictions = cp_regressor_cross_predict(
		model_kinds[model], task->design, objective, FOLD_COUNT, task->seed);
	double absolute_sum = 0;
	double square_sum = 0;

	for (size_t row = 0; row < count; row++) {
		absolute_sum += fabs(objective[row] - predictions[row]);
		square_sum += pow(objective[row] - predictions[row], 2);
	}
	task->accuracies[model] = (cp_accuracy){
		.r_squared = 1 - square_sum / (cp_variance(objective, count) * (count - 1)),
		.mean_absolute_error = absolute_sum / count,
		.root_mean_square_error = sqrt(square_sum / count),
	};
}

/* Takes the choice. */
static cp_pruning *assess(const cp_probes *probes, cp_keeping *choice,
			  const cp_prune_settings *settings)
{
	cp_pruning *pruning = g_new0(cp_pruning, 1);
	g_autoptr(cp_design) design = cp_design_new(probes->window_count);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);

	pruning->choice = choice;
	for (size_t index = 0; index < probes->givens->len; index++) {
		cp_design_add_numbers(design, probes->givens->pdata[index]);
	}
	for (size_t index = 0; index < probes->count; index++) {
		const cp_probe *probe = &probes->all[index];

		if (choice[index] == CP_DROPPED) {
			continue;
		}
		pruning->kept_count++;
		pruning->events += probe->events;
		pruning->bytes += probe->bytes;
		/* Many functions are called exactly as often as their caller. */
		if (!probe->is_symptom &&
		    g_hash_table_add(seen,
				     g_bytes_new_static(probe->counts,
							probes->window_count * sizeof(double)))) {
			cp_design_add_numbers(design, probe->counts);
		}
	}
	cp_parallel_for(settings->threads, CP_PRUNE_MODEL_COUNT, assess_model,
			&(assessment){probes, design, settings->seed, pruning->models});
	return pruning;
}

static void keep_published(const cp_probes *probes, cp_prune_method method, cp_keeping *choice)
{
	g_autoptr(GArray) listed = published[method].choose(probes);

	if (published[method].removes_correlated) {
		cp_probes_remove_correlated(probes, listed);
	}
	for (size_t index = 0; index < listed->len; index++) {
		cp_probes_keep(probes, choice, g_array_index(listed, guint, index),
			       CP_KEPT_BY_SCORE);
	}
}

cp_pruning *cp_prune(const cp_probes *probes, const cp_prune_settings *settings)
{
	cp_keeping *choice = g_new0(cp_keeping, probes->count);

	for (size_t probe = 0; probe < probes->count; probe++) {
		if (cp_column_matches(probes->all[probe].column, settings->keep)) {
			cp_probes_keep(probes, choice, probe, CP_KEPT_ON_REQUEST);
		}
	}
	for (cp_prune_method method = 0; method < CP_PRUNE_METHOD_COUNT; method++) {
		if (!(settings->methods & (1U << method))) {
			continue;
		}
		if (method == CP_PRUNE_CAUSAL) {
			cp_choose_causally(probes, settings->tolerance, settings->budget, choice);
		} else {
			keep_published(probes, method, choice);
		}
	}
	return assess(probes, choice, settings);
}

cp_pruning *cp_prune_nothing(const cp_probes *probes, const cp_prune_settings *settings)
{
	cp_keeping *choice = g_new(cp_keeping, probes->count);

	for (size_t probe = 0; probe < probes->count; probe++) {
		choice[probe] = CP_KEPT_ON_REQUEST;
	}
	return assess(probes, choice, settings);
}

void cp_pruning_free(cp_pruning *pruning)
{
	if (pruning) {
		g_free(pruning->choice);
		g_free(pruning);
	}
}

double cp_pruning_r_squared(const cp_pruning *pruning)
{
	double best = -INFINITY;

	for (size_t model = 0; model < CP_PRUNE_MODEL_COUNT; model++) {
		best = fmax(best, pruning->models[model].r_squared);
	}
	return best;
}

const cp_probe *cp_pruning_stand_in(const cp_probes *probes, const cp_pruning *pruning,
				    size_t probe, double *correlation)
{
	const cp_probe *best = NULL;

	*correlation = LEAST_STAND_IN_CORRELATION;
	for (size_t other = 0; other < probes->count; other++) {
		const double candidate =
			pruning->choice[other] == CP_DROPPED
				? 0
				: cp_correlation(probes->all[probe].counts,
						 probes->all[other].counts, probes->window_count);

		if (candidate > *correlation) {
			*correlation = candidate;
			best = &probes->all[other];
		}
	}
	return best;
}
