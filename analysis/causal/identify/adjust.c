/* SPDX-License-Identifier: MIT */
#include "analysis/causal/identify/adjust.h"

/* A walk in the graph from which the first edge of each causal path is taken out. */
typedef struct {
	const cp_diagram *diagram;
	const cp_members *treatments;
	const cp_members *causal;
	const cp_members *within;
	/* A walk goes on from these only as from a collider. */
	const cp_members *stops;
	cp_members *reached;
	/* Two flags a node: whether it was entered by a tail, and whether by an arrowhead. */
	gboolean *entered;
	GArray *pending;
} walk;

cp_members *cp_find_causal_nodes(const cp_diagram *diagram, const cp_members *treatments,
				 const cp_members *outcomes)
{
	g_autofree cp_members *untreated = cp_members_others(diagram, treatments);
	g_autofree cp_members *causes = cp_diagram_reach(diagram, outcomes, CP_PARENTS, untreated);
	cp_members *causal = cp_diagram_reach(diagram, treatments, CP_CHILDREN, NULL);

	cp_members_keep(diagram, causal, causes);
	return causal;
}

static void enter(walk *state, size_t node, gboolean by_arrowhead)
{
	const size_t entry = 2 * node + by_arrowhead;

	if (state->within[node] && !state->entered[entry]) {
		state->entered[entry] = state->reached[node] = TRUE;
		g_array_append_val(state->pending, entry);
	}
}

static void step(walk *state, size_t node, cp_kin kin)
{
	size_t count;
	const size_t *relatives = cp_diagram_kin(state->diagram, node, kin, &count);

	for (size_t index = 0; index < count; index++) {
		const size_t from = kin == CP_PARENTS ? relatives[index] : node;
		const size_t to = kin == CP_PARENTS ? node : relatives[index];

		if (kin == CP_SIBLINGS || !state->treatments[from] || !state->causal[to]) {
			enter(state, relatives[index], kin != CP_PARENTS);
		}
	}
}

/*
 * All that back-door paths connect to `start`, given `stops`. Among the ancestors of the nodes
 * concerned, this is connection in the moral graph, which is m-connection.
 */
static cp_members *walk_back_doors(const cp_diagram *diagram, const cp_members *treatments,
				   const cp_members *outcomes, const cp_members *start,
				   const cp_members *stops)
{
	g_autofree cp_members *causal = cp_find_causal_nodes(diagram, treatments, outcomes);
	g_autofree cp_members *concerned = cp_members_copy(diagram, stops);
	g_autofree cp_members *within = NULL;
	g_autofree gboolean *entered = g_new0(gboolean, 2 * cp_diagram_count(diagram));
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(size_t));
	walk state = {
		.diagram = diagram,
		.treatments = treatments,
		.causal = causal,
		.stops = stops,
		.reached = cp_members_none(diagram),
		.entered = entered,
		.pending = pending,
	};

	cp_members_add(diagram, concerned, treatments);
	cp_members_add(diagram, concerned, outcomes);
	state.within = within = cp_diagram_reach(diagram, concerned, CP_PARENTS, NULL);
	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		if (start[node]) {
			enter(&state, node, FALSE);
		}
	}
	for (size_t next = 0; next < pending->len; next++) {
		const size_t node = g_array_index(pending, size_t, next) / 2;
		const gboolean by_arrowhead = g_array_index(pending, size_t, next) % 2;

		if (!stops[node] || by_arrowhead) {
			step(&state, node, CP_PARENTS);
			step(&state, node, CP_SIBLINGS);
		}
		if (!stops[node]) {
			step(&state, node, CP_CHILDREN);
		}
	}
	return state.reached;
}

/* The treatments, the outcomes, the causal nodes and their effects. */
static cp_members *find_forbidden(const cp_diagram *diagram, const cp_members *treatments,
				  const cp_members *outcomes)
{
	g_autofree cp_members *causal = cp_find_causal_nodes(diagram, treatments, outcomes);
	g_autofree cp_members *untreated = cp_members_others(diagram, treatments);
	cp_members *forbidden = cp_diagram_reach(diagram, causal, CP_CHILDREN, untreated);

	cp_members_add(diagram, forbidden, treatments);
	cp_members_add(diagram, forbidden, outcomes);
	return forbidden;
}

