/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/encoding.h"

#include <math.h>

#include "analysis/stats/summary.h"

#define QUANTILE_STEP_COUNT 4
/* Past this many levels, looking up a row's own is quicker than multiplying by all. */
#define MOST_DENSE_LEVELS 12

typedef enum {
	/* 1 at `low`, else 0. */
	SHAPE_EQUALS,
	/* From 0 at `low` to 1 at `high`, and flat outside. */
	SHAPE_RAMP,
	/* The same, but it goes on outside. */
	SHAPE_LINE,
	/* The same in logarithms. */
	SHAPE_LOGARITHM,
} column_shape;

typedef struct {
	size_t feature;
	column_shape shape;
	double low;
	/* From there to `high`, in the shape's own measure. */
	double span;
	double scale;
	double centre;
} encoded_column;

struct cp_encoding {
	size_t feature_count;
	GArray *columns;
	cp_column_layout layout;
};

static inline double shape_value(const encoded_column *column, double value)
{
	const double low = column->low;

	switch (column->shape) {
	case SHAPE_EQUALS:
		return value == low;
	case SHAPE_RAMP:
		return CLAMP((value - low) / column->span, 0, 1);
	case SHAPE_LINE:
		return (value - low) / column->span;
	case SHAPE_LOGARITHM:
		return log(fmax(value / low, 0.01)) / column->span;
	}
	g_assert_not_reached();
}

static void add_column(cp_encoding *encoding, size_t feature, column_shape shape, double low,
		       double high, double scale)
{
	const double span = shape == SHAPE_LOGARITHM ? log(high / low) : high - low;
	const encoded_column column = {feature, shape, low, span, scale, 0};

	if (shape == SHAPE_EQUALS || high > low) {
		g_array_append_val(encoding->columns, column);
	}
}

static void encode_number(cp_encoding *encoding, const cp_design *design, size_t feature,
			  cp_encoding_style style)
{
	const double *values = cp_design_values(design, feature);
	double knots[QUANTILE_STEP_COUNT + 1];

	for (size_t knot = 0; knot <= QUANTILE_STEP_COUNT; knot++) {
		knots[knot] = cp_quantile(values, cp_design_row_count(design),
					  (double)knot / QUANTILE_STEP_COUNT);
	}
	add_column(encoding, feature, SHAPE_LINE, knots[0], knots[QUANTILE_STEP_COUNT], 1);
	if (style == CP_ENCODING_PLAIN) {
		return;
	}
	if (knots[0] > 0) {
		add_column(encoding, feature, SHAPE_LOGARITHM, knots[0], knots[QUANTILE_STEP_COUNT],
			   1);
	}
	for (size_t step = 0; step < QUANTILE_STEP_COUNT; step++) {
		add_column(encoding, feature, SHAPE_RAMP, knots[step], knots[step + 1],
			   1 / sqrt(QUANTILE_STEP_COUNT));
	}
}

/* The scales put the two furthest levels of any feature about 1 apart. */
static void encode_levels(cp_encoding *encoding, const cp_design *design, size_t feature,
			  cp_encoding_style style)
{
	const size_t count = cp_design_level_count(design, feature);

	if (count <= 2) {
		add_column(encoding, feature, SHAPE_EQUALS, 1, 1, 1);
	} else if (style == CP_ENCODING_STEPS &&
		   cp_design_kind(design, feature) == CP_FEATURE_ORDERED) {
		add_column(encoding, feature, SHAPE_LINE, 0, count - 1, 1);
		for (size_t level = 0; level + 1 < count; level++) {
			add_column(encoding, feature, SHAPE_RAMP, level, level + 1,
				   1 / sqrt(count - 1));
		}
	} else {
		for (size_t level = 0; level < count; level++) {
			add_column(encoding, feature, SHAPE_EQUALS, level, level, CP_LEVEL_SCALE);
		}
	}
}

/* Levels are counted first, so that the cost does not grow with the rows times the levels. */
static void centre_columns(cp_encoding *encoding, const cp_design *design, size_t feature,
			   size_t first_column)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t level_count = cp_design_level_count(design, feature);
	const double *values = cp_design_values(design, feature);
	g_autofree size_t *counts = g_new0(size_t, level_count);

	for (size_t row = 0; counts && row < row_count; row++) {
		counts[(size_t)values[row]]++;
	}
	for (size_t index = first_column; index < encoding->columns->len; index++) {
		encoded_column *column = &g_array_index(encoding->columns, encoded_column, index);
		double sum = 0;

		for (size_t level = 0; level < level_count; level++) {
			sum += counts[level] * shape_value(column, level);
		}
		for (size_t row = 0; !counts && row < row_count; row++) {
			sum += shape_value(column, values[row]);
		}
		column->centre = sum / row_count;
	}
}

