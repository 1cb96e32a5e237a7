/* SPDX-License-Identifier: MIT */
#include "analysis/regress/terms.h"

#include <math.h>

/* Interactions grow with the square of the levels; those past this many values are not tried. */
#define MAX_OPTIONAL_CELLS 4000000
#define WINDOWS_PER_LEVEL 2

typedef struct {
	const cp_sides *sides;
	size_t row_count;
	cp_adjustment *adjustment;
	/* The squares of the sizes' logarithms, which join the curved form last. */
	GPtrArray *bends;
} builder;

/* How the levels of a variable fall on the two sides. */
typedef struct {
	size_t good_level_count;
	gboolean varies;
	/* Whether most bad windows have a level that good ones have too. */
	gboolean is_shared;
} level_use;

static level_use survey_levels(const builder *build, const cp_column *column)
{
	const int *levels = cp_column_levels(column);
	g_autofree gboolean *in_good = g_new0(gboolean, cp_column_level_count(column));
	level_use use = {0};
	size_t shared_count = 0;

	for (size_t row = 0; row < build->row_count; row++) {
		use.varies |= levels[row] != levels[0];
		if (cp_sides_side(build->sides, row) == CP_SIDE_BAD) {
			shared_count += in_good[levels[row]];
		} else if (!in_good[levels[row]]) {
			in_good[levels[row]] = TRUE;
			use.good_level_count++;
		}
	}
	use.is_shared = 2 * shared_count >= cp_sides_count(build->sides, CP_SIDE_BAD);
	return use;
}

static void add_levels(builder *build, const cp_column *column, gboolean is_required)
{
	const int *levels = cp_column_levels(column);

	for (size_t level = 0; level < cp_column_level_count(column); level++) {
		for (cp_form form = 0; form < CP_FORM_COUNT; form++) {
			cp_terms *terms = &build->adjustment->forms[form];
			double *term = g_new(double, build->row_count);

			for (size_t row = 0; row < build->row_count; row++) {
				term[row] = levels[row] == (int)level;
			}
			g_ptr_array_add(is_required ? terms->required : terms->optional, term);
		}
	}
}

static void add_size(builder *build, const cp_column *column)
{
	const double *values = cp_column_numbers(column);
	cp_terms *forms = build->adjustment->forms;
	const size_t byte_count = build->row_count * sizeof(double);
	double *plain = g_malloc(byte_count);
	double *logarithms = g_malloc(byte_count);
	double *squares = g_malloc(byte_count);
	gboolean is_positive = TRUE;

	for (size_t row = 0; row < build->row_count; row++) {
		is_positive &= !(values[row] <= 0);
	}
	for (size_t row = 0; row < build->row_count; row++) {
		/* The caller leaves out the windows that lack a measure of work. */
		plain[row] = isnan(values[row]) ? 1 : values[row];
		logarithms[row] = is_positive ? log(plain[row]) : asinh(plain[row]);
		squares[row] = logarithms[row] * logarithms[row];
	}
	g_ptr_array_add(forms[CP_FORM_ADDITIVE].required, plain);
	g_ptr_array_add(forms[CP_FORM_POWER].required, logarithms);
	g_ptr_array_add(forms[CP_FORM_CURVED].required, g_memdup2(logarithms, byte_count));
	g_ptr_array_add(build->bends, squares);
	build->adjustment->has_sizes = TRUE;
}

/* Returns whether the variable is adjusted for. */
static gboolean add_variable(builder *build, const cp_column *column, cp_warnings *warnings)
{
	const level_use use = survey_levels(build, column);
	const gboolean is_option = cp_column_role(column) == CP_ROLE_OPTION;
	const gboolean repeats = use.good_level_count * WINDOWS_PER_LEVEL <=
				 cp_sides_count(build->sides, CP_SIDE_GOOD);
	const gboolean has_levels = repeats && use.is_shared;

	if (!use.varies) {
		return FALSE;
	}
	if (cp_column_is_numeric(column) &&
	    (!is_option || (!has_levels && use.good_level_count > 1))) {
		add_size(build, column);
		if (has_levels) {
			add_levels(build, column, FALSE);
		}
		return TRUE;
	}
	if (has_levels || (repeats && !is_option)) {
		add_levels(build, column, TRUE);
		return TRUE;
	}
	cp_warn(warnings, "unadjusted-variable", "Nothing is adjusted for %s: %s.",
		cp_study_label(cp_sides_study(build->sides), column),
		repeats ? "the bad windows have other values, which count as part of the change"
			: "few good windows share a value");
	return FALSE;
}

static void add_product(cp_terms *terms, const double *left, const double *right, size_t count)
{
	g_autofree double *product = g_new(double, count);
	gboolean is_empty = TRUE;

	for (size_t row = 0; row < count; row++) {
		product[row] = left[row] * right[row];
		is_empty &= product[row] == 0;
	}
	if (!is_empty) {
		g_ptr_array_add(terms->optional, g_steal_pointer(&product));
	}
}

static void add_interactions(cp_terms *terms, size_t row_count)
{
	for (size_t first = 0; first < terms->required->len; first++) {
		for (size_t second = 0; second <= first; second++) {
			if (terms->optional->len * row_count >= MAX_OPTIONAL_CELLS) {
				return;
			}
			add_product(terms, terms->required->pdata[first],
				    terms->required->pdata[second], row_count);
		}
	}
}

cp_adjustment *cp_adjustment_new(const cp_sides *sides, const GPtrArray *work,
				 cp_warnings *warnings)
{
	static const cp_role roles[] = {CP_ROLE_FIXED, CP_ROLE_OPTION};
	const cp_study *study = cp_sides_study(sides);
	cp_adjustment *adjustment = g_new0(cp_adjustment, 1);
	g_autoptr(GPtrArray) bends = g_ptr_array_new();
	builder build = {sides, cp_study_row_count(study), adjustment, bends};

	adjustment->columns = g_ptr_array_new();
	for (cp_form form = 0; form < CP_FORM_COUNT; form++) {
		adjustment->forms[form].required = g_ptr_array_new_with_free_func(g_free);
		adjustment->forms[form].optional = g_ptr_array_new_with_free_func(g_free);
	}
	for (size_t index = 0; work && index < work->len; index++) {
		add_size(&build, work->pdata[index]);
		g_ptr_array_add(adjustment->columns, work->pdata[index]);
		adjustment->describes_work = TRUE;
	}
	for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
		for (size_t index = 0; index < cp_study_count(study, roles[role]); index++) {
			const cp_column *column = cp_study_column(study, roles[role], index);

			if (add_variable(&build, column, warnings)) {
				g_ptr_array_add(adjustment->columns, (void *)column);
				adjustment->describes_work |= roles[role] == CP_ROLE_FIXED;
			}
		}
	}
	for (cp_form form = 0; form < CP_FORM_COUNT; form++) {
		add_interactions(&adjustment->forms[form], build.row_count);
	}
	g_ptr_array_extend(adjustment->forms[CP_FORM_CURVED].required, bends, NULL, NULL);
	return adjustment;
}

void cp_adjustment_free(cp_adjustment *adjustment)
{
	if (!adjustment) {
		return;
	}
	for (cp_form form = 0; form < CP_FORM_COUNT; form++) {
		g_ptr_array_unref(adjustment->forms[form].required);
		g_ptr_array_unref(adjustment->forms[form].optional);
	}
	g_ptr_array_unref(adjustment->columns);
	g_free(adjustment);
}
