/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/design.h"

#include <stdint.h>
#include <string.h>

/* So many rows of a design stay in the cache. */
#define ROWS_PER_BATCH 512

typedef struct {
	cp_feature_kind kind;
	size_t level_count;
	double *values;
} design_feature;

struct cp_design {
	size_t row_count;
	GArray *features;
	/* The values of the first so many features, in one allocation. */
	double *block;
	size_t block_count;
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
		for (size_t feature = design->block_count; feature < design->features->len;
		     feature++) {
			g_free(feature_at(design, feature)->values);
		}
		g_free(design->block);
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

/* Either may be NULL, for all. It has no times or groups. */
static cp_design *select_cells(const cp_design *design, const gboolean *is_kept, const size_t *rows,
			       size_t count)
{
	cp_design *selection = cp_design_new(count);
	size_t kept = 0;

	for (size_t feature = 0; feature < design->features->len; feature++) {
		selection->block_count += !is_kept || is_kept[feature];
	}
	selection->block = g_new(double, MAX(selection->block_count * count, 1));
	g_array_set_size(selection->features, selection->block_count);
	for (size_t feature = 0; feature < design->features->len; feature++) {
		const design_feature source = *feature_at(design, feature);
		double *stored = selection->block + kept * count;

		if (is_kept && !is_kept[feature]) {
			continue;
		}
		*feature_at(selection, kept++) =
			(design_feature){source.kind, source.level_count, stored};
		if (!rows && count > 0) {
			memcpy(stored, source.values, count * sizeof(double));
		}
		for (size_t index = 0; rows && index < count; index++) {
			stored[index] = source.values[rows[index]];
		}
	}
	return selection;
}

cp_design *cp_design_select_rows(const cp_design *design, const size_t *rows, size_t count)
{
	cp_design *selection = select_cells(design, NULL, rows, count);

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
	cp_design *selection = select_cells(design, is_kept, NULL, design->row_count);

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

/* Feature by feature, in the order of their memory. */
static void hash_rows(const cp_design *design, size_t first, size_t count, uint32_t *result)
{
	uint64_t hashes[ROWS_PER_BATCH];

	memset(hashes, 0, count * sizeof(uint64_t));
	for (size_t feature = 0; feature < design->features->len; feature++) {
		const double *values = feature_at(design, feature)->values + first;

		for (size_t row = 0; row < count; row++) {
			uint64_t bits;

			memcpy(&bits, &values[row], sizeof(bits));
			bits ^= hashes[row];
			/* The multiplier is 2^64 over the golden ratio (Knuth). */
			hashes[row] = (bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
		}
	}
	for (size_t row = 0; row < count; row++) {
		result[row] = hashes[row] >> 32;
	}
}

static gboolean are_rows_equal(const cp_design *design, size_t row, size_t other)
{
	for (size_t feature = 0; feature < design->features->len; feature++) {
		const double *values = feature_at(design, feature)->values;

		if (values[row] != values[other]) {
			return FALSE;
		}
	}
	return TRUE;
}

typedef struct {
	uint32_t hash;
	/* The stratum's first row, plus 1; 0 in an empty slot. */
	uint32_t after_first;
	uint32_t number;
} stratum_slot;

/* An open hash table, at most half full. A GHashTable of rows took ten times as long. */
typedef struct {
	stratum_slot *slots;
	size_t size;
	size_t count;
} stratum_table;

static stratum_slot *find_slot(const stratum_table *table, const cp_design *design, size_t row,
			       uint32_t hash)
{
	for (size_t index = (uint64_t)hash * table->size >> 32;;
	     index = (index + 1) & (table->size - 1)) {
		stratum_slot *slot = &table->slots[index];

		if (!slot->after_first ||
		    (slot->hash == hash && are_rows_equal(design, row, slot->after_first - 1))) {
			return slot;
		}
	}
}

static void make_room(stratum_table *table, const cp_design *design, size_t more)
{
	const stratum_table old = *table;

	if (2 * (old.count + more) <= old.size) {
		return;
	}
	table->size = (size_t)2 << g_bit_storage(old.count + more);
	table->slots = g_new0(stratum_slot, table->size);
	for (size_t index = 0; index < old.size; index++) {
		const stratum_slot slot = old.slots[index];

		if (slot.after_first) {
			*find_slot(table, design, slot.after_first - 1, slot.hash) = slot;
		}
	}
	g_free(old.slots);
}

size_t *cp_design_strata(const cp_design *design)
{
	size_t *strata = g_new(size_t, design->row_count);
	stratum_table table = {0};
	uint32_t hashes[ROWS_PER_BATCH];

	for (size_t first = 0; first < design->row_count; first += ROWS_PER_BATCH) {
		const size_t count = MIN(ROWS_PER_BATCH, design->row_count - first);

		hash_rows(design, first, count, hashes);
		make_room(&table, design, count);
		for (size_t row = first; row < first + count; row++) {
			stratum_slot *slot = find_slot(&table, design, row, hashes[row - first]);

			if (!slot->after_first) {
				*slot = (stratum_slot){hashes[row - first], row + 1, table.count++};
			}
			strata[row] = slot->number;
		}
	}
	g_free(table.slots);
	return strata;
}

cp_design *cp_design_distinct(const cp_design *design, size_t **strata)
{
	g_autofree size_t *first_rows = g_new(size_t, design->row_count);
	size_t count = 0;

	*strata = cp_design_strata(design);
	for (size_t row = 0; row < design->row_count; row++) {
		if ((*strata)[row] == count) {
			first_rows[count++] = row;
		}
	}
	return cp_design_select_rows(design, first_rows, count);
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
