/* SPDX-License-Identifier: MIT */
#include "analysis/explain/attribution.h"

#include <math.h>
#include <string.h>

#include "analysis/explain/regression.h"
#include "analysis/explain/sampled.h"
#include "analysis/stats/summary.h"

/* What holds less of all the time than this is not worth a fit, or a place among the causes. */
#define NEGLIGIBLE_SHARE 0.002
/* A part that fewer of the windows have is not paid by all, so all of it can go. */
#define COMMON_SHARE 0.75
/* A delay is felt from this share of a usual window. */
#define FELT_SHARE 0.15
/* The fewest windows whose spread says which of them are outliers. */
#define FEWEST_FOR_FENCE 10
/* Windows with and without a cause are compared at this quantile, which other causes spare. */
#define COMPARED_SHARE 0.2
/* A part varies widely from this ratio of its 40th to its 10th percentile: a log-normal of 0.67. */
#define WIDE_RATIO 2
/* Noise alone does not put this share of a part beyond its fence. */
#define STALLED_SHARE 0.01
/* A part lies where a cause acts if this much of its time does. */
#define ENCLOSED_SHARE 0.9

gboolean cp_delay_stands_out(const cp_window_evidence *evidence, size_t window, double delay)
{
	const double excess = evidence->durations[window] - evidence->usual;

	return delay > 0 && delay >= FELT_SHARE * evidence->usual && delay >= excess / 4 &&
	       excess >= delay / 2;
}

static double part_total(const cp_time_part *part)
{
	double total = 0;

	for (size_t index = 0; index < part->sightings->len; index++) {
		total += cp_sighting_at(part->sightings, index)->amount;
	}
	return total;
}

/* Whether a rare part begins only in windows that have already lost more than it takes. */
static gboolean comes_late(const cp_window_evidence *evidence, const cp_time_part *part)
{
	size_t late_count = 0;

	for (size_t index = 0; index < part->sightings->len; index++) {
		const cp_window_amount *sighting = cp_sighting_at(part->sightings, index);

		late_count += sighting->first > 1.25 * evidence->usual + sighting->amount;
	}
	return !cp_time_part_is_imposed(part) && part->sightings->len >= FEWEST_FOR_FENCE / 2 &&
	       late_count >= 0.9 * part->sightings->len;
}

/* Time without a name is claimed only for samples to name it. */
static void add_claim(cp_finding_list *findings, const cp_time_part *part,
		      const cp_window_amount *sighting, double amount, gboolean is_outlying)
{
	const cp_claim claim = {part, amount, sighting->first, sighting->window};
	cp_blame blame = part->blame;

	blame.subject = blame.subject ? blame.subject : "";
	if (amount > 0) {
		g_array_append_val(
			cp_finding_list_ensure(findings, blame, NULL, is_outlying)->claims, claim);
	}
}

static double lower_ratio(const double *values, size_t count)
{
	return cp_order_statistic(values, count, 0.4) / cp_order_statistic(values, count, 0.1);
}

/* Whether a part varies widely, and far more than the rest of its windows: noise moves all alike.
 */
static gboolean varies_widely(const cp_window_evidence *evidence, const cp_time_part *part,
			      const double *own)
{
	const size_t count = part->sightings->len;
	g_autofree double *rests = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		rests[index] = evidence->durations[cp_sighting_at(part->sightings, index)->window] -
			       own[index];
	}
	return !(lower_ratio(own, count) < fmax(WIDE_RATIO, pow(lower_ratio(rests, count), 2)));
}

