/* SPDX-License-Identifier: MIT */
#include "analysis/causal/dependence/sequence.h"

#include "analysis/stats/summary.h"

#define NO_ROW SIZE_MAX
/* The frame orders ties by their settings, which would pass for a dependence if they were many. */
#define MOST_TIED_SHARE 0.02
/* A term for a span needs the rows to hold this many stretches of its reach. */
#define LEAST_STRETCHES 8

struct cp_sequence {
	size_t row_count;
	size_t *previous;
	/* The rows, each after its previous one. */
	size_t *order;
	gboolean has_past;
};

/* Links the rows within each level of a factor (NULL: all rows), and says if few of them tie. */
static gboolean link_rows(cp_sequence *sequence, const size_t *times, const cp_factor *factor)
{
	const size_t level_count = factor ? factor->level_count : 1;
	g_autofree size_t *latest = g_new(size_t, level_count);
	size_t ties = 0;

	for (size_t level = 0; level < level_count; level++) {
		latest[level] = NO_ROW;
	}
	for (size_t row = 0; row < sequence->row_count; row++) {
		size_t *before = &latest[factor ? factor->levels[row] : 0];

		ties += *before != NO_ROW && times[*before] == times[row];
		sequence->previous[row] = *before;
		*before = row;
	}
	return ties <= MOST_TIED_SHARE * sequence->row_count;
}

static size_t *chain_rows(const cp_sequence *sequence)
{
	g_autofree size_t *next = g_new(size_t, sequence->row_count);
	size_t *order = g_new(size_t, sequence->row_count);
	size_t count = 0;

	for (size_t row = 0; row < sequence->row_count; row++) {
		next[row] = NO_ROW;
		if (sequence->previous[row] != NO_ROW) {
			next[sequence->previous[row]] = row;
		}
	}
	for (size_t start = 0; start < sequence->row_count; start++) {
		for (size_t row = start; sequence->previous[start] == NO_ROW && row != NO_ROW;
		     row = next[row]) {
			order[count++] = row;
		}
	}
	return order;
}

cp_sequence *cp_sequence_new(const cp_frame *frame)
{
	const size_t *times = cp_design_times(cp_frame_design(frame));
	cp_sequence *sequence = g_new(cp_sequence, 1);

	sequence->row_count = cp_frame_row_count(frame);
	sequence->previous = g_new(size_t, sequence->row_count);
	sequence->has_past = times && link_rows(sequence, times, NULL);
	for (size_t index = 0; times && !sequence->has_past && index < cp_frame_factor_count(frame);
	     index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		sequence->has_past = factor->is_setting && !factor->is_option &&
				     !factor->is_continuous && link_rows(sequence, times, factor);
	}
	for (size_t row = 0; !sequence->has_past && row < sequence->row_count; row++) {
		sequence->previous[row] = NO_ROW;
	}
	sequence->order = chain_rows(sequence);
	return sequence;
}

void cp_sequence_free(cp_sequence *sequence)
{
	if (sequence) {
		g_free(sequence->previous);
		g_free(sequence->order);
		g_free(sequence);
	}
}

size_t cp_sequence_row_count(const cp_sequence *sequence)
{
	return sequence->row_count;
}

gboolean cp_sequence_has_past(const cp_sequence *sequence)
{
	return sequence->has_past;
}

size_t cp_span_reach(size_t span)
{
	static const size_t reaches[CP_SPAN_COUNT] = {1, 2, 3, 6, 16, 48};

	return reaches[span];
}

size_t cp_sequence_span_count(const cp_sequence *sequence)
{
	size_t count = 2;

	while (count < CP_SPAN_COUNT &&
	       LEAST_STRETCHES * cp_span_reach(count) <= sequence->row_count) {
		count++;
	}
	return count;
}

/* A sum slides along each chain. That of one row is taken afresh, so that it stays exact. */
static void slide(const cp_sequence *sequence, const double *values, double mean, size_t span,
		  double *past)
{
	const size_t skipped = span ? cp_span_reach(span - 1) : 0;
	const size_t reach = cp_span_reach(span);
	const double share = 1 / (double)(reach - skipped);
	const size_t *order = sequence->order;
	size_t depth = 0;
	double sum = 0;

	for (size_t place = 0; place < sequence->row_count; place++) {
		depth = sequence->previous[order[place]] == NO_ROW ? 0 : depth + 1;
		if (depth <= skipped) {
			sum = 0;
		} else if (reach == skipped + 1) {
			sum = values[order[place - reach]] - mean;
		} else {
			sum += values[order[place - skipped - 1]] -
			       (depth > reach ? values[order[place - reach - 1]] : mean);
		}
		past[order[place]] = mean + sum * share;
	}
}

double *cp_sequence_past(const cp_sequence *sequence, const double *values, size_t span)
{
	double *past = g_new(double, sequence->row_count);

	slide(sequence, values, cp_mean(values, sequence->row_count), span, past);
	return past;
}

void cp_sequence_fill_past(const cp_sequence *sequence, const double *centred, size_t span,
			   double *past)
{
	slide(sequence, centred, 0, span, past);
}

double *cp_sequence_starts(const cp_sequence *sequence)
{
	double *starts = g_new(double, sequence->row_count);

	for (size_t row = 0; row < sequence->row_count; row++) {
		starts[row] = sequence->previous[row] == NO_ROW;
	}
	return starts;
}

double *cp_sequence_switches(const cp_sequence *sequence, const cp_factor *factor)
{
	double *switches = g_new(double, sequence->row_count);

	for (size_t row = 0; row < sequence->row_count; row++) {
		const size_t before = sequence->previous[row];

		switches[row] = before != NO_ROW && factor->levels[before] != factor->levels[row];
	}
	return switches;
}
