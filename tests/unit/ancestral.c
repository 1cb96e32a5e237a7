/* SPDX-License-Identifier: MIT */
/* FCI's rules, with independence read off a known graph that has hidden and selected nodes. */

#include "analysis/causal/graph/pag.h"
#include "analysis/causal/graph/parse.h"
#include "base/numerics.h"

#define MAX_NODES 10

/* Nodes are numbered causes first. Each mask has a bit for each. */
typedef struct {
	size_t count;
	unsigned parents[MAX_NODES];
	unsigned hidden;
	unsigned selected;
} world;

static unsigned ancestors(const world *truth, unsigned nodes)
{
	for (size_t node = truth->count; node-- > 0;) {
		nodes |= nodes >> node & 1 ? truth->parents[node] : 0;
	}
	return nodes;
}

/* Separation in the moral graph of the ancestors (Lauritzen and others, 1990). */
static gboolean are_separated(const world *truth, size_t left, size_t right, unsigned given)
{
	const unsigned relevant = ancestors(truth, 1U << left | 1U << right | given);
	unsigned reached = 1U << left;

	for (size_t round = 0; round < truth->count; round++) {
		for (size_t node = 0; node < truth->count; node++) {
			const unsigned family = (truth->parents[node] | 1U << node) & ~given;

			reached |= (relevant >> node & 1) && (family & reached) ? family : 0;
		}
	}
	return !(reached >> right & 1);
}

static cp_pag *infer(const world *truth)
{
	const unsigned unseen = truth->hidden | truth->selected;
	cp_pag *pag = cp_pag_new(truth->count);

	for (size_t right = 0; right < truth->count; right++) {
		for (size_t left = 0; left < right; left++) {
			const unsigned pair = 1U << left | 1U << right;
			/* If anything separates two nodes, their ancestors do. */
			const unsigned given =
				ancestors(truth, pair | truth->selected) & ~pair & ~unseen;
			size_t separator[MAX_NODES];
			size_t size = 0;

			for (size_t node = 0; node < truth->count; node++) {
				separator[size] = node;
				size += given >> node & 1;
			}
			if (pair & unseen) {
				cp_pag_cut(pag, left, right);
			} else if (are_separated(truth, left, right, given | truth->selected)) {
				cp_pag_separate(pag, left, right, separator, size);
			}
		}
	}
	cp_pag_orient_colliders(pag);
	cp_pag_apply_rules(pag);
	return pag;
}

static void test_every_mark_is_true(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	size_t decided = 0;

	for (size_t trial = 0; trial < 3000; trial++) {
		world truth = {.count = MAX_NODES, .hidden = gsl_rng_uniform_int(random, 8)};
		g_autoptr(cp_pag) pag = NULL;

		truth.selected = trial % 3 ? 0 : 1U << (MAX_NODES - 1);
		for (size_t node = 1; node < MAX_NODES; node++) {
			truth.parents[node] = gsl_rng_uniform_int(random, 1U << node);
			truth.parents[node] &= trial % 2 ? gsl_rng_get(random) : ~0U;
		}
		pag = infer(&truth);
		for (size_t cell = 0; cell < (size_t)MAX_NODES * MAX_NODES; cell++) {
			const size_t far = cell / MAX_NODES;
			const size_t near = cell % MAX_NODES;
			const cp_mark mark = cp_pag_mark(pag, far, near);

			if (mark == CP_MARK_ARROW || mark == CP_MARK_TAIL) {
				g_assert_cmpint(
					mark == CP_MARK_TAIL, ==,
					ancestors(&truth, 1U << far | truth.selected) >> near & 1);
				decided++;
			}
		}
	}
	g_assert_cmpuint(decided, >, 30000);
}

typedef struct {
	const char *rule;
	/* Names come causes first. H is hidden, and S is selected on. */
	const char *graph;
	/* Two names with the marks between them. */
	const char *edge;
} example;

static const example examples[] = {
	{"0", "a b a->c b->c", "ao>c"},
	{"1", "a b a->c b->c c->d", "c->d"},
	{"2", "a b c e f a->e b->c c->e c->f e->f", "c->f"},
	{"3", "a->b b->c a->e b->e c->e", "bo>e"},
	{"4", "a b c d e a->e b->d b->e c->d d->e", "b->e"},
	{"5", "a->b b->c c->d a->S d->S", "b--c"},
	{"6", "a->b b->c c->d b->e a->S d->S", "b-oe"},
	{"7", "a->b b->c c->d b->e e->f a->S d->S", "e-of"},
	{"8",
	 "a b c d e f g a->c b->c a->d c->d b->e d->e a->f b->f d->f e->f "
	 "a->g b->g c->g d->g f->g",
	 "c->g"},
	{"9", "a->c a->d c->e d->e", "c->e"},
	{"10", "a->b a->c b->c a->d c->d a->e b->e d->e", "a->e"},
};

static void test_example(const void *data)
{
	const example *known = data;
	g_autoptr(cp_graph) graph = cp_graph_parse(known->graph, NULL);
	world truth = {.count = cp_graph_node_count(graph)};
	const size_t left = cp_graph_find(graph, (char[]){known->edge[0], '\0'});
	const size_t right = cp_graph_find(graph, (char[]){known->edge[3], '\0'});
	g_autoptr(cp_pag) pag = NULL;

	for (size_t node = 0; node < truth.count; node++) {
		truth.hidden |= (*cp_graph_name(graph, node) == 'H') << node;
		truth.selected |= (*cp_graph_name(graph, node) == 'S') << node;
	}
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		g_assert_cmpuint(edge->from, <, edge->to);
		truth.parents[edge->to] |= 1U << edge->from;
	}
	pag = infer(&truth);
	g_assert_cmpint(" o<-"[cp_pag_mark(pag, right, left)], ==, known->edge[1]);
	g_assert_cmpint(" o>-"[cp_pag_mark(pag, left, right)], ==, known->edge[2]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/ancestral/sound", test_every_mark_is_true);
	for (size_t index = 0; index < G_N_ELEMENTS(examples); index++) {
		g_autofree char *path = g_strconcat("/ancestral/rule-", examples[index].rule, NULL);

		g_test_add_data_func(path, &examples[index], test_example);
	}
	return g_test_run();
}
