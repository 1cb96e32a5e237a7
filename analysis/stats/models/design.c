/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/design.h"

typedef struct {
	cp_feature_kind kind;
	size_t level_count;
	double *values;
} design_feature;

struct cp_design {
	size_t row_count;
	GArray *features;
	size_t *times;
	size_t *groups;
};

static design_feature *feature_at(const cp_design *design, size_t feature)
{
	return &g_array_index(design->features, design_feature, feature);
}

/* Returns the new feature's values, for the caller to fill. */
static double *add_feature(cp_design *design, cp_feature_kind kind, size_t level_count)
{
	const design_feature feature = {kind, level_count, g_new(double, design->row_count)};

	g_array_append_val(design->features, feature);
	return feature.values;
}

cp_design *cp_design_new(size_t row_count)
{
	cp_design *design = g_new0(cp_design, 1);

	design->row_count = row_count;
	design->features = g_array_new(FALSE, FALSE, sizeof(design_feature));
	return design;
}

void cp_design_free(cp_design *design)
{
	if (design) {
		for (size_t feature = 0; feature < design->features->len; feature++) {
			g_free(feature_at(design, feature)->values);
		}
		g_array_unref(design->features);
		g_free(design->times);
		g_free(design->groups);
		g_free(design);
	}
}

size_t cp_design_add_numbers(cp_design *design, const double *values)
{
	double *stored = add_feature(design, CP_FEATURE_NUMBER, 0);

	for (size_t row = 0; row < design->row_count; row++) {
		stored[row] = values[row];
	}
	return design->features->len - 1;
}

size_t cp_design_add_levels(cp_design *design, const int *levels, size_t level_count,
			    gboolean is_ordered)
{
	double *stored = add_feature(design, is_ordered ? CP_FEATURE_ORDERED : CP_FEATURE_NOMINAL,
				     level_count);

	for (size_t row = 0; row < design->row_count; row++) {
		stored[row] = levels[row];
	}
	return design->features->len - 1;
}

static size_t *select_labels(const size_t *labels, const size_t *rows, size_t count)
{
	size_t *selection = labels ? g_new(size_t, count) : NULL;

	for (size_t index = 0; labels && index < count; index++) {
		selection[index] = labels[rows ? rows[index] : index];
	}
	return selection;
}

void cp_design_set_times(cp_design *design, const size_t *times)
{
	g_free(design->times);
	design->times = select_labels(times, NULL, design->row_count);
}

void cp_design_set_groups(cp_design *design, const size_t *groups)
{
	g_free(design->groups);
	design->groups = select_labels(groups, NULL, design->row_count);
}

const size_t *cp_design_times(const cp_design *design)
{
	return design->times;
}

const size_t *cp_design_groups(const cp_design *design)
{
	return design->groups;
}

cp_design *cp_design_select_rows(const cp_design *design, const size_t *rows, size_t count)
{
	cp_design *selection = cp_design_new(count);

	for (size_t feature = 0; feature < design->features->len; feature++) {
		const design_feature *source = feature_at(design, feature);
		double *stored = add_feature(selection, source->kind, source->level_count);

		for (size_t index = 0; index < count; index++) {
			stored[index] = source->values[rows ? rows[index] : index];
		}
	}
	selection->times = select_labels(design->times, rows, count);
	selection->groups = select_labels(design->groups, rows, count);
	return selection;
}

cp_design *cp_design_copy(const cp_design *design)
{
	return cp_design_select_rows(design, NULL, design->row_count);
}

cp_design *cp_design_select_features(const cp_design *design, const gboolean *is_kept)
{
	cp_design *selection = cp_design_new(design->row_count);

	for (size_t feature = 0; feature < design->features->len; feature++) {
		design_feature copy = *feature_at(design, feature);

		if (is_kept[feature]) {
			copy.values = g_memdup2(copy.values, design->row_count * sizeof(double));
			g_array_append_val(selection->features, copy);
		}
	}
	cp_design_set_groups(selection, design->groups);
	return selection;
}

cp_design *cp_design_slice(const cp_design *design, size_t first, size_t count)
{
	g_autofree gboolean *is_kept = g_new(gboolean, design->features->len);

	for (size_t feature = 0; feature < design->features->len; feature++) {
		is_kept[feature] = feature >= first && feature < first + count;
	}
	return cp_design_select_features(design, is_kept);
}

size_t *cp_design_strata(const cp_design *design)
{
	const size_t width = design->features->len;
	g_autoptr(GHashTable) first_rows = g_hash_table_new_full(
		g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	size_t *strata = g_new(size_t, design->row_count);

	for (size_t row = 0; row < design->row_count; row++) {
		double *values = g_new(double, width);
		g_autoptr(GBytes) key = NULL;
		const size_t *first;

		for (size_t feature = 0; feature < width; feature++) {
			values[feature] = feature_at(design, feature)->values[row];
		}
		key = g_bytes_new_take(values, width * sizeof(double));
		first = g_hash_table_lookup(first_rows, key);
		strata[row] = first ? *first : g_hash_table_size(first_rows);
		if (!first) {
			g_hash_table_insert(first_rows, g_steal_pointer(&key), &strata[row]);
		}
	}
	return strata;
}

size_t cp_design_row_count(const cp_design *design)
{
	return design->row_count;
}

size_t cp_design_feature_count(const cp_design *design)
{
	return design->features->len;
}

cp_feature_kind cp_design_kind(const cp_design *design, size_t feature)
{
	return feature_at(design, feature)->kind;
}

size_t cp_design_level_count(const cp_design *design, size_t feature)
{
	return feature_at(design, feature)->level_count;
}

const double *cp_design_values(const cp_design *design, size_t feature)
{
	return feature_at(design, feature)->values;
}

void cp_design_set(cp_design *design, size_t row, size_t feature, double value)
{
	feature_at(design, feature)->values[row] = value;
}

void cp_design_force(cp_design *design, size_t feature, double value)
{
	for (size_t row = 0; row < design->row_count; row++) {
		cp_design_set(design, row, feature, value);
	}
}