/* Lets a part answer for its outliers, and for all of its time if many windows do without it. */
static void claim_excess(const cp_window_evidence *evidence, const cp_time_part *part,
			 const double *times, cp_finding_list *findings)
{
	const size_t count = part->sightings->len;
	const gboolean is_stage = part->blame.subject_kind == CP_SUBJECT_STAGE;
	const gboolean is_common = is_stage || count >= COMMON_SHARE * evidence->count;
	g_autofree double *own = g_new(double, count);
	double fence = INFINITY;
	double typical = 0;

	for (size_t index = 0; index < count; index++) {
		own[index] = times ? times[cp_sighting_at(part->sightings, index)->window]
				   : cp_sighting_at(part->sightings, index)->amount;
	}
	if (cp_time_part_is_imposed(part)) {
		typical = is_common ? cp_order_statistic(own, count, 0.25) : 0;
		fence = typical;
	} else if (count >= FEWEST_FOR_FENCE || is_common) {
		size_t outlier_count = 0;
		size_t below_count = 0;

		fence = cp_upper_fence(own, count);
		for (size_t index = 0; index < count; index++) {
			outlier_count += own[index] > fence;
		}
		/*
		 * What has a name may also be a cause by varying widely. And where it has many
		 * outliers, the smaller of its stalls hide below the fence.
		 */
		if ((!is_stage || evidence->samples) &&
		    (!is_common || outlier_count > STALLED_SHARE * count ||
		     varies_widely(evidence, part, own))) {
			fence = fmin(fence, cp_order_statistic(own, count, 0.5) + evidence->usual);
		}
		for (size_t index = 0; index < count; index++) {
			below_count += own[index] <= fence;
		}
		typical = cp_order_statistic(own, count, 0.5 * below_count / count);
	}
	for (size_t index = 0; index < count; index++) {
		const cp_window_amount *sighting = cp_sighting_at(part->sightings, index);
		const double outlying = own[index] > fence ? own[index] - typical : 0;

		add_claim(findings, part, sighting, outlying, TRUE);
		add_claim(findings, part, sighting, is_common ? 0 : own[index] - outlying, FALSE);
	}
}

static void claim_parts(const cp_window_evidence *evidence, const GArray *subsets,
			cp_finding_list *findings)
{
	const double least =
		NEGLIGIBLE_SHARE * cp_mean(evidence->durations, evidence->count) * evidence->count;
	size_t large_count = 0;

	for (size_t index = 0; index < evidence->parts->len; index++) {
		large_count += part_total(evidence->parts->pdata[index]) > least;
	}
	for (size_t index = 0; index < evidence->parts->len; index++) {
		const cp_time_part *part = evidence->parts->pdata[index];
		g_autofree double *times = NULL;

		if (part->sightings->len < COMMON_SHARE * evidence->count &&
		    comes_late(evidence, part)) {
			continue;
		}
		if (part_total(part) > least && !cp_time_part_is_imposed(part)) {
			times = cp_sightings_spread(part->sightings, evidence->count);
			cp_regress_part(evidence, subsets, large_count * subsets->len, part, times,
					findings);
		}
		if (part->blame.subject ||
		    (evidence->samples && part->blame.subject_kind == CP_SUBJECT_STAGE)) {
			claim_excess(evidence, part, times, findings);
		}
	}
}

static void scale_claims(cp_finding *finding, double factor)
{
	for (size_t index = 0; index < finding->claims->len; index++) {
		cp_finding_claim(finding, index)->amount *= factor;
	}
	finding->unit_cost *= factor;
}

/* Time that only takes the place of other time, as one branch does of another, is no delay. */
static void discount_displaced(const cp_window_evidence *evidence, cp_finding *finding)
{
	g_autofree double *delays = cp_finding_spread(finding, evidence->count);
	g_autofree double *with = g_new(double, evidence->count);
	g_autofree double *cured = g_new(double, evidence->count);
	g_autofree double *without = g_new(double, evidence->count);
	size_t hit_count = 0;
	size_t spared_count = 0;
	double claimed = 0;
	double seen = 0;

	for (size_t window = 0; window < evidence->count; window++) {
		if (delays[window] >= FELT_SHARE * evidence->usual && delays[window] > 0) {
			with[hit_count] = evidence->durations[window];
			cured[hit_count++] = evidence->durations[window] - delays[window];
		} else {
			without[spared_count++] = evidence->durations[window] - delays[window];
		}
	}
	seen = cp_order_statistic(with, hit_count, COMPARED_SHARE);
	claimed = seen - cp_order_statistic(cured, hit_count, COMPARED_SHARE);
	seen -= cp_order_statistic(without, spared_count, COMPARED_SHARE);
	if (spared_count >= FEWEST_FOR_FENCE && seen < 0.85 * claimed &&
	    claimed - seen > 3 * cp_lower_spread(without, spared_count) /
				     sqrt(MIN(hit_count, spared_count))) {
		scale_claims(finding, fmax(seen, 0) / claimed);
	}
}

