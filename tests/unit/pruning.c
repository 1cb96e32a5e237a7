/* SPDX-License-Identifier: MIT */
#include <gsl/gsl_randist.h>

#include "analysis/prune/prune.h"
#include "analysis/prune/published.h"
#include "base/numerics.h"

#define WINDOW_COUNT 200

typedef struct {
	cp_call_tree *tree;
	cp_study *study;
	cp_probes *probes;
} fixture;

static void set_number(cp_table *table, const char *header, size_t row, double value)
{
	cp_column_set_number(cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS), row, value);
}

/* Rows and pages take the time. Each has a hot helper, and `log` does nothing. */
static void set_up(fixture *given, G_GNUC_UNUSED const void *data)
{
	g_autoptr(cp_table) table = cp_table_new();
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);

	for (size_t row = 0; row < WINDOW_COUNT; row++) {
		const double rows = 10 + gsl_rng_uniform_int(random, 90);
		const double pages = 10 + gsl_rng_uniform_int(random, 90);

		cp_table_add_row(table);
		set_number(table, "calls.main", row, 1);
		set_number(table, "calls.parse_row", row, rows);
		set_number(table, "calls.next_byte", row, gsl_ran_poisson(random, 200 * rows));
		set_number(table, "calls.write_page", row, pages);
		set_number(table, "calls.write_word", row, gsl_ran_poisson(random, 200 * pages));
		set_number(table, "calls.log", row, gsl_ran_poisson(random, 500));
		set_number(table, "metric.duration_ns", row,
			   3 * rows + 2 * pages + gsl_ran_gaussian(random, 5));
	}
	given->tree = cp_call_tree_new();
	given->study = cp_study_new(table, &(cp_roles){0}, NULL, NULL);
	given->probes = cp_probes_new(given->study, given->tree, CP_ROUTE_COMPILER, NULL, NULL);
}

static void tear_down(fixture *given, G_GNUC_UNUSED const void *data)
{
	cp_probes_free(given->probes);
	cp_study_free(given->study);
	cp_call_tree_free(given->tree);
}

static void assert_kept(const fixture *given, const cp_pruning *pruning, const char *wanted)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t index = 0; index < given->probes->count; index++) {
		if (pruning->choice[index] != CP_DROPPED) {
			g_string_append_printf(names, " %s", given->probes->all[index].name);
		}
	}
	g_assert_cmpstr(names->str, ==, wanted);
}

static void test_cheap_causes_are_kept(fixture *given, G_GNUC_UNUSED const void *data)
{
	const cp_prune_settings settings = {1U << CP_PRUNE_CAUSAL, 0.005, 1, .threads = 1};
	g_autoptr(cp_pruning) pruning = cp_prune(given->probes, &settings);

	assert_kept(given, pruning, " parse_row write_page");
	/* The noise has variance 25, and the rest 13 (90^2 - 1) / 12. */
	g_assert_cmpfloat_with_epsilon(pruning->models[0].r_squared, 1 - 25 / 8799.0, 0.001);
	g_assert_cmpfloat_with_epsilon(pruning->models[0].root_mean_square_error, 5, 0.7);
}

static void test_significance_finds_the_causes(fixture *given, G_GNUC_UNUSED const void *data)
{
	const cp_prune_settings settings = {1U << CP_PRUNE_SIGNIFICANCE, .threads = 1};
	g_autoptr(cp_pruning) pruning = cp_prune(given->probes, &settings);

	assert_kept(given, pruning, " parse_row write_page");
}

static void test_one_of_each_cluster_stays(fixture *given, G_GNUC_UNUSED const void *data)
{
	g_autoptr(GArray) listed = cp_choose_by_correlation(given->probes);
	const guint best = g_array_index(listed, guint, 0);

	g_assert_cmpuint(listed->len, ==, 5);
	cp_probes_remove_correlated(given->probes, listed);
	g_assert_cmpuint(listed->len, ==, 3);
	g_assert_cmpuint(g_array_index(listed, guint, 0), ==, best);
	g_assert_cmpstr(given->probes->all[g_array_index(listed, guint, 2)].name, ==, "log");
}

static void test_loess_keeps_a_line_despite_an_outlier(void)
{
	double values[40];
	g_autofree double *smooth = NULL;

	for (size_t index = 0; index < 40; index++) {
		values[index] = 2.0 * index + (index % 2 ? 0.01 : -0.01) + (index == 20 ? 50 : 0);
	}
	smooth = cp_loess(values, 40);
	for (size_t index = 0; index < 40; index++) {
		g_assert_cmpfloat_with_epsilon(smooth[index], 2.0 * index, 0.05);
	}
}

static void test_knee_is_where_the_slope_changes(void)
{
	double scores[100];
	double threshold;

	for (size_t rank = 0; rank < 100; rank++) {
		scores[rank] = rank < 50 ? 100 - 1.8 * rank : 15 - 0.1 * rank;
	}
	threshold = cp_knee_threshold(scores, 100);
	/* Smoothing over 50 ranks blurs the corner. */
	g_assert_cmpfloat(threshold, <=, scores[40]);
	g_assert_cmpfloat(threshold, >=, scores[60]);
}

static void test_names_for_the_compiler(void)
{
	static const char *const cases[][2] = {
		{"parse_row", "parse_row"},
		{"db::Row::parse(char const*, int)", "db::Row::parse"},
		{"int db::sum<int, long>(int)", "db::sum"},
		{"(anonymous namespace)::helper()", "helper"},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
		g_autofree char *name = cp_name_for_compiler(cases[index][0]);

		g_assert_cmpstr(name, ==, cases[index][1]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add("/pruning/causal", fixture, NULL, set_up, test_cheap_causes_are_kept, tear_down);
	g_test_add("/pruning/significance", fixture, NULL, set_up,
		   test_significance_finds_the_causes, tear_down);
	g_test_add("/pruning/clusters", fixture, NULL, set_up, test_one_of_each_cluster_stays,
		   tear_down);
	g_test_add_func("/pruning/loess", test_loess_keeps_a_line_despite_an_outlier);
	g_test_add_func("/pruning/knee", test_knee_is_where_the_slope_changes);
	g_test_add_func("/pruning/compiler-names", test_names_for_the_compiler);
	return g_test_run();
}
