/* SPDX-License-Identifier: MIT */
#include "analysis/causal/overlap.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* Two settings that never ran together avoid each other if chance would do that this seldom. */
#define AVOIDANCE_LEVEL 1e-3
/* An effect may rest on the model alone for this share of the windows. */
#define MOST_UNSEEN_SHARE 0.25
#define MANY_LEVELS 6
/* Pairs cost the cube of the factors in all, so past this many only single factors are checked. */
#define MAX_PAIRED_FACTORS 64
#define WORD_BITS 64

/* Of a number with many values, those this many levels away can stand in for each other. */
static size_t nearness(const cp_frame *frame, size_t factor)
{
	const cp_design *design = cp_frame_design(frame);
	const size_t level_count = cp_design_level_count(design, factor);

	if (cp_design_kind(design, factor) == CP_FEATURE_NUMBER) {
		return 1;
	}
	return cp_design_kind(design, factor) == CP_FEATURE_ORDERED && level_count >= MANY_LEVELS
		       ? level_count / 4
		       : 0;
}

/* For each level of factor `other`, whether it avoids a level of factor `index`. */
static gboolean *find_avoiders(const cp_frame *frame, size_t index, int level, size_t other_index)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const cp_factor *other = cp_frame_factor(frame, other_index);
	const size_t row_count = cp_frame_row_count(frame);
	const int own_reach = (int)nearness(frame, index);
	const size_t reach = nearness(frame, other_index);
	g_autofree gboolean *has_met = g_new0(gboolean, other->level_count);
	gboolean *avoids = g_new(gboolean, other->level_count);
	size_t met_count = 0;

	for (size_t row = 0; row < row_count && met_count < other->level_count; row++) {
		const gboolean meets = abs(factor->levels[row] - level) <= own_reach;

		met_count += meets & !has_met[other->levels[row]];
		has_met[other->levels[row]] |= meets;
	}
	for (size_t value = 0; value < other->level_count; value++) {
		const size_t count = other->row_counts[value];

		avoids[value] = TRUE;
		for (size_t near = value - MIN(value, reach);
		     near <= value + reach && near < other->level_count; near++) {
			avoids[value] &= !has_met[near];
		}
		avoids[value] =
			avoids[value] &&
			gsl_ran_hypergeometric_pdf(0, count, row_count - count,
						   factor->row_counts[level]) < AVOIDANCE_LEVEL;
	}
	return avoids;
}

double cp_check_overlap(const cp_frame *frame, size_t index, size_t other_index,
			const double *choice, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const cp_factor *other = cp_frame_factor(frame, other_index);
	const int level = cp_factor_level_of(factor, choice[index]);
	g_autofree gboolean *avoids = find_avoiders(frame, index, level, other_index);
	const gboolean is_forced = !isnan(choice[other_index]);
	size_t unseen = 0;
	size_t example = 0;

	for (size_t value = 0; value < other->level_count; value++) {
		if (avoids[value] &&
		    (!is_forced || (int)value == cp_factor_level_of(other, choice[other_index]))) {
			unseen += is_forced ? cp_frame_row_count(frame) : other->row_counts[value];
			example = value;
		}
	}
	if (unseen > MOST_UNSEEN_SHARE * cp_frame_row_count(frame)) {
		cp_change_refuse(change, "no-overlap",
				 "%s=%s never ran with %s%s%s. Record about %d windows with both.",
				 factor->name, factor->labels[level], other->name,
				 other->is_continuous ? " near " : "=", other->labels[example],
				 CP_ADVISED_ROWS_PER_LEVEL);
	}
	return (double)unseen / cp_frame_row_count(frame);
}

