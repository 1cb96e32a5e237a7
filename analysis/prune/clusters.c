/* SPDX-License-Identifier: MIT */
#include "analysis/prune/clusters.h"

#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"

#define LEAST_SIMILARITY 0.7

/* A row per listed probe: its counts' ranks, centred and of length 1, or zeros. */
static cp_matrix *standardize_ranks(const cp_probes *probes, const GArray *listed)
{
	const size_t count = probes->window_count;
	cp_matrix *rows = cp_matrix_new(listed->len, count);

	for (size_t index = 0; index < listed->len; index++) {
		const double *counts = probes->all[g_array_index(listed, guint, index)].counts;
		g_autofree double *values = cp_midranks(counts, count);
		const double mean = cp_mean(values, count);
		const double length = sqrt(cp_variance(values, count) * (count - 1));

		for (size_t row = 0; length > 0 && row < count; row++) {
			cp_matrix_row(rows, index)[row] = (values[row] - mean) / length;
		}
	}
	return rows;
}

/* Clusters go by the position of their first member. Size 0 is one that cannot grow any more. */
typedef struct {
	cp_matrix *similarities;
	double *sizes;
	gboolean *is_absorbed;
} clustering;

/* The most similar cluster, `previous` on a tie, or SIZE_MAX if none is similar enough. */
static size_t find_nearest(const clustering *state, size_t cluster, size_t previous)
{
	const double *row = cp_matrix_row(state->similarities, cluster);
	double best = previous == SIZE_MAX ? LEAST_SIMILARITY : row[previous];
	size_t nearest = previous;

	for (size_t other = 0; other < state->similarities->rows; other++) {
		if (other != cluster && state->sizes[other] > 0 && row[other] > best) {
			best = row[other];
			nearest = other;
		}
	}
	return nearest;
}

static void merge(clustering *state, size_t first, size_t second)
{
	const double share = state->sizes[first] / (state->sizes[first] + state->sizes[second]);
	double *kept = cp_matrix_row(state->similarities, first);
	const double *absorbed = cp_matrix_row(state->similarities, second);

	for (size_t other = 0; other < state->similarities->rows; other++) {
		kept[other] = share * kept[other] + (1 - share) * absorbed[other];
		cp_matrix_row(state->similarities, other)[first] = kept[other];
	}
	state->sizes[first] += state->sizes[second];
	state->sizes[second] = 0;
	state->is_absorbed[second] = TRUE;
}

/* The nearest-neighbour chain, which takes quadratic time. */
static void link_clusters(clustering *state)
{
	const size_t count = state->similarities->rows;
	g_autofree size_t *chain = g_new(size_t, count + 1);
	size_t length = 0;

	for (size_t start = 0; start < count;) {
		size_t last;
		size_t previous;
		size_t nearest;

		if (length == 0 && state->sizes[start] == 0) {
			start++;
			continue;
		}
		if (length == 0) {
			chain[length++] = start;
		}
		last = chain[length - 1];
		previous = length > 1 ? chain[length - 2] : SIZE_MAX;
		nearest = find_nearest(state, last, previous);
		if (nearest == SIZE_MAX) {
			state->sizes[last] = 0;
			length--;
		} else if (nearest == previous) {
			merge(state, MIN(last, previous), MAX(last, previous));
			length -= 2;
		} else {
			chain[length++] = nearest;
		}
	}
}

void cp_probes_remove_correlated(const cp_probes *probes, GArray *listed)
{
	const size_t count = listed->len;
	g_autoptr(cp_matrix) ranks = standardize_ranks(probes, listed);
	g_autoptr(cp_matrix) similarities = NULL;
	g_autofree double *sizes = g_new(double, count);
	g_autofree gboolean *is_absorbed = g_new0(gboolean, count);

	if (count < 2) {
		return;
	}
	similarities = cp_matrix_times_transposed(ranks, ranks);
	for (size_t row = 0; row < count; row++) {
		sizes[row] = 1;
		for (size_t column = 0; column <= row; column++) {
			const double similarity = fabs(cp_matrix_row(similarities, row)[column]);

			cp_matrix_row(similarities, row)[column] = similarity;
			cp_matrix_row(similarities, column)[row] = similarity;
		}
	}
	link_clusters(&(clustering){similarities, sizes, is_absorbed});
	for (size_t index = count; index > 0; index--) {
		if (is_absorbed[index - 1]) {
			g_array_remove_index(listed, index - 1);
		}
	}
}
