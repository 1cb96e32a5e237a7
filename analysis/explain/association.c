/* SPDX-License-Identifier: MIT */
#include "analysis/explain/association.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "sink/ledger/names.h"

/* The chance that any trait at all is found by luck. */
#define FAMILY_LEVEL (CP_FALSE_DISCOVERY_RATE / 5)
#define FEWEST_MEMBERS 3
#define MOST_MEMBER_SHARE 0.8
/* Ranks are taken against this many of the times. */
#define MAX_RANKED 4096
/* The scores' variance is also taken over blocks of 2, 4, 8 and so on. */
#define BLOCK_SIZES 24
#define FEWEST_BLOCKS 4
/* A pace within this factor of the short windows' is steady. */
#define STEADY_FACTOR 1.3
/* So many more occurrences than usual may all have come at the end. */
#define FEW_MORE 3

struct cp_tail_scores {
	size_t count;
	double *scores;
	double mean;
	/* Per window, in sums over blocks. */
	double variances[BLOCK_SIZES];
};

static void clear_subset(void *data)
{
	g_array_unref(((cp_subset *)data)->members);
}

static void add_subset(const cp_window_evidence *evidence, const cp_trait *trait, double cut,
		       GArray *subsets)
{
	cp_subset subset = {.trait = trait, .cut = cut, .members = cp_sightings_new()};
	size_t run_count = 0;
	size_t next = G_MAXSIZE;

	for (size_t index = 0; index < trait->sightings->len; index++) {
		const cp_window_amount *sighting = cp_sighting_at(trait->sightings, index);
		/* Any span overlaps long windows more often, but does not cover more of them. */
		const double least = trait->blame.subject_kind == CP_SUBJECT_BACKGROUND
					     ? evidence->durations[sighting->window] / 2
					     : cut;

		if (sighting->amount > least) {
			run_count += sighting->window != next;
			next = sighting->window + 1;
			g_array_append_vals(subset.members, sighting, 1);
		}
	}
	subset.run_length = (double)subset.members->len / MAX(run_count, 1);
	if (subset.members->len >= FEWEST_MEMBERS &&
	    subset.members->len <= MOST_MEMBER_SHARE * evidence->count) {
		g_array_append_val(subsets, subset);
	} else {
		clear_subset(&subset);
	}
}

GArray *cp_list_subsets(const cp_window_evidence *evidence)
{
	static const double shares[] = {0.5, 0.8, 0.95, 0.99};
	GArray *subsets = g_array_new(FALSE, FALSE, sizeof(cp_subset));

	g_array_set_clear_func(subsets, clear_subset);
	for (size_t index = 0; index < evidence->traits->len; index++) {
		const cp_trait *trait = evidence->traits->pdata[index];
		g_autofree double *amounts = NULL;
		double cut = trait->least;

		add_subset(evidence, trait, cut, subsets);
		if (trait->blame.subject_kind == CP_SUBJECT_VALUE ||
		    trait->blame.subject_kind == CP_SUBJECT_BACKGROUND) {
			continue;
		}
		amounts = cp_sightings_spread(trait->sightings, evidence->count);
		for (size_t step = 0; step < G_N_ELEMENTS(shares); step++) {
			const double next =
				cp_order_statistic(amounts, evidence->count, shares[step]);

			if (next > cut) {
				cut = next;
				add_subset(evidence, trait, cut, subsets);
			}
		}
	}
	return subsets;
}

static size_t count_below(const double *sorted, size_t count, double value)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = (low + count) / 2;

		if (sorted[middle] < value) {
			low = middle + 1;
		} else {
			count = middle;
		}
	}
	return low;
}

