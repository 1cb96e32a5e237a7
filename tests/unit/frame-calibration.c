/* SPDX-License-Identifier: MIT */
/* Error rates under failures, structure and shifts. `-m thorough` gives docs/method.md's figures.
 */
#include <math.h>

#include "analysis/causal/batch-model.h"
#include "analysis/causal/inference.h"
#include "tests/unit/simulation.h"

#define NOISE 0.05
#define FILE_ROWS 20

/* Settings as a window may have them. */
typedef struct {
	double cache;
	double parent;
	/* NaN where it does not apply. */
	double level;
	double placebo;
} window_settings;

typedef struct {
	const char *name;
	size_t row_count;
	/* The logarithm of what the parent does. */
	double effect;
	gboolean is_conditional;
	/* The share of the windows with the parent that hang. */
	double hanging_share;
	/* The spread of the files' shifts; 0 for one file. */
	double shift;
	/* How often a window has its file's usual parent and placebo; 0.5 is at random. */
	double loyalty;
} situation;

static const situation situations[] = {
	{"conditional", 100, -0.4, .is_conditional = TRUE},
	{"hangs", 200, -0.15, .hanging_share = 0.1},
	{"random-within-files", 4 * (size_t)FILE_ROWS, -0.1, .shift = 0.1, .loyalty = 0.5},
	{"uneven-within-files", 8 * (size_t)FILE_ROWS, -0.1, .shift = 0.1, .loyalty = 0.9},
	{"constant-within-files", 8 * (size_t)FILE_ROWS, -0.4, .shift = 0.05, .loyalty = 1},
};

static double true_mean(const situation *given, window_settings window)
{
	return 100 * exp(-0.25 * window.cache +
			 window.parent * (given->effect +
					  (given->is_conditional ? 0.15 * (window.level - 2) : 0)));
}

static window_settings draw_settings(const situation *given, size_t file, gsl_rng *random)
{
	const double loyalty = given->shift > 0 ? given->loyalty : 0.5;
	window_settings window = {.cache = toss(random, 0)};

	window.parent = (file % 2 == 1) == (gsl_rng_uniform(random) < loyalty);
	window.placebo = (file / 2 % 2 == 1) == (gsl_rng_uniform(random) < loyalty);
	window.level = 1 + (double)gsl_rng_uniform_int(random, 3);
	return window;
}

/* Fills `windows`, with a level even where none applies. */
static cp_table *simulate_situation(const situation *given, uint64_t seed, window_settings *windows)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	cp_table *table = cp_table_new();
	double shift = 0;

	for (size_t row = 0; row < given->row_count; row++) {
		const size_t file = given->shift > 0 ? row / FILE_ROWS : 0;
		const window_settings window = windows[row] = draw_settings(given, file, random);
		const gboolean is_idle = given->is_conditional && window.parent == 0;

		shift = row % FILE_ROWS == 0 ? given->shift * noise(random) : shift;
		cp_table_add_row(table);
		put(table, CP_INPUT_HEADER, (double)file);
		put(table, "option.cache", window.cache);
		put(table, "option.parent", window.parent);
		put(table, "option.level", is_idle ? NAN : window.level);
		put(table, "option.placebo", is_idle ? NAN : window.placebo);
		put(table, "status",
		    gsl_rng_uniform(random) < window.parent * given->hanging_share);
		put(table, "metric.y",
		    true_mean(given, window) * exp(shift + NOISE * noise(random)));
	}
	return table;
}

/* Of the windows that succeeded. One that gains its parent gets a level as the others had them. */
static double true_change_pct(const situation *given, const cp_table *table,
			      const window_settings *windows, const char *name, double value)
{
	const double *statuses = cp_column_numbers(cp_table_lookup(table, "status"));
	double sums[2] = {0};
	double with_parent = 0;
	double parent_count = 0;

	for (size_t row = 0; row < given->row_count; row++) {
		with_parent += windows[row].parent *
			       true_mean(given, (window_settings){.parent = 1,
								  .level = windows[row].level});
		parent_count += windows[row].parent;
	}
	for (size_t row = 0; row < given->row_count; row++) {
		window_settings forced = windows[row];
		double after;

		forced.cache = g_str_equal(name, "cache") ? value : forced.cache;
		forced.level = g_str_equal(name, "level") ? value : forced.level;
		forced.parent = g_str_equal(name, "parent") ? value : forced.parent;
		after = forced.parent > windows[row].parent
				? exp(-0.25 * forced.cache) * with_parent / parent_count
				: true_mean(given, forced);
		sums[0] += statuses[row] == 0 ? true_mean(given, windows[row]) : 0;
		sums[1] += statuses[row] == 0 ? after : 0;
	}
	return 100 * (sums[1] / sums[0] - 1);
}

typedef struct {
	double intervals;
	double covered;
	/* Summed over the studies: the share of a study's verdicts that are false. */
	double false_share;
	double large;
	double found;
} score_card;