/* The name with a star for each number in it, which is the same for the threads of a pool. */
static const char *family_of(const cp_window_evidence *evidence, const char *thread)
{
	g_autoptr(GString) family = g_string_new(NULL);

	for (const char *next = thread; *next; next++) {
		if (!g_ascii_isdigit(*next)) {
			g_string_append_c(family, *next);
		} else if (!g_ascii_isdigit(next[1])) {
			g_string_append_c(family, '*');
		}
	}
	return cp_window_evidence_text(evidence, "%s", family->str);
}

/* One finding for each subject; and for each pool, unless one of its threads does most of the harm.
 */
static cp_finding_list *merge(const cp_window_evidence *evidence, const cp_finding_list *findings)
{
	cp_finding_list *merged = cp_finding_list_new();
	g_autoptr(GHashTable) leaders = g_hash_table_new(NULL, NULL);

	for (size_t index = 0; index < findings->all->len; index++) {
		cp_finding *finding = findings->all->pdata[index];
		cp_blame blame = finding->blame;
		const cp_finding *leader = NULL;
		cp_finding *whole = NULL;

		if (blame.subject_kind == CP_SUBJECT_OTHER_THREAD) {
			blame.subject = family_of(evidence, blame.subject);
		} else if (blame.subject_kind == CP_SUBJECT_FUNCTION) {
			blame.kind = CP_SLOWDOWN_FUNCTION;
		}
		whole = cp_finding_list_ensure(merged, blame, finding->trait, FALSE);
		g_array_append_vals(whole->claims, finding->claims->data, finding->claims->len);
		whole->unit_cost += finding->unit_cost;
		whole->variance += finding->variance;
		leader = g_hash_table_lookup(leaders, whole);
		if (!leader || cp_finding_total(finding) > cp_finding_total(leader)) {
			g_hash_table_insert(leaders, whole, finding);
		}
	}
	g_hash_table_remove_all(merged->known);
	for (size_t index = 0; index < merged->all->len; index++) {
		cp_finding *whole = merged->all->pdata[index];
		const cp_finding *leader = g_hash_table_lookup(leaders, whole);

		if (3 * cp_finding_total(leader) >= 2 * cp_finding_total(whole)) {
			whole->blame.subject = leader->blame.subject;
		}
	}
	return merged;
}

/* The share of a part's claims that lie in windows where a cause claims the same part. */
static double enclosed_share(const cp_window_evidence *evidence, const cp_finding *piece,
			     const cp_finding *cause)
{
	g_autofree gboolean *is_hit = g_new0(gboolean, evidence->count);
	const cp_time_part *part = cp_finding_claim(piece, 0)->part;
	size_t hit_count = 0;
	double enclosed = 0;

	for (size_t index = 0; index < cause->claims->len; index++) {
		const cp_claim *claim = cp_finding_claim(cause, index);

		if (claim->part == part) {
			hit_count += !is_hit[claim->window];
			is_hit[claim->window] = TRUE;
		}
	}
	for (size_t index = 0; index < piece->claims->len; index++) {
		const cp_claim *claim = cp_finding_claim(piece, index);

		enclosed += is_hit[claim->window] && claim->part == part ? claim->amount : 0;
	}
	/* What acts in most windows encloses anything by chance. */
	return 2 * hit_count > evidence->count || piece->claims->len < FEWEST_FOR_FENCE / 2
		       ? 0
		       : enclosed / cp_finding_total(piece);
}

