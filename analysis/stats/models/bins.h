/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/models/design.h"

/* Each feature's values in a few bins, so that a tree finds a split in one pass over the rows. */
typedef struct cp_binning cp_binning;

/* A level is its own bin, and a number gets up to 128 that hold about as many rows each. */
cp_binning *cp_binning_new(const cp_design *design);
void cp_binning_free(cp_binning *binning);

size_t cp_binning_bin_count(const cp_binning *binning, size_t feature);
/* Whether a feature's bins are in no order. */
gboolean cp_binning_is_nominal(const cp_binning *binning, size_t feature);

/* Rows in a multiple of this can be taken by whole registers. */
#define CP_BIN_LANES 8

/* The bin of each row, feature after feature. Each is padded with zeros to such a multiple. */
typedef struct {
	size_t row_count;
	size_t stride;
	int16_t bins[];
} cp_binned;

/* For a design with the features of the first. The caller frees it with g_free(). */
cp_binned *cp_binning_apply(const cp_binning *binning, const cp_design *design);

static inline const int16_t *cp_binned_feature(const cp_binned *binned, size_t feature)
{
	return binned->bins + feature * binned->stride;
}
