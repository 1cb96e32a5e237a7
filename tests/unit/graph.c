/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/learn.h"
#include "analysis/causal/graph/parse.h"
#include "tests/unit/simulation.h"

#define PIPELINE "mode --> reads, rows --> reads, reads --> y, sync --> flushes, flushes --> y"

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *sorted_list(GStrv texts)
{
	qsort(texts, g_strv_length(texts), sizeof(*texts), compare_texts);
	return g_strjoinv(", ", texts);
}

static void assert_edges(const cp_graph *graph, const char *expected)
{
	g_auto(GStrv) wanted = g_strsplit(expected, ", ", -1);
	g_auto(GStrv) found = g_new0(char *, cp_graph_edge_count(graph) + 1);
	g_autofree char *wanted_text = sorted_list(wanted);
	g_autofree char *found_text = NULL;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);
		const char *from = cp_graph_name(graph, edge->from);
		const char *to = cp_graph_name(graph, edge->to);
		const gboolean is_turned = edge->kind == CP_EDGE_UNDIRECTED && strcmp(from, to) > 0;

		found[index] = g_strjoin(" ", is_turned ? to : from, cp_edge_symbol(edge->kind),
					 is_turned ? from : to, NULL);
	}
	found_text = sorted_list(found);
	g_assert_cmpstr(found_text, ==, wanted_text);
}

static cp_graph *learn(const cp_study *study, cp_learning learning)
{
	g_autoptr(GError) error = NULL;
	cp_graph *graph = cp_graph_learn(study, &learning, NULL, &error);

	g_assert_no_error(error);
	return graph;
}

static void assert_learns(row_maker make_row, size_t rows, cp_learning learning,
			  const char *expected)
{
	g_autoptr(cp_study) study = simulate(make_row, rows, 1);
	g_autoptr(cp_graph) graph = learn(study, learning);

	assert_edges(graph, expected);
}

/* The middle mode is the slow one, so no slope could stand for it. */
static void pipeline(cp_table *table, gsl_rng *random)
{
	const size_t mode = gsl_rng_uniform_int(random, 3);
	const double sync = toss(random, 0);
	const double rows = exp(noise(random));
	const double reads = rows * (mode == 1 ? 8 : 1) * exp(noise(random));
	const double flushes = (1 + 5 * sync) * exp(noise(random));

	put(table, "option.mode", mode);
	put_text(table, "option.sync", sync ? "on" : "off");
	put(table, "option.placebo", toss(random, 0));
	put(table, "fixed.rows", rows);
	put(table, "count.reads", reads);
	put(table, "count.flushes", flushes);
	put(table, "metric.y", reads * flushes * exp(noise(random)));
}

static void test_each_method_finds_a_pipeline(void)
{
	for (cp_method method = CP_METHOD_ORDER; method <= CP_METHOD_FCI; method++) {
		assert_learns(pipeline, 1000, (cp_learning){.method = method, .alpha = 1e-3},
			      PIPELINE);
	}
}

static void test_each_method_obeys_the_user(void)
{
	for (cp_method method = CP_METHOD_ORDER; method <= CP_METHOD_FCI; method++) {
		const cp_learning learning = {
			.method = method,
			.alpha = 1e-3,
			.required = (const char *const[]){"placebo->y", NULL},
			.forbidden = (const char *const[]){"option.m*->*", NULL},
		};

		assert_learns(
			pipeline, 1000, learning,
			"sync --> flushes, rows --> reads, reads --> y, flushes --> y, placebo --> y");
	}
}

static void test_units_and_column_order_change_nothing(void)
{
	g_autoptr(cp_table) table = simulate_table(pipeline, 60, 2);
	g_autoptr(cp_table) other = cp_table_new();
	g_autoptr(cp_study) study = study_of(table);
	g_autoptr(cp_study) other_study = NULL;

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		cp_table_add_row(other);
		for (size_t index = cp_table_column_count(table); index-- > 0;) {
			const cp_column *column = cp_table_column(table, index);

			if (cp_column_is_numeric(column)) {
				put(other, cp_column_header(column),
				    cp_column_numbers(column)[row] * pow(1000, index) / 1e7);
			} else {
				put_text(other, cp_column_header(column),
					 cp_column_text(column, row));
			}
		}
	}
	other_study = study_of(other);
	for (cp_method method = CP_METHOD_ORDER; method <= CP_METHOD_FCI; method++) {
		g_autoptr(cp_graph) graph = learn(study, (cp_learning){.method = method});
		g_autoptr(cp_graph) again = learn(other_study, (cp_learning){.method = method});

		g_assert_cmpuint(cp_graph_edge_count(graph), >, 1);
		g_assert_cmpuint(cp_graph_edge_count(graph), ==, cp_graph_edge_count(again));
		for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
			g_assert_cmpuint(cp_graph_edge(graph, index)->from, ==,
					 cp_graph_edge(again, index)->from);
			g_assert_cmpfloat_with_epsilon(cp_graph_edge(graph, index)->weight,
						       cp_graph_edge(again, index)->weight, 1e-6);
		}
	}
}

