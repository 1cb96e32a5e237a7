/* SPDX-License-Identifier: MIT */
#include "analysis/causal/balance.h"

#include <math.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/screening.h"
#include "analysis/stats/summary.h"

/* The share of a contrast's squared length that may lie where the plan says nothing. */
#define UNSEEN_SHARE 0.01
/* With fewer rows than this no effect stands out, and with fewer factors none can be spared. */
#define LEAST_SCREENING_ROWS 16
#define LEAST_SCREENED_FACTORS 8
/* At so many parameters per row, adjusting for all of them triples a variance. */
#define CROWDED_SHARE (2.0 / 3)

/* A curve may take terms while it leaves so many rows to spare. */
#define LEAST_SPARE_ROWS 5

/* The fit on some of the frame's factors. */
typedef struct {
	/* The factor that each feature is. */
	size_t *factors;
	/* One row. */
	cp_design *design;
	cp_encoding *encoding;
	cp_fit *fit;
	/* Its rows are the encoded columns, and its terms the sums of them that are always 0. */
	cp_fit *null_space;
} factor_fit;

struct cp_balance {
	const cp_frame *frame;
	/* NULL if the frame needs screening: then each change gets its own, from the rest. */
	factor_fit *whole;
	cp_design *design;
	gboolean *partners;
	const gboolean *is_kept;
};

gboolean cp_needs_screening(const cp_frame *frame)
{
	const size_t count = cp_frame_independent_count(frame);

	return count >= LEAST_SCREENING_ROWS &&
	       cp_frame_factor_count(frame) >= LEAST_SCREENED_FACTORS &&
	       (double)cp_frame_parameter_count(frame) > CROWDED_SHARE * (double)count;
}

static cp_fit *find_null_space(const cp_fit *fit, size_t width)
{
	cp_fit *null_space = cp_fit_new_without_intercept(NULL, width);
	g_autofree double *direction = g_new(double, width);

	for (size_t spanned = 0; spanned < width; spanned++) {
		if (cp_fit_has(fit, spanned)) {
			continue;
		}
		for (size_t term = 0; term < width; term++) {
			direction[term] =
				cp_fit_has(fit, term) ? cp_fit_slope_of(fit, spanned, term) : 0;
		}
		direction[spanned] = -1;
		cp_fit_take(null_space, cp_fit_offer(null_space, direction));
	}
	return null_space;
}

static void clear_fit(void *data)
{
	factor_fit *line = data;

	g_free(line->factors);
	cp_design_free(line->design);
	cp_encoding_free(line->encoding);
	cp_fit_free(line->fit);
	cp_fit_free(line->null_space);
}

