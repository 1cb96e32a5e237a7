/* SPDX-License-Identifier: MIT */
#include "sink/histogram.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Values share a bin if they agree in sign, exponent and the first ten bits of the mantissa. */
#define IGNORED_BITS 42

typedef struct {
	double largest;
	uint64_t count;
} bin;

struct cp_histogram {
	GHashTable *bins;
	uint64_t count;
};

cp_histogram *cp_histogram_new(void)
{
	cp_histogram *histogram = g_new0(cp_histogram, 1);

	histogram->bins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return histogram;
}

void cp_histogram_free(cp_histogram *histogram)
{
	if (histogram) {
		g_hash_table_unref(histogram->bins);
		g_free(histogram);
	}
}

void cp_histogram_add(cp_histogram *histogram, double value)
{
	uint64_t bits;
	void *key;
	bin *target;

	if (!isfinite(value)) {
		return;
	}
	memcpy(&bits, &value, sizeof(bits));
	key = GUINT_TO_POINTER(bits >> IGNORED_BITS);
	target = g_hash_table_lookup(histogram->bins, key);
	if (!target) {
		target = g_new0(bin, 1);
		target->largest = value;
		g_hash_table_insert(histogram->bins, key, target);
	}
	target->largest = MAX(target->largest, value);
	target->count++;
	histogram->count++;
}

static int compare_bins(const void *left_bin, const void *right_bin)
{
	const double left = ((const bin *)left_bin)->largest;
	const double right = ((const bin *)right_bin)->largest;

	return (left > right) - (left < right);
}

double cp_histogram_percentile(const cp_histogram *histogram, double percent)
{
	g_autoptr(GList) bins = g_list_sort(g_hash_table_get_values(histogram->bins), compare_bins);
	/* 99.9 is not exact in binary, and must not round a whole rank up. */
	const double rank = percent * (double)histogram->count / 100 - 1e-9;
	uint64_t seen = 0;

	for (const GList *link = bins; link; link = link->next) {
		const bin *current = link->data;

		seen += current->count;
		if ((double)seen >= rank || !link->next) {
			return current->largest;
		}
	}
	return NAN;
}