/* Whether a finding is only what the fit of a larger or better named one left over. */
static gboolean belongs_to(const cp_window_evidence *evidence, const cp_finding *piece,
			   const cp_finding *cause)
{
	const char *subject = cause->blame.subject;

	if (!cause->trait || piece->claims->len == 0 || cause->claims->len == 0) {
		return FALSE;
	}
	if (piece->blame.subject_kind == CP_SUBJECT_STAGE) {
		const cp_time_part *part = cp_finding_claim(piece, 0)->part;

		return g_strcmp0(part->after, subject) == 0 ||
		       g_strcmp0(part->until, subject) == 0 ||
		       enclosed_share(evidence, piece, cause) >= ENCLOSED_SHARE;
	}
	if ((piece->blame.subject_kind == CP_SUBJECT_FUNCTION ||
	     piece->blame.subject_kind == CP_SUBJECT_SAMPLED) &&
	    !piece->trait) {
		return enclosed_share(evidence, piece, cause) >= ENCLOSED_SHARE;
	}
	/* One value of a quantity, where the cost bends. */
	return piece->blame.subject_kind == CP_SUBJECT_VALUE &&
	       cause->blame.subject_kind == CP_SUBJECT_QUANTITY &&
	       g_str_has_prefix(piece->blame.subject, subject) &&
	       piece->blame.subject[strlen(subject)] == '=' &&
	       4 * cp_finding_total(piece) < cp_finding_total(cause);
}

/* The findings come with the largest first. One that is joined to another is left empty. */
static void join_pieces(const cp_window_evidence *evidence, const GPtrArray *findings)
{
	for (size_t index = 0; index < findings->len; index++) {
		cp_finding *piece = findings->pdata[index];

		for (size_t other = 0; other < findings->len; other++) {
			cp_finding *cause = findings->pdata[other];

			if (belongs_to(evidence, piece, cause)) {
				cause->unit_cost *=
					1 + cp_finding_total(piece) / cp_finding_total(cause);
				g_array_append_vals(cause->claims, piece->claims->data,
						    piece->claims->len);
				g_array_set_size(piece->claims, 0);
			}
		}
	}
}

/* A steady tax is no cause: it is small in short windows, and a small share of long ones. */
static gboolean makes_windows_slow(const cp_window_evidence *evidence, const cp_finding *finding)
{
	g_autofree double *delays = cp_finding_spread(finding, evidence->count);
	double standing = 0;

	for (size_t window = 0; window < evidence->count; window++) {
		standing +=
			cp_delay_stands_out(evidence, window, delays[window]) ? delays[window] : 0;
	}
	return 3 * standing > cp_finding_total(finding);
}

static int compare_totals(const void *left, const void *right)
{
	const double lead = cp_finding_total(*(cp_finding *const *)left) -
			    cp_finding_total(*(cp_finding *const *)right);

	return (lead < 0) - (lead > 0);
}

cp_finding_list *cp_attribute(const cp_window_evidence *evidence, const GArray *subsets)
{
	const double least =
		NEGLIGIBLE_SHARE * cp_mean(evidence->durations, evidence->count) * evidence->count;
	g_autoptr(cp_finding_list) findings = cp_finding_list_new();
	cp_finding_list *merged = NULL;

	claim_parts(evidence, subsets, findings);
	cp_samples_name_stages(evidence, findings);
	for (size_t index = 0; index < findings->all->len; index++) {
		cp_finding *finding = findings->all->pdata[index];

		if (cp_finding_total(finding) > least &&
		    (finding->trait ||
		     !cp_time_part_is_imposed(cp_finding_claim(finding, 0)->part))) {
			discount_displaced(evidence, finding);
		}
	}
	merged = merge(evidence, findings);
	for (size_t index = merged->all->len; index-- > 0;) {
		const cp_finding *finding = merged->all->pdata[index];

		if (cp_finding_total(finding) <= least || !makes_windows_slow(evidence, finding)) {
			g_ptr_array_remove_index(merged->all, index);
		}
	}
	g_ptr_array_sort(merged->all, compare_totals);
	join_pieces(evidence, merged->all);
	g_ptr_array_sort(merged->all, compare_totals);
	while (merged->all->len > 0 &&
	       ((cp_finding *)merged->all->pdata[merged->all->len - 1])->claims->len == 0) {
		g_ptr_array_remove_index(merged->all, merged->all->len - 1);
	}
	return merged;
}
