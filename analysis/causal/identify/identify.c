/* SPDX-License-Identifier: MIT */
/*
 * Q[S], the kernel of a set S, is the distribution of S when all other nodes are set by force.
 * The answer is a sum over the kernels of the districts of the outcomes' untreated ancestors.
 */
#include "analysis/causal/identify/identify.h"

#include "analysis/causal/identify/adjust.h"

typedef struct {
	const cp_diagram *diagram;
	cp_algebra *algebra;
	/* The outcomes' ancestors: nothing else matters. */
	const cp_members *relevant;
} derivation;

/* Of the nodes before it, a node depends only on its district among them and on its parents. */
static cp_members *find_pillow(const cp_diagram *diagram, size_t node, const cp_members *earlier)
{
	g_autofree cp_members *start = cp_members_only(diagram, node);
	g_autofree cp_members *district = cp_diagram_reach(diagram, start, CP_SIBLINGS, earlier);
	cp_members *pillow = cp_diagram_neighbours(diagram, district, CP_PARENTS, earlier);

	cp_members_add(diagram, pillow, district);
	return pillow;
}

static const cp_formula *observed_kernel(const derivation *work, const cp_members *district)
{
	g_autofree cp_members *earlier = cp_members_none(work->diagram);
	const cp_formula *kernel = cp_formula_one(work->algebra);

	for (size_t place = 0; place < cp_diagram_count(work->diagram); place++) {
		const size_t node = cp_diagram_order(work->diagram)[place];

		if (district[node] && !cp_algebra_is_exhausted(work->algebra)) {
			g_autofree cp_members *pillow = find_pillow(work->diagram, node, earlier);

			kernel = cp_formula_times(
				work->algebra, kernel,
				cp_formula_conditional(work->algebra, node, pillow));
		}
		earlier[node] = work->relevant[node];
	}
	return kernel;
}

/* Sums over the nodes of `whole` that are not kept, effects first so that most factors vanish. */
static const cp_formula *marginalize(const derivation *work, const cp_formula *formula,
				     const cp_members *whole, const cp_members *kept)
{
	for (size_t place = cp_diagram_count(work->diagram); place-- > 0;) {
		const size_t node = cp_diagram_order(work->diagram)[place];

		if (whole[node] && !kept[node]) {
			formula = cp_formula_sum(work->algebra, formula, node);
		}
	}
	return formula;
}

/* Q[district] from Q[whole]: the product of each member's conditional given those before it. */
static const cp_formula *district_kernel(const derivation *work, const cp_formula *kernel,
					 const cp_members *whole, const cp_members *district)
{
	const cp_formula *product = cp_formula_one(work->algebra);

	for (size_t place = cp_diagram_count(work->diagram); place-- > 0;) {
		const size_t node = cp_diagram_order(work->diagram)[place];
		const cp_formula *without;

		if (!whole[node]) {
			continue;
		}
		without = cp_formula_sum(work->algebra, kernel, node);
		if (district[node]) {
			product = cp_formula_times(work->algebra,
						   cp_formula_over(work->algebra, kernel, without),
						   product);
		}
		kernel = without;
	}
	return product;
}

/* Q[target], from the district around it. NULL, with the hedge, if that cannot be narrowed to it.
 */
static const cp_formula *identify_kernel(const derivation *work, const cp_members *target,
					 cp_members **hedge)
{
	const cp_diagram *diagram = work->diagram;
	g_autofree cp_members *district =
		cp_diagram_reach(diagram, target, CP_SIBLINGS, work->relevant);
	const cp_formula *kernel = observed_kernel(work, district);

	for (;;) {
		g_autofree cp_members *ancestors =
			cp_diagram_reach(diagram, target, CP_PARENTS, district);
		const size_t ancestor_count = cp_members_count(diagram, ancestors);

		kernel = marginalize(work, kernel, district, ancestors);
		if (ancestor_count == cp_members_count(diagram, target)) {
			return kernel;
		}
		if (ancestor_count == cp_members_count(diagram, district)) {
			*hedge = g_steal_pointer(&district);
			return NULL;
		}
		g_free(district);
		district = cp_diagram_reach(diagram, target, CP_SIBLINGS, ancestors);
		kernel = district_kernel(work, kernel, ancestors, district);
	}
}

