/* SPDX-License-Identifier: MIT */
/* Formulas are evaluated on random binary models, and held against real interventions in them. */
#include "analysis/causal/identify/identify.h"

#include "analysis/causal/graph/parse.h"
#include "analysis/causal/identify/adjust.h"
#include "base/numerics.h"

#define NODES 6
#define MAX_HIDDEN 5
#define STATES (1U << NODES)
#define ALL_STATES (1U << (NODES + MAX_HIDDEN))

/* A state or a set has a bit for each node, and above those for each hidden cause. */
typedef struct {
	cp_graph *graph;
	unsigned causes[NODES];
	double chances[NODES][ALL_STATES];
	double observed[STATES];
} model;

/* The distribution when the nodes in `forced` are set as in `state`. */
static void intervene(const model *truth, unsigned forced, unsigned state, double *joint)
{
	for (unsigned all = 0; all < ALL_STATES; all++) {
		double chance = (all ^ state) & forced ? 0 : 1.0 / (1U << MAX_HIDDEN);

		for (size_t node = 0; node < NODES && chance > 0; node++) {
			const double of_one = truth->chances[node][all & truth->causes[node]];

			chance *= forced >> node & 1 ? 1 : all >> node & 1 ? of_one : 1 - of_one;
		}
		joint[all % STATES] = chance + (all < STATES ? 0 : joint[all % STATES]);
	}
}

static double margin(const double *joint, unsigned nodes, unsigned state)
{
	double total = 0;

	for (unsigned other = 0; other < STATES; other++) {
		total += (other ^ state) & nodes ? 0 : joint[other];
	}
	return total;
}

static void make_model(model *truth, gsl_rng *random)
{
	truth->graph = cp_graph_parse("a b c d e f", NULL);
	for (size_t node = 0; node < NODES; node++) {
		truth->causes[node] = gsl_rng_uniform_int(random, 1U << node);
		for (size_t parent = 0; parent < node; parent++) {
			if (truth->causes[node] >> parent & 1) {
				cp_graph_add_edge(truth->graph, parent, node, CP_EDGE_DIRECTED);
			}
		}
		for (unsigned state = 0; state < ALL_STATES; state++) {
			truth->chances[node][state] = 0.05 + 0.9 * gsl_rng_uniform(random);
		}
	}
	for (size_t hidden = gsl_rng_uniform_int(random, 3); hidden < MAX_HIDDEN; hidden++) {
		const size_t left = gsl_rng_uniform_int(random, NODES);
		const size_t right = gsl_rng_uniform_int(random, NODES);

		truth->causes[left] |= STATES << hidden;
		truth->causes[right] |= STATES << hidden;
		cp_graph_add_edge(truth->graph, left, right, CP_EDGE_BIDIRECTED);
	}
	intervene(truth, 0, 0, truth->observed);
}

static unsigned mask_of(const cp_members *set)
{
	unsigned mask = 0;

	for (size_t node = 0; node < NODES; node++) {
		mask |= set[node] << node;
	}
	return mask;
}

static double evaluate(const model *truth, const cp_formula *formula, unsigned state);

static double evaluate_term(const model *truth, const cp_term *term, unsigned state)
{
	const unsigned mentions = mask_of(term->mentions);
	double total = 0;

	if (!term->body) {
		return margin(truth->observed, mentions, state) /
		       margin(truth->observed, mentions & ~(1U << term->node), state);
	}
	for (unsigned other = 0; other < STATES; other++) {
		total += (other ^ state) & ~mask_of(term->summed)
				 ? 0
				 : evaluate(truth, term->body, other);
	}
	return total;
}

static double evaluate(const model *truth, const cp_formula *formula, unsigned state)
{
	double value = 1;

	for (size_t index = 0; index < formula->above->len; index++) {
		value *= evaluate_term(truth, formula->above->pdata[index], state);
	}
	for (size_t index = 0; index < formula->below->len; index++) {
		value /= evaluate_term(truth, formula->below->pdata[index], state);
	}
	return value;
}

static double adjust(const model *truth, unsigned treated, unsigned outcomes, unsigned covariates,
		     unsigned state)
{
	double total = 0;

	for (unsigned other = 0; other < STATES; other++) {
		if (!((other ^ state) & ~covariates)) {
			total += margin(truth->observed, covariates, other) *
				 margin(truth->observed, covariates | treated | outcomes, other) /
				 margin(truth->observed, covariates | treated, other);
		}
	}
	return total;
}

typedef struct {
	size_t refused;
	size_t adjusted;
	size_t others;
} tally;

static void check_query(const model *truth, gsl_rng *random, tally *counts)
{
	const unsigned state = gsl_rng_uniform_int(random, STATES);
	cp_members treatments[NODES] = {0};
	cp_members outcomes[NODES] = {[NODES - 1] = TRUE};
	g_autoptr(cp_diagram) diagram = NULL;
	g_autoptr(cp_identification) answer = NULL;
	double joint[STATES];
	double real;

	treatments[gsl_rng_uniform_int(random, NODES - 2)] = TRUE;
	treatments[gsl_rng_uniform_int(random, NODES - 2)] |= gsl_rng_uniform(random) < 0.3;
	outcomes[NODES - 2] = gsl_rng_uniform(random) < 0.3;
	diagram = cp_diagram_new(truth->graph, outcomes, NULL);
	answer = cp_identify(diagram, treatments, outcomes);
	if (!answer->formula) {
		g_assert_true(cp_members_meet(diagram, answer->hedge, treatments));
		g_assert_null(
			cp_find_adjustment(diagram, treatments, outcomes, CP_ADJUST_OPTIMALLY));
		g_assert_null(cp_find_front_door(diagram, treatments, outcomes));
		counts->refused++;
		return;
	}
	intervene(truth, mask_of(treatments), state, joint);
	real = margin(joint, mask_of(outcomes), state);
	g_assert_cmpfloat_with_epsilon(evaluate(truth, answer->formula, state), real, 1e-9);
	for (size_t kind = 0; kind < 2 && answer->adjustment; kind++) {
		const unsigned covariates =
			mask_of(kind ? answer->adjustment : answer->optimal_adjustment);

		g_assert_cmpfloat_with_epsilon(
			adjust(truth, mask_of(treatments), mask_of(outcomes), covariates, state),
			real, 1e-9);
	}
	counts->adjusted += answer->adjustment != NULL;
	counts->others += answer->adjustment == NULL;
}

static void test_formulas_give_the_real_effect(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autofree model *truth = g_new(model, 1);
	tally counts = {0};

	for (size_t trial = 0; trial < 2000; trial++) {
		make_model(truth, random);
		check_query(truth, random, &counts);
		cp_graph_free(truth->graph);
	}
	g_assert_cmpuint(counts.refused, >, 100);
	g_assert_cmpuint(counts.adjusted, >, 100);
	g_assert_cmpuint(counts.others, >, 100);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/identify/formulas", test_formulas_give_the_real_effect);
	return g_test_run();
}