static void encode_feature(cp_encoding *encoding, const cp_design *design, size_t feature,
			   cp_encoding_style style)
{
	const size_t first_column = encoding->columns->len;

	if (cp_design_kind(design, feature) == CP_FEATURE_NUMBER) {
		encode_number(encoding, design, feature, style);
	} else {
		encode_levels(encoding, design, feature, style);
	}
	centre_columns(encoding, design, feature, first_column);
}

static gboolean is_sparse(const cp_design *design, size_t feature, cp_encoding_style style)
{
	return style == CP_ENCODING_STEPS &&
	       cp_design_kind(design, feature) == CP_FEATURE_NOMINAL &&
	       cp_design_level_count(design, feature) > MOST_DENSE_LEVELS;
}

cp_encoding *cp_encoding_new(const cp_design *design, cp_encoding_style style)
{
	cp_encoding *encoding = g_new0(cp_encoding, 1);
	cp_column_layout *layout = &encoding->layout;

	encoding->feature_count = cp_design_feature_count(design);
	encoding->columns = g_array_new(FALSE, FALSE, sizeof(encoded_column));
	for (size_t feature = 0; feature < encoding->feature_count; feature++) {
		if (!is_sparse(design, feature, style)) {
			encode_feature(encoding, design, feature, style);
		}
	}
	layout->dense_count = encoding->columns->len;
	layout->first_columns = g_new(size_t, encoding->feature_count);
	for (size_t feature = 0; feature < encoding->feature_count; feature++) {
		if (is_sparse(design, feature, style)) {
			layout->first_columns[layout->sparse_count++] = encoding->columns->len;
			encode_feature(encoding, design, feature, style);
		}
	}
	layout->shares = g_new(double, encoding->columns->len);
	for (size_t index = 0; index < encoding->columns->len; index++) {
		layout->shares[index] =
			g_array_index(encoding->columns, encoded_column, index).centre;
	}
	return encoding;
}

void cp_encoding_free(cp_encoding *encoding)
{
	if (encoding) {
		g_array_unref(encoding->columns);
		g_free(encoding->layout.first_columns);
		g_free(encoding->layout.shares);
		g_free(encoding);
	}
}

size_t cp_encoding_feature_count(const cp_encoding *encoding)
{
	return encoding->feature_count;
}

size_t cp_encoding_column_count(const cp_encoding *encoding)
{
	return encoding->columns->len;
}

size_t cp_encoding_feature(const cp_encoding *encoding, size_t column)
{
	return g_array_index(encoding->columns, encoded_column, column).feature;
}

cp_matrix *cp_encoding_apply(const cp_encoding *encoding, const cp_design *design)
{
	const encoded_column *columns = (const encoded_column *)encoding->columns->data;
	cp_matrix *matrix =
		cp_matrix_new_unset(cp_design_row_count(design), encoding->columns->len);
	g_autofree const double **values = g_new(const double *, matrix->columns);

	for (size_t index = 0; index < matrix->columns; index++) {
		values[index] = cp_design_values(design, columns[index].feature);
	}
	for (size_t row = 0; row < matrix->rows; row++) {
		double *cells = cp_matrix_row(matrix, row);

		for (size_t index = 0; index < matrix->columns; index++) {
			const encoded_column *column = &columns[index];

			cells[index] = column->scale *
				       (shape_value(column, values[index][row]) - column->centre);
		}
	}
	return matrix;
}

const cp_column_layout *cp_encoding_layout(const cp_encoding *encoding)
{
	return &encoding->layout;
}

void cp_encoding_fill(const cp_encoding *encoding, size_t column, const double *values,
		      size_t count, double *cells)
{
	const encoded_column own = g_array_index(encoding->columns, encoded_column, column);

	for (size_t row = 0; row < count; row++) {
		cells[row] = own.scale * (shape_value(&own, values[row]) - own.centre);
	}
}