cp_tail_scores *cp_tail_scores_new(const double *times, size_t count)
{
	const size_t ranked_count = MIN(count, MAX_RANKED);
	g_autofree size_t *rows = cp_spread_rows(count, ranked_count);
	g_autofree double *ranked = cp_select_values(times, rows, ranked_count);
	g_autofree double *sums = NULL;
	cp_tail_scores *scores = g_new0(cp_tail_scores, 1);

	gsl_sort(ranked, 1, ranked_count);
	scores->count = count;
	scores->scores = g_new(double, count);
	for (size_t window = 0; window < count; window++) {
		scores->scores[window] =
			-log1p(-(double)count_below(ranked, ranked_count, times[window]) /
			       (double)(ranked_count + 1));
	}
	scores->mean = cp_mean(scores->scores, count);
	sums = g_memdup2(scores->scores, count * sizeof(double));
	for (size_t size = 0; size < BLOCK_SIZES; size++, count /= 2) {
		const double variance =
			count >= FEWEST_BLOCKS ? ldexp(cp_variance(sums, count), -(int)size) : 0;

		scores->variances[size] =
			fmax(variance, size > 0 ? scores->variances[size - 1] : 0);
		for (size_t block = 0; block < count / 2; block++) {
			sums[block] = sums[2 * block] + sums[2 * block + 1];
		}
	}
	return scores;
}

void cp_tail_scores_free(cp_tail_scores *scores)
{
	if (scores) {
		g_free(scores->scores);
		g_free(scores);
	}
}

double cp_tail_scores_test(const cp_tail_scores *scores, const cp_subset *subset, size_t test_count)
{
	const double count = subset->members->len;
	const double rest = 1 - count / (double)scores->count;
	/* Members that are scattered at random still follow each other, in runs of 1 / rest. */
	const double clumping = fmax(2 * subset->run_length * rest - 1, 1);
	const size_t size = MIN((size_t)lround(log2(clumping)), BLOCK_SIZES - 1);
	const double variance = count * rest * scores->variances[size];
	const double expected = count * scores->mean;
	double sum = 0;
	double score = 0;

	for (size_t index = 0; index < subset->members->len; index++) {
		sum += scores->scores[cp_sighting_at(subset->members, index)->window];
	}
	score = (sum - expected) / sqrt(variance);
	if (!(variance > 0 && score > 2)) {
		return 0;
	}
	return gsl_cdf_gamma_Q(sum, expected * expected / variance, variance / expected) <=
			       FAMILY_LEVEL / (double)test_count
		       ? score
		       : 0;
}

/* Of the windows that are as long as the subset's, the share that are in it. */
static double share_of_long(const cp_window_evidence *evidence, const cp_subset *subset)
{
	const GArray *members = subset->members;
	g_autofree double *durations = g_new(double, members->len);
	size_t longer_count = 0;
	double shortest = 0;

	for (size_t index = 0; index < members->len; index++) {
		durations[index] = evidence->durations[cp_sighting_at(members, index)->window];
	}
	shortest = cp_order_statistic(durations, members->len, 0.05);
	for (size_t window = 0; window < evidence->count; window++) {
		longer_count += evidence->durations[window] >= shortest;
	}
	return (double)members->len / (double)longer_count;
}

/* Without any order: whether the trait happens once in just the windows above some duration. */
static gboolean is_threshold(const cp_window_evidence *evidence, const cp_subset *subset)
{
	for (size_t index = 0; index < subset->members->len; index++) {
		if (cp_sighting_at(subset->members, index)->amount > subset->trait->least + 1) {
			return FALSE;
		}
	}
	return share_of_long(evidence, subset) >= 0.98;
}

/* Whether an event's name says that work is done again, which no slowness alone sets off. */
static gboolean names_a_repeat(const char *event)
{
	return g_regex_match_simple("(?<![a-z])re(try|trie|send|transmit|connect)", event,
				    G_REGEX_CASELESS, 0);
}

/*
 * Whether each further occurrence brings more time; and either other windows grow as long without
 * any, or one always brings about the same, which a clock's tick would not. Such an event reports a
 * cost just paid, as a retry does after a timeout.
 */