static void untidy_pipeline(cp_table *table, gsl_rng *random)
{
	const size_t row = cp_table_row_count(table) - 1;

	pipeline(table, random);
	put(table, "count.never", 0);
	put(table, "count.rare", row % 50 ? NAN : noise(random));
	put(table, "sum.read.bytes",
	    4096 * cp_column_numbers(cp_table_lookup(table, "count.reads"))[row]);
	put(table, "lost_events", row % 10 == 0);
	if (toss(random, -1)) {
		put(table, "count.flushes", NAN);
	}
}

static void test_constant_identical_and_missing_columns(void)
{
	g_autoptr(cp_study) study = simulate(untidy_pipeline, 1000, 1);
	g_autoptr(cp_graph) graph = learn(study, (cp_learning){0});

	assert_edges(graph, PIPELINE);
	g_assert_cmpuint(cp_graph_find(graph, "read.bytes"), ==, cp_graph_find(graph, "reads"));
	g_assert_cmpuint(cp_graph_omission_count(graph), ==, 2);
	g_assert_cmpstr(cp_graph_omission(graph, 0)->reason, ==, "constant");
	g_assert_cmpstr(cp_graph_omission(graph, 1)->reason, ==, "missing");
}

static void needle_in_haystack(cp_table *table, gsl_rng *random)
{
	const double knob = toss(random, 0);
	const double needle = 4 * knob + noise(random);

	put(table, "option.knob", knob);
	put(table, "needle", needle);
	put(table, "metric.y", 2 * needle + noise(random));
	for (size_t index = 0; index < 300; index++) {
		g_autofree char *header = g_strdup_printf("hay%zu", index);

		put(table, header, noise(random));
	}
}

static void test_more_columns_than_rows(void)
{
	assert_learns(needle_in_haystack, 80, (cp_learning){0}, "knob --> needle, needle --> y");
	assert_learns(needle_in_haystack, 80, (cp_learning){.max_nodes = 3},
		      "knob --> needle, needle --> y");
}

static void collider_and_chain(cp_table *table, gsl_rng *random)
{
	const double a = noise(random);
	const double b = a + noise(random);
	const double c = noise(random);
	const double d = b + c + noise(random);

	put(table, "a", a);
	put(table, "b", b);
	put(table, "c", c);
	put(table, "d", d);
	put(table, "e", d + noise(random));
}

static void test_directions_stay_open_where_the_data_cannot_say(void)
{
	assert_learns(collider_and_chain, 1000, (cp_learning){0},
		      "a --- b, b --> d, c --> d, d --> e");
	assert_learns(collider_and_chain, 1000, (cp_learning){.method = CP_METHOD_FCI},
		      "a o-o b, b o-> d, c o-> d, d --> e");
}

static void test_notears_recovers_raw_weights(void)
{
	g_autoptr(cp_study) study = simulate(collider_and_chain, 2000, 1);
	g_autoptr(cp_graph) graph =
		learn(study, (cp_learning){.method = CP_METHOD_NOTEARS, .is_raw = TRUE});

	assert_edges(graph, "a --> b, b --> d, c --> d, d --> e");
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		g_assert_cmpfloat_with_epsilon(cp_graph_edge(graph, index)->weight, 1, 0.08);
	}
}

static void tangle(cp_table *table, gsl_rng *random)
{
	const double shared = 3 * noise(random);

	for (char name[] = "a"; *name < 'k'; (*name)++) {
		put(table, name, shared + noise(random));
	}
}

static void test_results_are_acyclic(void)
{
	for (uint64_t seed = 0; seed < 10; seed++) {
		g_autoptr(cp_study) study = simulate(tangle, 100, seed);
		g_autoptr(cp_graph) graph = learn(study, (cp_learning){.method = seed % 2});
		g_autofree size_t *order = NULL;

		g_assert_cmpuint(cp_graph_edge_count(graph), >=, 9);
		for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
			cp_graph_edge(graph, index)->kind = CP_EDGE_DIRECTED;
		}
		order = cp_graph_causal_order(graph, NULL);
		g_assert_nonnull(order);
	}
}