static void release_fit(factor_fit *line)
{
	g_atomic_rc_box_release_full(line, clear_fit);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(factor_fit, release_fit)

/* On the factors that are marked, or with NULL on all. */
static factor_fit *fit_factors(const cp_design *all, const gboolean *is_taken)
{
	const size_t first_row = 0;
	g_autoptr(cp_design) design = cp_screened_design(all, is_taken);
	g_autoptr(cp_matrix) points = NULL;
	factor_fit *line = g_atomic_rc_box_new0(factor_fit);
	size_t count = 0;

	line->factors = g_new(size_t, cp_design_feature_count(all));
	for (size_t factor = 0; factor < cp_design_feature_count(all); factor++) {
		if (!is_taken || is_taken[factor]) {
			line->factors[count++] = factor;
		}
	}
	line->design = cp_design_select_rows(design, &first_row, 1);
	line->encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	points = cp_encoding_apply(line->encoding, design);
	line->fit = cp_fit_new(NULL, NULL, points->rows);
	cp_fit_take_columns(line->fit, points);
	line->null_space = find_null_space(line->fit, points->columns);
	return line;
}

cp_balance *cp_balance_new_keeping(const cp_frame *frame, const size_t *rows, size_t count,
				   const gboolean *is_kept)
{
	g_autoptr(cp_design) design = cp_design_select_rows(cp_frame_design(frame), rows, count);
	cp_balance *balance = g_new0(cp_balance, 1);

	balance->frame = frame;
	if (cp_needs_screening(frame)) {
		balance->partners = cp_screen_partners(design);
		balance->is_kept = is_kept;
	} else {
		balance->whole = fit_factors(design, NULL);
	}
	balance->design = g_steal_pointer(&design);
	return balance;
}

cp_balance *cp_balance_new(const cp_frame *frame, const size_t *rows, size_t count)
{
	return cp_balance_new_keeping(frame, rows, count, NULL);
}

void cp_balance_free(cp_balance *balance)
{
	if (balance) {
		g_clear_pointer(&balance->whole, release_fit);
		cp_design_free(balance->design);
		g_free(balance->partners);
		g_free(balance);
	}
}

static factor_fit *fit_for(const cp_balance *balance, const double *choice, const double *versus)
{
	const size_t count = cp_frame_factor_count(balance->frame);
	g_autofree gboolean *is_taken = NULL;

	if (balance->whole) {
		return g_atomic_rc_box_acquire(balance->whole);
	}
	is_taken = g_new0(gboolean, count);
	for (size_t factor = 0; factor < count; factor++) {
		const gboolean is_changed = cp_choice_differs(choice, versus, factor);

		is_taken[factor] |= is_changed || (balance->is_kept && balance->is_kept[factor]);
		for (size_t other = 0; is_changed && other < count; other++) {
			is_taken[other] |= balance->partners[factor * count + other];
		}
	}
	return fit_factors(balance->design, is_taken);
}

static size_t factor_of_column(const factor_fit *line, size_t column)
{
	return line->factors[cp_encoding_feature(line->encoding, column)];
}

/* The mean encoded row under a choice. The columns are centred, so a factor left alone gives 0. */
static cp_matrix *encode_choice(const factor_fit *line, const double *choice)
{
	g_autoptr(cp_design) design = cp_design_copy(line->design);
	cp_matrix *point;

	for (size_t feature = 0; feature < cp_design_feature_count(design); feature++) {
		if (!isnan(choice[line->factors[feature]])) {
			cp_design_force(design, feature, choice[line->factors[feature]]);
		}
	}
	point = cp_encoding_apply(line->encoding, design);
	for (size_t column = 0; column < point->columns; column++) {
		if (isnan(choice[factor_of_column(line, column)])) {
			point->cells[column] = 0;
		}
	}
	return point;
}

static cp_matrix *encode_contrast(const factor_fit *line, const double *choice,
				  const double *versus)
{
	g_autoptr(cp_matrix) origin = encode_choice(line, versus);
	cp_matrix *contrast = encode_choice(line, choice);

	for (size_t column = 0; column < contrast->columns; column++) {
		contrast->cells[column] -= origin->cells[column];
	}
	return contrast;
}

double *cp_balance_weights(const cp_balance *balance, const double *choice, const double *versus)
{
	g_autoptr(factor_fit) line = fit_for(balance, choice, versus);
	g_autoptr(cp_matrix) contrast = encode_contrast(line, choice, versus);

	return cp_fit_contrast_weights(line->fit, contrast->cells);
}

/* A copy of a fit that may be shared, to add terms to. */
static cp_fit *refit(const cp_balance *balance, const factor_fit *line)
{
	g_autofree gboolean *is_taken = g_new0(gboolean, cp_frame_factor_count(balance->frame));
	g_autoptr(cp_design) design = NULL;
	g_autoptr(cp_matrix) points = NULL;
	cp_fit *fit = cp_fit_new(NULL, NULL, cp_design_row_count(balance->design));

	for (size_t feature = 0; feature < cp_design_feature_count(line->design); feature++) {
		is_taken[line->factors[feature]] = TRUE;
	}
	design = cp_screened_design(balance->design, is_taken);
	points = cp_encoding_apply(line->encoding, design);
	cp_fit_take_columns(fit, points);
	return fit;
}

/* Adds a quantity's logarithm, or itself if it has none, and the square of that. */
static void add_curve(cp_fit *fit, const double *values, size_t count, double to, double from,
		      GArray *contrast)
{
	const gboolean has_logarithm = cp_quantile(values, count, 0) > 0 && !(to <= 0 || from <= 0);
	g_autofree double *bent = g_new(double, count + 2);

	for (int power = 1; power <= 2 && cp_fit_freedom(fit) > LEAST_SPARE_ROWS; power++) {
		double step;

		for (size_t row = 0; row < count + 2; row++) {
			const double value = row < count ? values[row] : row == count ? to : from;

			bent[row] = pow(has_logarithm ? log(value) : value, power);
		}
		step = (isnan(to) ? cp_mean(bent, count) : bent[count]) -
		       (isnan(from) ? cp_mean(bent, count) : bent[count + 1]);
		cp_fit_take(fit, cp_fit_offer(fit, bent));
		g_array_append_val(contrast, step);
	}
}

double *cp_balance_curved_weights(const cp_balance *balance, const double *choice,
				  const double *versus)
{
	const size_t count = cp_design_row_count(balance->design);
	g_autoptr(factor_fit) line = fit_for(balance, choice, versus);
	g_autoptr(cp_matrix) straight = encode_contrast(line, choice, versus);
	g_autoptr(GArray) contrast = g_array_new(FALSE, FALSE, sizeof(double));
	g_autoptr(cp_fit) curved = NULL;

	g_array_append_vals(contrast, straight->cells, straight->columns);
	for (size_t factor = 0; factor < cp_frame_factor_count(balance->frame); factor++) {
		if (cp_design_kind(balance->design, factor) == CP_FEATURE_NUMBER &&
		    cp_choice_differs(choice, versus, factor)) {
			curved = curved ? curved : refit(balance, line);
			add_curve(curved, cp_design_values(balance->design, factor), count,
				  choice[factor], versus[factor], contrast);
		}
	}
	return cp_fit_contrast_weights(curved ? curved : line->fit,
				       (double *)(void *)contrast->data);
}

const char **cp_balance_aliases(const cp_balance *balance, const double *choice,
				const double *versus)
{
	g_autoptr(factor_fit) line = fit_for(balance, choice, versus);
	g_autoptr(cp_matrix) contrast = encode_contrast(line, choice, versus);
	g_autofree double *seen = cp_fit_residuals(line->null_space, contrast->cells);
	const size_t factor_count = cp_frame_factor_count(balance->frame);
	const double length = cp_dot(contrast->cells, contrast->cells, contrast->columns);
	g_autofree double *unseen_length = g_new0(double, factor_count);
	const char **names = g_new0(const char *, factor_count + 1);
	double total = 0;
	size_t count = 0;

	for (size_t column = 0; column < contrast->columns; column++) {
		const double square = pow(contrast->cells[column] - seen[column], 2);

		unseen_length[factor_of_column(line, column)] += square;
		total += square;
	}
	for (size_t factor = 0; total > UNSEEN_SHARE * length && factor < factor_count; factor++) {
		if (!cp_choice_differs(choice, versus, factor) &&
		    unseen_length[factor] > 0.1 * total / factor_count) {
			names[count++] = cp_frame_factor(balance->frame, factor)->name;
		}
	}
	return names;
}