static const cp_formula *derive(const derivation *work, const cp_members *treatments,
				const cp_members *outcomes, cp_members **hedge)
{
	const cp_diagram *diagram = work->diagram;
	g_autofree cp_members *untreated = cp_members_others(diagram, treatments);
	g_autofree cp_members *needed = cp_diagram_reach(diagram, outcomes, CP_PARENTS, untreated);
	g_autofree cp_members *done = cp_members_none(diagram);
	const cp_formula *product = cp_formula_one(work->algebra);

	for (size_t place = 0; place < cp_diagram_count(diagram); place++) {
		const size_t node = cp_diagram_order(diagram)[place];
		g_autofree cp_members *start = cp_members_only(diagram, node);
		g_autofree cp_members *district = NULL;
		const cp_formula *kernel;

		if (!needed[node] || done[node]) {
			continue;
		}
		district = cp_diagram_reach(diagram, start, CP_SIBLINGS, needed);
		kernel = identify_kernel(work, district, hedge);
		if (!kernel) {
			return NULL;
		}
		product = cp_formula_times(work->algebra, product, kernel);
		cp_members_add(diagram, done, district);
	}
	return marginalize(work, product, needed, outcomes);
}

static char *explain_hedge(const cp_diagram *diagram, const cp_members *hedge,
			   const cp_members *treatments)
{
	g_autofree cp_members *treated = cp_members_copy(diagram, hedge);
	g_autofree cp_members *untreated = cp_members_copy(diagram, hedge);
	g_autofree char *causes = NULL;
	g_autofree char *effects = NULL;

	cp_members_keep(diagram, treated, treatments);
	cp_members_remove(diagram, untreated, treatments);
	causes = cp_members_text(diagram, treated);
	effects = cp_members_text(diagram, untreated);
	return g_strdup_printf(
		"Hidden common causes tie %s to %s, on the way to the outcome, so no "
		"amount of such data can tell the effect from the confounding. Record "
		"a hidden cause, or set %s at random in an experiment.",
		causes, effects, causes);
}

cp_identification *cp_identify(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes)
{
	cp_identification *result = g_new0(cp_identification, 1);
	g_autofree cp_members *relevant = cp_diagram_reach(diagram, outcomes, CP_PARENTS, NULL);
	const derivation work = {diagram, cp_algebra_new(diagram), relevant};

	result->algebra = work.algebra;
	result->has_causal_path = cp_members_meet(diagram, relevant, treatments);
	result->formula = derive(&work, treatments, outcomes, &result->hedge);
	if (!result->formula) {
		result->reason = explain_hedge(diagram, result->hedge, treatments);
		return result;
	}
	result->arbitrary = cp_formula_mentions(work.algebra, result->formula);
	cp_members_remove(diagram, result->arbitrary, treatments);
	cp_members_remove(diagram, result->arbitrary, outcomes);
	result->adjustment =
		cp_find_adjustment(diagram, treatments, outcomes, CP_ADJUST_NEAR_TREATMENTS);
	result->optimal_adjustment =
		cp_find_adjustment(diagram, treatments, outcomes, CP_ADJUST_OPTIMALLY);
	if (!result->adjustment) {
		result->front_door = cp_find_front_door(diagram, treatments, outcomes);
	}
	return result;
}

void cp_identification_free(cp_identification *identification)
{
	if (identification) {
		cp_algebra_free(identification->algebra);
		g_free(identification->arbitrary);
		g_free(identification->hedge);
		g_free(identification->reason);
		g_free(identification->adjustment);
		g_free(identification->optimal_adjustment);
		g_free(identification->front_door);
		g_free(identification);
	}
}