gboolean cp_is_adjustment(const cp_diagram *diagram, const cp_members *treatments,
			  const cp_members *outcomes, const cp_members *covariates)
{
	g_autofree cp_members *forbidden = find_forbidden(diagram, treatments, outcomes);
	g_autofree cp_members *reached =
		walk_back_doors(diagram, treatments, outcomes, outcomes, covariates);

	return !cp_members_meet(diagram, covariates, forbidden) &&
	       !cp_members_meet(diagram, reached, treatments);
}

static cp_members *ancestors_of_both(const cp_diagram *diagram, const cp_members *some,
				     const cp_members *others)
{
	g_autofree cp_members *both = cp_members_copy(diagram, some);

	cp_members_add(diagram, both, others);
	return cp_diagram_reach(diagram, both, CP_PARENTS, NULL);
}

cp_members *cp_find_adjustment(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes, cp_adjustment_kind kind)
{
	g_autofree cp_members *forbidden = find_forbidden(diagram, treatments, outcomes);
	g_autofree cp_members *candidates = ancestors_of_both(diagram, treatments, outcomes);
	cp_members *nearest;

	/* If any set will do, this one will (van der Zander, Liśkiewicz and Textor, 2014). */
	cp_members_remove(diagram, candidates, forbidden);
	if (!cp_is_adjustment(diagram, treatments, outcomes, candidates)) {
		return NULL;
	}
	nearest = walk_back_doors(diagram, treatments, outcomes,
				  kind == CP_ADJUST_OPTIMALLY ? outcomes : treatments, candidates);
	cp_members_keep(diagram, nearest, candidates);
	return nearest;
}

cp_members *cp_find_mediation_covariates(const cp_diagram *diagram, const cp_members *treatments,
					 const cp_members *mediators, const cp_members *outcomes)
{
	g_autofree cp_members *effects = cp_diagram_reach(diagram, treatments, CP_CHILDREN, NULL);
	g_autofree cp_members *covariates = ancestors_of_both(diagram, mediators, outcomes);

	cp_members_remove(diagram, covariates, effects);
	cp_members_remove(diagram, covariates, mediators);
	cp_members_remove(diagram, covariates, outcomes);
	for (size_t attempt = 0; attempt < 2; attempt++) {
		g_autofree cp_members *with_treatments = cp_members_copy(diagram, covariates);

		cp_members_add(diagram, with_treatments, treatments);
		if (cp_is_adjustment(diagram, treatments, mediators, covariates) &&
		    cp_is_adjustment(diagram, mediators, outcomes, with_treatments)) {
			return g_steal_pointer(&covariates);
		}
		/* A covariate can be a collider that opens a path, so the second try has none. */
		cp_members_remove(diagram, covariates, with_treatments);
	}
	return NULL;
}

static gboolean is_front_door(const cp_diagram *diagram, const cp_members *treatments,
			      const cp_members *mediators, const cp_members *outcomes)
{
	g_autofree cp_members *around = cp_members_others(diagram, mediators);
	g_autofree cp_members *bypass = cp_diagram_reach(diagram, treatments, CP_CHILDREN, around);
	g_autofree cp_members *covariates = NULL;

	if (cp_members_count(diagram, mediators) == 0 ||
	    cp_members_meet(diagram, bypass, outcomes)) {
		return FALSE;
	}
	covariates = cp_find_mediation_covariates(diagram, treatments, mediators, outcomes);
	return covariates != NULL;
}

static cp_members *neighbours_among(const cp_diagram *diagram, const cp_members *nodes, cp_kin kin,
				    const cp_members *among)
{
	cp_members *neighbours = cp_members_none(diagram);

	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		size_t count;
		const size_t *relatives = cp_diagram_kin(diagram, node, kin, &count);

		for (size_t index = 0; nodes[node] && index < count; index++) {
			neighbours[relatives[index]] = among[relatives[index]];
		}
	}
	return neighbours;
}

cp_members *cp_find_front_door(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes)
{
	g_autofree cp_members *between = cp_find_causal_nodes(diagram, treatments, outcomes);
	g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);

	cp_members_remove(diagram, between, outcomes);
	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		if (between[node]) {
			g_ptr_array_add(candidates, cp_members_only(diagram, node));
		}
	}
	g_ptr_array_add(candidates, neighbours_among(diagram, treatments, CP_CHILDREN, between));
	g_ptr_array_add(candidates, neighbours_among(diagram, outcomes, CP_PARENTS, between));
	g_ptr_array_add(candidates, g_steal_pointer(&between));
	for (size_t index = 0; index < candidates->len; index++) {
		if (is_front_door(diagram, treatments, candidates->pdata[index], outcomes)) {
			return g_ptr_array_steal_index(candidates, index);
		}
	}
	return NULL;
}