static gboolean reports_costs(const cp_window_evidence *evidence, const cp_subset *subset,
			      const double *times, double usual)
{
	g_autofree double *singles = g_new(double, subset->members->len);
	double excesses[2] = {0};
	size_t counts[2] = {0};
	size_t longer_count = 0;

	for (size_t index = 0; index < subset->members->len; index++) {
		const cp_window_amount *member = cp_sighting_at(subset->members, index);

		singles[counts[0]] = times[member->window] - usual;
		excesses[member->amount > 1] += times[member->window] - usual;
		counts[member->amount > 1]++;
	}
	if (subset->cut > 0 || counts[0] < FEWEST_MEMBERS || counts[1] < FEWEST_MEMBERS) {
		return FALSE;
	}
	for (size_t window = 0; window < evidence->count; window++) {
		longer_count +=
			evidence->durations[window] > evidence->usual + excesses[0] / counts[0];
	}
	return excesses[1] / counts[1] > 1.7 * excesses[0] / counts[0] &&
	       (longer_count > 1.2 * (counts[1] + 0.5 * counts[0]) ||
		cp_order_statistic(singles, counts[0], 0.75) <
			1.2 * cp_order_statistic(singles, counts[0], 0.25));
}

gboolean cp_subset_follows(const cp_window_evidence *evidence, const cp_subset *subset,
			   const double *times, const double *ends)
{
	const cp_trait *trait = subset->trait;
	const gboolean is_count = trait->blame.subject_kind == CP_SUBJECT_EVENT ||
				  trait->blame.subject_kind == CP_SUBJECT_FUNCTION;
	g_autofree double *onsets = g_new(double, subset->members->len);
	double usual = 0;
	double excess = 0;
	double later = 0;

	if (trait->is_given || trait->is_descriptive || names_a_repeat(trait->blame.subject)) {
		return FALSE;
	}
	if (!evidence->ledger || cp_sighting_at(subset->members, 0)->last == 0) {
		return !evidence->ledger && is_threshold(evidence, subset);
	}
	usual = cp_order_statistic(times, evidence->count, 0.25);
	for (size_t index = 0; index < subset->members->len; index++) {
		const cp_window_amount *member = cp_sighting_at(subset->members, index);
		const double own = fmax(times[member->window] - usual, 0);

		onsets[index] =
			is_count && trait->least > 0 && member->amount <= trait->least + FEW_MORE
				? member->last
				: member->first;
		excess += own;
		later += fmin(own, fmax(ends[member->window] - onsets[index], 0));
	}
	if (is_count && !trait->may_accumulate && reports_costs(evidence, subset, times, usual)) {
		return FALSE;
	}
	return later < excess / 2 ||
	       cp_order_statistic(onsets, subset->members->len, 0.1) >
		       1.25 * cp_order_statistic(evidence->durations, evidence->count, 0.5);
}

cp_pace cp_trait_pace(const cp_trait *trait, const double *times, size_t count)
{
	const double bound = cp_order_statistic(times, count, 0.75);
	double amounts[2] = {0};
	double spans[2] = {0};
	double expected = 0;

	for (size_t window = 0; window < count; window++) {
		spans[times[window] > bound] += times[window];
	}
	for (size_t index = 0; index < trait->sightings->len; index++) {
		const cp_window_amount *sighting = cp_sighting_at(trait->sightings, index);

		amounts[times[sighting->window] > bound] += sighting->amount;
	}
	expected = amounts[0] / spans[0] * spans[1];
	/* The allowance is three deviations of a Poisson count, on both sides. */
	if (amounts[1] >
	    STEADY_FACTOR * expected + 3 * sqrt(fabs(expected) * (1 + spans[1] / spans[0]))) {
		return CP_PACE_RISES;
	}
	return amounts[1] * STEADY_FACTOR < expected ? CP_PACE_FALLS : CP_PACE_STEADY;
}