static void judge_study(const situation *given, uint64_t seed, score_card *card)
{
	g_autofree window_settings *windows = g_new0(window_settings, given->row_count);
	g_autoptr(cp_table) table = simulate_situation(given, seed, windows);
	g_autoptr(cp_study) study = study_of(table);
	g_autoptr(cp_frame) frame = cp_frame_new(study, NULL, NULL);
	g_autofree double *as_they_ran = cp_choice_new(frame);
	g_autoptr(cp_inference) inference =
		cp_inference_new(frame, cp_study_objective(study, 0), as_they_ran,
				 &(cp_estimation){.threads = 1}, NULL);
	g_autoptr(GArray) settings = cp_inference_settings(inference, CP_GOAL_MINIMIZE, 1);
	double verdicts = 0;
	double false_verdicts = 0;

	for (size_t index = 0; index < settings->len; index++) {
		const cp_level_change *setting = &g_array_index(settings, cp_level_change, index);
		const cp_factor *factor = cp_frame_factor(frame, setting->option);
		const cp_change *change = &setting->change;
		const double truth =
			true_change_pct(given, table, windows, factor->name,
					g_ascii_strtod(factor->labels[setting->level], NULL));
		const gboolean has_verdict = change->verdict <= CP_VERDICT_WORSE;
		/* No verdict on the setting that hangs, or on its safe sibling, is right. */
		const gboolean is_moot =
			given->hanging_share > 0 && g_str_equal(factor->name, "parent");
		const gboolean is_right = !is_moot && fabs(truth) > 0.5 &&
					  (truth < 0) == (change->verdict == CP_VERDICT_BETTER);

		if (change->verdict != CP_VERDICT_UNSUPPORTED) {
			card->intervals++;
			card->covered += cp_change_pct(change, change->low) <= truth &&
					 truth <= cp_change_pct(change, change->high);
		}
		verdicts += has_verdict;
		false_verdicts += has_verdict && !is_right;
		card->large += !is_moot && fabs(truth) >= 5;
		card->found += fabs(truth) >= 5 && has_verdict && is_right;
	}
	card->false_share += false_verdicts / fmax(verdicts, 1);
}

static void test_situation(const void *data)
{
	const situation *given = data;
	const size_t trials = g_test_thorough() ? 100 : 6;
	score_card card = {0};

	for (size_t seed = 1; seed <= trials; seed++) {
		judge_study(given, seed, &card);
	}
	g_test_message("%s: %.1f%% cover, %.1f%% of verdicts false, %.0f%% of effects of 5%% found",
		       given->name, 100 * card.covered / card.intervals,
		       100 * card.false_share / (double)trials, 100 * card.found / card.large);
	g_assert_cmpfloat(card.covered / card.intervals, >=, g_test_thorough() ? 0.92 : 0.85);
	g_assert_cmpfloat(card.false_share / (double)trials, <=, g_test_thorough() ? 0.05 : 0.1);
	g_assert_cmpfloat(card.found / card.large, >=, 0.8);
}

/*
 * With equal batches and a setting that is constant in each, the answer is Student's t test on the
 * batches' means. Those are 1, 3 and 5, 9: the pooled variance is 5, as is that of the difference.
 */
static void test_batch_means(void)
{
	static const double target[] = {0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 8.5, 9.5};
	static const size_t batches[] = {0, 0, 1, 1, 2, 2, 3, 3};
	static const size_t kinds[] = {0, 0, 1, 1};
	g_autoptr(cp_matrix) points = cp_matrix_new(G_N_ELEMENTS(target), 1);
	g_autoptr(cp_batch_model) model = NULL;
	cp_batch_variance variance;

	for (size_t row = 0; row < points->rows; row++) {
		points->cells[row] = (double)kinds[batches[row]];
	}
	model = cp_batch_model_fit(&(cp_batch_data){points, target, batches, 4, kinds});
	variance = cp_batch_model_variance(model, (double[]){1});
	g_assert_cmpfloat(cp_batch_model_freedom(model), ==, 2);
	g_assert_cmpfloat_with_epsilon(variance.between, 5, 1e-9);
	g_assert_cmpfloat_with_epsilon(variance.within_ratio, 0, 1e-9);
	g_assert_cmpfloat_with_epsilon(cp_batch_model_spread(model), sqrt(5 - 0.5 / 2), 1e-9);
	g_assert_cmpfloat_with_epsilon(cp_batch_model_shifts(model)[3], 2 * (1 - 0.25 / 5), 1e-9);
}

/* The mean is 3 and its error the root of 7/3. Student's interval would reach down to -136%. */
static void test_pairs_of_positive_values(void)
{
	const double factor = exp(4.302653 * sqrt(7.0 / 3) / 3);
	const cp_change change =
		cp_change_from_pairs((double[]){10, 10, 10}, (double[]){1, 2, 6}, 3);
	const cp_change signed_change =
		cp_change_from_pairs((double[]){10, 10, 10}, (double[]){-1, 0, 4}, 3);

	g_assert_cmpfloat(change.amount, ==, -7);
	g_assert_cmpfloat_with_epsilon(change.low, 3 / factor - 10, 1e-4);
	g_assert_cmpfloat_with_epsilon(change.high, 3 * factor - 10, 1e-4);
	g_assert_cmpfloat_with_epsilon(signed_change.low, -9 - 4.302653 * sqrt(7.0 / 3), 1e-4);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/frame/batch-means", test_batch_means);
	g_test_add_func("/frame/positive-pairs", test_pairs_of_positive_values);
	for (size_t index = 0; index < G_N_ELEMENTS(situations); index++) {
		g_autofree char *path = g_strconcat("/frame/", situations[index].name, NULL);

		g_test_add_data_func(path, &situations[index], test_situation);
	}
	return g_test_run();
}