static void hidden_confounder(cp_table *table, gsl_rng *random)
{
	const double load = noise(random);
	const double a = noise(random);
	const double d = noise(random);

	put(table, "a", a);
	put(table, "b", a + load + noise(random));
	put(table, "c", d + load + noise(random));
	put(table, "d", d);
}

static void test_fci_sees_a_hidden_confounder(void)
{
	assert_learns(hidden_confounder, 2000, (cp_learning){.method = CP_METHOD_FCI},
		      "a o-> b, b <-> c, d o-> c");
}

/* Two pairs that independence cannot orient: a function with rare slips, and a hidden switch. */
static void simple_mechanisms(cp_table *table, gsl_rng *random)
{
	static const int function[] = {0, 1, 0, 0, 2, 3, 2, 4};
	const size_t cause = gsl_rng_uniform_int(random, G_N_ELEMENTS(function));
	const double hidden = toss(random, 0);

	put(table, "x", cause);
	put(table, "effect", function[cause] + toss(random, -2));
	put(table, "p", gsl_ran_binomial(random, hidden ? 0.85 : 0.15, 5));
	put(table, "q", gsl_ran_binomial(random, hidden ? 0.85 : 0.15, 5));
}

static void test_entropy_resolves_clear_cases(void)
{
	assert_learns(simple_mechanisms, 3000,
		      (cp_learning){.method = CP_METHOD_FCI, .is_raw = TRUE},
		      "effect o-o x, p o-o q");
	assert_learns(simple_mechanisms, 3000, (cp_learning){.method = CP_METHOD_FCI},
		      "x --> effect, p <-> q");
}

static void strong_and_weak(cp_table *table, gsl_rng *random)
{
	const double strong = noise(random);
	const double weak = noise(random);

	put(table, "strong", strong);
	put(table, "weak", weak);
	put(table, "metric.y", strong + 0.17 * weak + noise(random));
}

static void test_stability_tells_strong_edges_from_weak(void)
{
	g_autoptr(cp_study) study = simulate(strong_and_weak, 500, 1);
	g_autoptr(cp_graph) graph =
		learn(study, (cp_learning){.bootstrap_count = 40, .threads = 1});
	g_autoptr(cp_graph) again =
		learn(study, (cp_learning){.bootstrap_count = 40, .threads = 3});

	assert_edges(graph, "strong --> y, weak --> y");
	g_assert_cmpfloat(cp_graph_edge(graph, 0)->stability, ==, 1);
	g_assert_cmpfloat(cp_graph_edge(graph, 1)->stability, <, 0.9);
	g_assert_cmpfloat(cp_graph_edge(graph, 1)->stability, ==,
			  cp_graph_edge(again, 1)->stability);
}

static void test_parser(void)
{
	static const char *const mistakes[] = {"a->",    "->b",   "a>b",   "\"a->b",
					       "a => b", "a - b", "a->\nb"};
	g_autoptr(cp_graph) graph = cp_graph_parse(
		"page-faults->foo->x:y # a->b\r\n\"two \\\"words\"<->foo; c <-o d,lone e<-c", NULL);

	assert_edges(graph,
		     "page-faults --> foo, foo --> x:y, two \"words <-> foo, d o-> c, c --> e");
	g_assert_cmpuint(cp_graph_find(graph, "lone"), !=, CP_NO_NODE);
	for (size_t index = 0; index < G_N_ELEMENTS(mistakes); index++) {
		g_assert_null(cp_graph_parse(mistakes[index], NULL));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/graph/pipeline", test_each_method_finds_a_pipeline);
	g_test_add_func("/graph/constraints", test_each_method_obeys_the_user);
	g_test_add_func("/graph/units", test_units_and_column_order_change_nothing);
	g_test_add_func("/graph/untidy", test_constant_identical_and_missing_columns);
	g_test_add_func("/graph/wide", test_more_columns_than_rows);
	g_test_add_func("/graph/open-directions",
			test_directions_stay_open_where_the_data_cannot_say);
	g_test_add_func("/graph/notears", test_notears_recovers_raw_weights);
	g_test_add_func("/graph/acyclic", test_results_are_acyclic);
	g_test_add_func("/graph/hidden-confounder", test_fci_sees_a_hidden_confounder);
	g_test_add_func("/graph/entropy", test_entropy_resolves_clear_cases);
	g_test_add_func("/graph/stability", test_stability_tells_strong_edges_from_weak);
	g_test_add_func("/graph/parser", test_parser);
	return g_test_run();
}