/* Whether it comes only in windows that have already taken longer than is usual. */
static gboolean is_late(const cp_window_evidence *evidence, const cp_subset *subset)
{
	size_t late_count = 0;

	for (size_t index = 0; index < subset->members->len; index++) {
		late_count += cp_sighting_at(subset->members, index)->last > evidence->usual;
	}
	/* Of an event that all windows have, it is not known which occurrence is the extra one. */
	return subset->cut == 0 && late_count >= 0.9 * subset->members->len;
}

/*
 * Whether nearly all of a subset's windows are delayed by one named cause. The trait may then be a
 * part of that work, and nothing shows that slowness from another source would set it off.
 */
static gboolean comes_with_cause(const cp_window_evidence *evidence, const cp_subset *subset,
				 const GPtrArray *causes)
{
	for (size_t cause = 0; cause < causes->len; cause++) {
		const cp_finding *finding = causes->pdata[cause];
		g_autofree double *delays = cp_finding_spread(finding, evidence->count);
		size_t hit_count = 0;

		for (size_t index = 0; index < subset->members->len; index++) {
			hit_count += delays[cp_sighting_at(subset->members, index)->window] > 0;
		}
		if (finding->blame.subject_kind != CP_SUBJECT_STAGE &&
		    hit_count >= 0.95 * subset->members->len) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean classify(const cp_window_evidence *evidence, const cp_subset *subset,
			 const GPtrArray *causes, cp_symptom_kind *kind)
{
	const cp_trait *trait = subset->trait;
	const cp_symptom_kind follows =
		evidence->ledger ? CP_SYMPTOM_FOLLOWS : CP_SYMPTOM_UNDECIDED;

	if (trait->restates) {
		*kind = trait->blame.subject_kind == CP_SUBJECT_VALUE ? follows
								      : CP_SYMPTOM_RESTATES;
		return TRUE;
	}
	if (trait->may_accumulate &&
	    cp_trait_pace(trait, evidence->durations, evidence->count) == CP_PACE_STEADY) {
		*kind = CP_SYMPTOM_ACCUMULATES;
		return TRUE;
	}
	*kind = follows;
	/* What slowness sets off, most of the slow windows have. */
	return share_of_long(evidence, subset) > 0.75 &&
	       (!evidence->ledger || is_late(evidence, subset)) &&
	       (cp_field_role_of(trait->blame.subject) == CP_FIELD_ROLE_OUTCOME ||
		!comes_with_cause(evidence, subset, causes)) &&
	       cp_subset_follows(evidence, subset, evidence->durations, evidence->durations);
}

/* The fields of an event that few windows have say no more than that event does. */
static gboolean is_field_of_rare_event(const cp_window_evidence *evidence, const cp_trait *trait)
{
	for (size_t index = 0; trait->event && index < evidence->traits->len; index++) {
		const cp_trait *other = evidence->traits->pdata[index];

		if (other->blame.subject == trait->event ||
		    (other->blame.subject_kind == CP_SUBJECT_FUNCTION &&
		     strstr(trait->event, other->blame.subject))) {
			return TRUE;
		}
	}
	return FALSE;
}

void cp_find_symptoms(const cp_window_evidence *evidence, const GArray *subsets,
		      const GPtrArray *causes, GArray *symptoms)
{
	g_autoptr(cp_tail_scores) scores = cp_tail_scores_new(evidence->durations, evidence->count);
	const cp_trait *done = NULL;

	for (size_t index = 0; index < subsets->len; index++) {
		const cp_subset *subset = &g_array_index(subsets, cp_subset, index);
		cp_symptom symptom = {.subject = subset->trait->blame.subject,
				      .window_count = subset->members->len};

		/* What the kernel does for a wait is a part of that wait. */
		if (subset->trait == done || (evidence->ledger && subset->trait->may_accumulate) ||
		    cp_tail_scores_test(scores, subset, subsets->len) == 0) {
			continue;
		}
		done = subset->trait;
		if (!is_field_of_rare_event(evidence, done) &&
		    classify(evidence, subset, causes, &symptom.kind)) {
			g_array_append_val(symptoms, symptom);
		}
	}
}
