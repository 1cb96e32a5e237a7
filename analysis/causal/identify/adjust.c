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
} walk;

/* The nodes on directed paths from the treatments to the outcomes, with the outcomes reached. */
static cp_members *find_causal_nodes(const cp_diagram *diagram, const cp_members *treatments,
				     const cp_members *outcomes)
{
	g_autofree cp_members *untreated = cp_members_others(diagram, treatments);
	g_autofree cp_members *causes = cp_diagram_reach(diagram, outcomes, CP_PARENTS, untreated);
	cp_members *causal = cp_diagram_reach(diagram, treatments, CP_CHILDREN, NULL);

	cp_members_keep(diagram, causal, causes);
	return causal;
}

/* Node n has two entries: 2n by a tail, and 2n + 1 by an arrowhead. */
static size_t next_entry(size_t entry, size_t *cursor, const void *data)
{
	const walk *state = data;
	const size_t node = entry / 2;
	size_t first = 0;

	for (cp_kin kin = CP_PARENTS; kin <= CP_SIBLINGS; kin++) {
		size_t count;
		const size_t *relatives = cp_diagram_kin(state->diagram, node, kin, &count);

		if (state->stops[node] && (entry % 2 == 0 || kin == CP_CHILDREN)) {
			continue;
		}
		while (*cursor < first + count) {
			const size_t next = relatives[(*cursor)++ - first];
			const size_t from = kin == CP_PARENTS ? next : node;
			const size_t to = kin == CP_PARENTS ? node : next;

			if (state->within[next] &&
			    (kin == CP_SIBLINGS || !state->treatments[from] ||
			     !state->causal[to])) {
				return 2 * next + (kin != CP_PARENTS);
			}
		}
		first += count;
	}
	return CP_NO_NODE;
}

/*
 * All that back-door paths connect to `start`, given `stops`. Among the ancestors of the nodes
 * concerned, this is connection in the moral graph, which is m-connection.
 */
static cp_members *walk_back_doors(const cp_diagram *diagram, const cp_members *treatments,
				   const cp_members *outcomes, const cp_members *start,
				   const cp_members *stops)
{
	g_autofree cp_members *causal = find_causal_nodes(diagram, treatments, outcomes);
	g_autofree cp_members *concerned = cp_members_copy(diagram, stops);
	g_autofree cp_members *within = NULL;
	g_autofree guint8 *entered = g_new0(guint8, 2 * cp_diagram_count(diagram));
	cp_members *reached = cp_members_none(diagram);

	cp_members_add(diagram, concerned, treatments);
	cp_members_add(diagram, concerned, outcomes);
	within = cp_diagram_reach(diagram, concerned, CP_PARENTS, NULL);
	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		entered[2 * node] = start[node];
	}
	cp_mark_reachable(entered, 2 * cp_diagram_count(diagram), next_entry,
			  &(walk){diagram, treatments, causal, within, stops});
	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		reached[node] = entered[2 * node] || entered[2 * node + 1];
	}
	return reached;
}

/* The treatments, the outcomes, the causal nodes and their effects. */
static cp_members *find_forbidden(const cp_diagram *diagram, const cp_members *treatments,
				  const cp_members *outcomes)
{
	g_autofree cp_members *causal = find_causal_nodes(diagram, treatments, outcomes);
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

cp_members *cp_find_front_door(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes)
{
	g_autofree cp_members *between = find_causal_nodes(diagram, treatments, outcomes);
	g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);

	cp_members_remove(diagram, between, outcomes);
	for (size_t node = 0; node < cp_diagram_count(diagram); node++) {
		if (between[node]) {
			g_ptr_array_add(candidates, cp_members_only(diagram, node));
		}
	}
	g_ptr_array_add(candidates,
			cp_diagram_neighbours(diagram, treatments, CP_CHILDREN, between));
	g_ptr_array_add(candidates, cp_diagram_neighbours(diagram, outcomes, CP_PARENTS, between));
	g_ptr_array_add(candidates, g_steal_pointer(&between));
	for (size_t index = 0; index < candidates->len; index++) {
		if (is_front_door(diagram, treatments, candidates->pdata[index], outcomes)) {
			return g_ptr_array_steal_index(candidates, index);
		}
	}
	return NULL;
}