/* `rows` are the setting's. Most pairs of levels are all met within a few of them. */
static double check_pair(const cp_frame *frame, const cp_factor *factor, const GArray *rows,
			 const cp_factor *left, const cp_factor *right, cp_change *change)
{
	const size_t row_count = cp_frame_row_count(frame);
	const size_t factor_count = cp_frame_factor_count(frame);
	const size_t width = right->level_count;
	const size_t cell_count = left->level_count * width;
	/* Chance has as many tries as there are pairs. */
	const double level = AVOIDANCE_LEVEL / (double)(factor_count * factor_count);
	gboolean has_met[MANY_LEVELS * MANY_LEVELS] = {0};
	size_t counts[MANY_LEVELS * MANY_LEVELS] = {0};
	size_t met_count = 0;
	size_t unseen = 0;
	size_t example = 0;

	for (size_t index = 0; index < rows->len && met_count < cell_count; index++) {
		const size_t row = g_array_index(rows, size_t, index);
		const size_t cell = left->levels[row] * width + right->levels[row];

		met_count += !has_met[cell];
		has_met[cell] = TRUE;
	}
	for (size_t row = 0; met_count < cell_count && row < row_count; row++) {
		counts[left->levels[row] * width + right->levels[row]]++;
	}
	for (size_t cell = 0; cell < cell_count; cell++) {
		if (!has_met[cell] &&
		    gsl_ran_hypergeometric_pdf(0, counts[cell], row_count - counts[cell],
					       rows->len) < level) {
			unseen += counts[cell];
			example = cell;
		}
	}
	if (unseen > MOST_UNSEEN_SHARE * row_count) {
		cp_change_refuse(
			change, "no-overlap",
			"%s=%s never ran with both %s=%s and %s=%s. Record about %d windows "
			"with all three.",
			factor->name, factor->labels[factor->levels[*(size_t *)rows->data]],
			left->name, left->labels[example / width], right->name,
			right->labels[example % width], CP_ADVISED_ROWS_PER_LEVEL);
	}
	return (double)unseen / row_count;
}

/* A factor, and for each of its levels a bit for each of a setting's first rows that has it. */
typedef struct {
	const cp_factor *factor;
	uint64_t rows_with[MANY_LEVELS];
} level_bits;

static level_bits mark_levels(const cp_factor *factor, const GArray *rows)
{
	level_bits marked = {.factor = factor};

	for (size_t index = 0; index < MIN(rows->len, WORD_BITS); index++) {
		marked.rows_with[factor->levels[g_array_index(rows, size_t, index)]] |= UINT64_C(1)
											<< index;
	}
	return marked;
}

static gboolean have_all_met(const level_bits *left, const level_bits *right)
{
	gboolean is_so = TRUE;

	for (size_t first = 0; first < left->factor->level_count; first++) {
		for (size_t second = 0; second < right->factor->level_count; second++) {
			is_so &= (left->rows_with[first] & right->rows_with[second]) != 0;
		}
	}
	return is_so;
}

double cp_check_pairs(const cp_frame *frame, size_t index, const double *choice, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	level_bits others[MAX_PAIRED_FACTORS];
	size_t count = 0;
	double unseen = 0;

	if (cp_frame_factor_count(frame) > MAX_PAIRED_FACTORS) {
		return 0;
	}
	for (size_t row = 0; !factor->is_continuous && row < cp_frame_row_count(frame); row++) {
		if (factor->levels[row] == (int)choice[index]) {
			g_array_append_val(rows, row);
		}
	}
	for (size_t other = 0; rows->len > 0 && other < cp_frame_factor_count(frame); other++) {
		const cp_factor *right = cp_frame_factor(frame, other);

		if (!isnan(choice[other]) || right->is_continuous ||
		    right->level_count >= MANY_LEVELS) {
			continue;
		}
		others[count] = mark_levels(right, rows);
		for (size_t left = 0; left < count; left++) {
			if (!have_all_met(&others[left], &others[count])) {
				unseen = fmax(unseen,
					      check_pair(frame, factor, rows, others[left].factor,
							 right, change));
			}
		}
		count++;
	}
	return unseen;
}
