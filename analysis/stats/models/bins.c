/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/bins.h"

#include "analysis/stats/summary.h"

#define MAX_BINS 128

typedef struct {
	/* The greatest value of each bin but the last; NULL where levels are the bins. */
	double *bounds;
	size_t bin_count;
	gboolean is_nominal;
} feature_bins;

struct cp_binning {
	size_t feature_count;
	feature_bins features[];
};

static feature_bins bin_numbers(const double *values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(values, count);
	feature_bins own = {.bounds = g_new(double, MAX_BINS), .bin_count = 1};

	for (size_t rank = 1; rank < count; rank++) {
		const double value = values[order[rank]];
		const double previous = values[order[rank - 1]];

		if (value > previous && rank * MAX_BINS >= own.bin_count * count) {
			const double middle = previous / 2 + value / 2;

			own.bounds[own.bin_count++ - 1] = middle < value ? middle : previous;
		}
	}
	return own;
}

cp_binning *cp_binning_new(const cp_design *design)
{
	const size_t count = cp_design_feature_count(design);
	cp_binning *binning = g_malloc(sizeof(*binning) + count * sizeof(feature_bins));

	binning->feature_count = count;
	for (size_t feature = 0; feature < count; feature++) {
		const feature_bins levels = {
			.bin_count = cp_design_level_count(design, feature),
			.is_nominal = cp_design_kind(design, feature) == CP_FEATURE_NOMINAL,
		};

		binning->features[feature] =
			levels.bin_count > 0 && levels.bin_count <= INT16_MAX
				? levels
				: bin_numbers(cp_design_values(design, feature),
					      cp_design_row_count(design));
	}
	return binning;
}

void cp_binning_free(cp_binning *binning)
{
	for (size_t feature = 0; binning && feature < binning->feature_count; feature++) {
		g_free(binning->features[feature].bounds);
	}
	g_free(binning);
}

size_t cp_binning_bin_count(const cp_binning *binning, size_t feature)
{
	return binning->features[feature].bin_count;
}

gboolean cp_binning_is_nominal(const cp_binning *binning, size_t feature)
{
	return binning->features[feature].is_nominal;
}

static size_t find_bin(const feature_bins *own, double value)
{
	size_t bin = 0;

	for (size_t span = own->bin_count; span > 1; span -= span / 2) {
		bin += value > own->bounds[bin + span / 2 - 1] ? span / 2 : 0;
	}
	return bin;
}

cp_binned *cp_binning_apply(const cp_binning *binning, const cp_design *design)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t stride = (row_count + CP_BIN_LANES - 1) / CP_BIN_LANES * CP_BIN_LANES;
	cp_binned *binned =
		g_malloc0(sizeof(*binned) + binning->feature_count * stride * sizeof(int16_t));

	binned->row_count = row_count;
	binned->stride = stride;
	for (size_t feature = 0; feature < binning->feature_count; feature++) {
		const feature_bins *own = &binning->features[feature];
		const double *values = cp_design_values(design, feature);

		for (size_t row = 0; row < row_count; row++) {
			binned->bins[feature * stride + row] =
				(int16_t)(own->bounds ? find_bin(own, values[row])
						      : (size_t)values[row]);
		}
	}
	return binned;
}
