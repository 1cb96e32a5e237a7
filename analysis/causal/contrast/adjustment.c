/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/adjustment.h"

#include "analysis/causal/frame.h"

/* With fewer, no good window can be predicted from the others of its level. */
#define WINDOWS_PER_LEVEL 2

/* How the levels of a variable fall on the two sides. */
typedef struct {
	gboolean varies;
	size_t good_level_count;
	/* The share of the bad windows whose level a good one has too. */
	double share;
} overlap;

static overlap find_overlap(const cp_sides *sides, const cp_column *column)
{
	const int *levels = cp_column_levels(column);
	g_autofree gboolean *in_good = g_new0(gboolean, cp_column_level_count(column));
	overlap found = {0};

	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		found.varies |= levels[row] != levels[0];
		if (cp_sides_side(sides, row) == CP_SIDE_BAD) {
			found.share += in_good[levels[row]];
		} else if (!in_good[levels[row]]) {
			in_good[levels[row]] = TRUE;
			found.good_level_count++;
		}
	}
	found.share /= cp_sides_count(sides, CP_SIDE_BAD);
	return found;
}

static void add_levels(GArray *terms, const cp_column *column)
{
	for (size_t level = 0; level < cp_column_level_count(column); level++) {
		g_array_append_vals(terms, &(cp_side_term){column, (int)level}, 1);
	}
}

static void add_quantity(cp_adjustment *adjustment, const cp_column *column)
{
	g_array_append_vals(adjustment->terms, &(cp_side_term){column, CP_NO_LEVEL}, 1);
	adjustment->has_quantities = TRUE;
}

/*
 * The frame's rule says levels or quantity. Where the good windows lack levels that bad ones have,
 * numbers can still reach those by their trend. Returns whether the variable is adjusted for.
 */
static gboolean add_variable(cp_adjustment *adjustment, const cp_column *column,
			     cp_warnings *warnings)
{
	const cp_study *study = cp_sides_study(adjustment->sides);
	const overlap found = find_overlap(adjustment->sides, column);
	const gboolean is_option = cp_column_role(column) == CP_ROLE_OPTION;
	const gboolean repeats = found.good_level_count * WINDOWS_PER_LEVEL <=
				 cp_sides_count(adjustment->sides, CP_SIDE_GOOD);
	const gboolean is_mostly_shared = repeats && found.share >= 0.5;
	/* A new size is only more work, but a new setting may do anything. */
	const gboolean lacks_levels = is_option ? !is_mostly_shared : !repeats || found.share < 1;

	if (!found.varies) {
		return FALSE;
	}
	if (cp_column_is_numeric(column) && (!is_option || found.good_level_count > 1) &&
	    (lacks_levels || cp_column_is_quantity(column, cp_study_row_count(study)))) {
		add_quantity(adjustment, column);
		if (is_mostly_shared) {
			add_levels(adjustment->steps, column);
		}
		return TRUE;
	}
	if (is_mostly_shared || (repeats && !is_option)) {
		add_levels(adjustment->terms, column);
		return TRUE;
	}
	cp_warn(warnings, "unadjusted-variable", "Nothing is adjusted for %s: %s.",
		cp_study_label(study, column),
		repeats ? "the bad windows have other values, which count as part of the change"
			: "few good windows share a value");
	return FALSE;
}

cp_adjustment *cp_adjustment_new(const cp_sides *sides, const GPtrArray *work,
				 cp_warnings *warnings)
{
	static const cp_role roles[] = {CP_ROLE_FIXED, CP_ROLE_OPTION};
	const cp_study *study = cp_sides_study(sides);
	cp_adjustment *adjustment = g_new0(cp_adjustment, 1);

	adjustment->sides = sides;
	adjustment->columns = g_ptr_array_new();
	adjustment->terms = g_array_new(FALSE, FALSE, sizeof(cp_side_term));
	adjustment->steps = g_array_new(FALSE, FALSE, sizeof(cp_side_term));
	for (size_t index = 0; work && index < work->len; index++) {
		add_quantity(adjustment, work->pdata[index]);
		g_ptr_array_add(adjustment->columns, work->pdata[index]);
		adjustment->describes_work = TRUE;
	}
	for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
		for (size_t index = 0; index < cp_study_count(study, roles[role]); index++) {
			const cp_column *column = cp_study_column(study, roles[role], index);

			if (add_variable(adjustment, column, warnings)) {
				g_ptr_array_add(adjustment->columns, (void *)column);
				adjustment->describes_work |= roles[role] == CP_ROLE_FIXED;
			}
		}
	}
	return adjustment;
}

void cp_adjustment_free(cp_adjustment *adjustment)
{
	if (adjustment) {
		g_ptr_array_unref(adjustment->columns);
		g_array_unref(adjustment->terms);
		g_array_unref(adjustment->steps);
		g_free(adjustment);
	}
}
