/* SPDX-License-Identifier: MIT */
#include "analysis/explain/explain.h"

#include <math.h>

#include "analysis/explain/association.h"
#include "analysis/explain/attribution.h"
#include "analysis/explain/examples.h"
#include "analysis/explain/from-ledger.h"
#include "analysis/explain/from-table.h"
#include "analysis/explain/removal.h"
#include "analysis/explain/sampled.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "table/failures.h"

#define FEWEST_WINDOWS 10
#define MAX_CAUSES 12
#define MAX_SYMPTOMS 5
/* Sums of squares of such values still fit in a double. */
#define MAX_DURATION 1e100
/* A cause that hardly moves the mean is still named if it moves the tail by this much. */
#define LEAST_TAIL_PCT 5
/* However alike the windows are, none is slow below this many times the usual. */
#define LEAST_SLOW_FACTOR 1.25
/* A window counts as delayed from this share of a usual one. */
#define DELAYED_SHARE 0.05

typedef struct {
	cp_explanation *result;
	const cp_explain_options *options;
	const cp_window_evidence *evidence;
	cp_example_source source;
} explaining;

const char *cp_symptom_kind_name(cp_symptom_kind kind)
{
	static const char *const names[] = {"follows", "accumulates", "restates", "undecided"};

	return names[kind];
}

static gboolean is_slow_given(const cp_explain_options *options)
{
	return options->slow_percentile > 0 || options->slow_duration > 0;
}

static double quantile(const explaining *self, double share)
{
	return cp_order_statistic(self->evidence->durations, self->evidence->count, share);
}

/* What a slow window's extra time is counted from: the median, unless that is slow itself. */
static double normal_of(const explaining *self)
{
	return self->result->median > self->result->slow_threshold ? self->evidence->usual
								   : self->result->median;
}

static void set_threshold(const explaining *self, double threshold)
{
	self->result->slow_threshold = fmin(threshold, self->result->longest);
	self->result->slow_count = 0;
	for (size_t window = 0; window < self->evidence->count; window++) {
		self->result->slow_count += self->evidence->durations[window] > threshold;
	}
}

static void summarize(const explaining *self)
{
	const cp_window_evidence *evidence = self->evidence;
	cp_explanation *result = self->result;

	result->used_count = evidence->count;
	result->median = quantile(self, 0.5);
	result->mean = cp_mean(evidence->durations, evidence->count);
	result->p95 = quantile(self, 0.95);
	result->p99 = quantile(self, 0.99);
	result->longest = quantile(self, 1);
	result->is_too_few = evidence->count < FEWEST_WINDOWS;
	result->has_waits = evidence->has_waits;
	if (self->options->slow_percentile > 0) {
		set_threshold(self, quantile(self, self->options->slow_percentile / 100));
	} else if (self->options->slow_duration > 0) {
		set_threshold(self, self->options->slow_duration);
		result->slow_threshold = self->options->slow_duration;
	} else {
		/* Beyond the spread of the fast ones; or where they spread widely, in the top
		 * tenth. */
		set_threshold(self, fmax(LEAST_SLOW_FACTOR * evidence->usual,
					 fmin(cp_upper_fence(evidence->durations, evidence->count),
					      fmax(2 * result->median, quantile(self, 0.9)))));
	}
}

/* Whether removing it matters, and to the windows that the user called slow. */
static gboolean matters(const explaining *self, cp_finding *finding)
{
	const cp_window_evidence *evidence = self->evidence;
	g_autofree double *gains = cp_removal_gains(evidence, &finding, 1);
	const double mean_pct = 100 * cp_mean(gains, evidence->count) / self->result->mean;
	gboolean is_asked_for = !is_slow_given(self->options);

	for (size_t window = 0; window < evidence->count; window++) {
		is_asked_for |= evidence->durations[window] > self->result->slow_threshold &&
				cp_delay_stands_out(evidence, window, gains[window]);
		gains[window] = evidence->durations[window] - gains[window];
	}
	return is_asked_for && (mean_pct >= CP_LEAST_CHANGE_PCT ||
				(finding->blame.subject_kind != CP_SUBJECT_STAGE &&
				 cp_order_statistic(gains, evidence->count, 0.99) <
					 self->result->p99 * (1 - LEAST_TAIL_PCT / 100.0)));
}

static gboolean is_behind(const cp_finding *finding)
{
	return cp_finding_claim(finding, 0)->part->is_behind;
}

/* Time behind other windows goes to what prolonged those, and only the rest is a cause itself. */
static void select_findings(const explaining *self, const GPtrArray *all, GPtrArray *chosen)
{
	for (size_t index = 0; index < all->len && chosen->len < MAX_CAUSES - 1; index++) {
		if (!is_behind(all->pdata[index]) && matters(self, all->pdata[index])) {
			g_ptr_array_add(chosen, all->pdata[index]);
		}
	}
	for (size_t index = 0; index < all->len; index++) {
		if (is_behind(all->pdata[index])) {
			cp_removal_settle_queue(self->evidence, all->pdata[index],
						(cp_finding *const *)chosen->pdata, chosen->len);
			if (matters(self, all->pdata[index])) {
				g_ptr_array_add(chosen, all->pdata[index]);
			}
		}
	}
}

static void sort_by_gain(const explaining *self, GPtrArray *chosen)
{
	g_autofree void **findings = g_memdup2(chosen->pdata, chosen->len * sizeof(void *));
	g_autofree double *changes = g_new(double, chosen->len);
	g_autofree size_t *order = NULL;

	for (size_t index = 0; index < chosen->len; index++) {
		g_autofree double *gains =
			cp_removal_gains(self->evidence, (cp_finding **)&findings[index], 1);

		changes[index] = -cp_mean(gains, self->evidence->count);
	}
	order = cp_sort_order(changes, chosen->len);
	for (size_t index = 0; index < chosen->len; index++) {
		chosen->pdata[index] = findings[order[index]];
	}
}

/* The facts that come from the part with most of its time. */
static void describe_place(const explaining *self, const cp_finding *finding, cp_slowdown *cause)
{
	g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const cp_time_part *main = cp_finding_claim(finding, 0)->part;
	double most = 0;
	double waited = 0;

	for (size_t index = 0; index < finding->claims->len; index++) {
		const cp_claim *claim = cp_finding_claim(finding, index);
		double *total = g_hash_table_lookup(totals, claim->part);

		if (!total) {
			total = g_new0(double, 1);
			g_hash_table_insert(totals, (void *)claim->part, total);
		}
		*total += claim->amount;
		waited += claim->part->is_wait ? claim->amount : 0;
		main = *total > most ? claim->part : main;
		most = fmax(most, *total);
	}
	/* Time after a call is not the call's own. */
	if (cause->subject_kind == CP_SUBJECT_FUNCTION &&
	    main->blame.subject_kind == CP_SUBJECT_STAGE) {
		cause->kind = CP_SLOWDOWN_EVENT;
		cause->subject_kind = CP_SUBJECT_EVENT;
	}
	if (2 * most > cp_finding_total(finding)) {
		cause->within = main->within == cause->subject ? NULL : main->within;
		if (main->blame.kind >= CP_SLOWDOWN_DISK && main->blame.kind <= CP_SLOWDOWN_TIMER) {
			cause->kind = main->blame.kind;
		}
	}
	if (cause->subject_kind == CP_SUBJECT_OTHER_THREAD) {
		cause->holder_state = main->activity;
	}
	if (!cause->within && finding->trait && main->blame.subject_kind == CP_SUBJECT_STAGE) {
		cause->within = cp_samples_locate(self->evidence, finding);
	}
	cause->until = cause->subject_kind == CP_SUBJECT_STAGE ? main->until : NULL;
	cause->is_computing = self->evidence->has_waits && 4 * waited < cp_finding_total(finding);
}

static void describe_amounts(const explaining *self, const cp_finding *finding,
			     const double *delays, cp_slowdown *cause)
{
	const cp_window_evidence *evidence = self->evidence;
	const cp_trait *trait = finding->trait;
	g_autofree double *amounts =
		trait ? cp_sightings_spread(trait->sightings, evidence->count) : NULL;
	g_autofree double *merits = g_new0(double, evidence->count);
	double amount = 0;

	for (size_t window = 0; window < evidence->count; window++) {
		if (delays[window] > DELAYED_SHARE * evidence->usual) {
			cause->window_count++;
			cause->slow_count +=
				evidence->durations[window] > self->result->slow_threshold;
			cause->delay += delays[window];
			amount += amounts ? amounts[window] : 0;
			/* The clearest example has much of this cause, and little else. */
			merits[window] = delays[window] *
					 pow(delays[window] / evidence->durations[window], 3);
		}
	}
	cause->delay /= MAX(cause->window_count, 1);
	cause->examples = cp_choose_examples(&self->source, merits, delays);
	cause->event = trait ? trait->event : NULL;
	if (trait && (cause->subject_kind == CP_SUBJECT_QUANTITY ||
		      cause->subject_kind == CP_SUBJECT_EVENT)) {
		cause->unit_cost = finding->unit_cost;
		cause->usual_amount = cp_order_statistic(amounts, evidence->count, 0.5);
		cause->least_amount = trait->least;
		cause->hit_amount = amount / MAX(cause->window_count, 1);
	}
}

static void add_cause(const explaining *self, cp_finding *finding, double *largest)
{
	const cp_window_evidence *evidence = self->evidence;
	g_autofree double *delays = cp_finding_spread(finding, evidence->count);
	g_autofree double *gains = cp_removal_gains(evidence, &finding, 1);
	cp_slowdown cause = {
		.kind = finding->blame.kind,
		.subject_kind = finding->blame.subject_kind,
		.subject = finding->blame.subject,
		.holder_state = CP_STATE_UNKNOWN,
		.unit_cost = NAN,
		.usual_amount = NAN,
		.least_amount = NAN,
		.hit_amount = NAN,
	};
	const double gain = cp_mean(gains, evidence->count) * evidence->count;

	describe_place(self, finding, &cause);
	describe_amounts(self, finding, delays, &cause);
	cp_removal_changes(evidence, gains, finding->variance, self->options->seed, &cause.mean,
			   &cause.p99);
	for (size_t window = 0; window < evidence->count; window++) {
		cause.queued_share += delays[window] > 0 ? 0 : gains[window] / gain;
		if (gains[window] > largest[window] &&
		    gains[window] > DELAYED_SHARE * evidence->usual &&
		    2 * gains[window] >= evidence->durations[window] - normal_of(self)) {
			largest[window] = gains[window];
			g_array_index(self->result->windows, cp_explained_window, window).cause =
				(int)self->result->causes->len;
		}
	}
	g_array_append_val(self->result->causes, cause);
}

static void pass_verdicts(const cp_explanation *result)
{
	cp_change *means[MAX_CAUSES];
	cp_change *tails[MAX_CAUSES];

	for (size_t index = 0; index < result->causes->len; index++) {
		means[index] = &g_array_index(result->causes, cp_slowdown, index).mean;
		tails[index] = &g_array_index(result->causes, cp_slowdown, index).p99;
	}
	cp_pass_verdicts(means, result->causes->len, CP_GOAL_MINIMIZE, CP_LEAST_CHANGE_PCT);
	cp_pass_verdicts(tails, result->causes->len, CP_GOAL_MINIMIZE, CP_LEAST_CHANGE_PCT);
}

/* The part that has most of the excess of the windows that have some `left`. */
static const char *find_place(const explaining *self, const double *left, const double *gains)
{
	const cp_window_evidence *evidence = self->evidence;
	const char *place = NULL;
	double most = cp_mean(left, evidence->count) * evidence->count / 2;

	for (size_t index = 0; index < evidence->parts->len; index++) {
		const cp_time_part *part = evidence->parts->pdata[index];
		double excess = 0;

		for (size_t position = 0; position < part->sightings->len; position++) {
			const cp_window_amount *sighting =
				cp_sighting_at(part->sightings, position);

			excess += CLAMP(sighting->amount - gains[sighting->window], 0,
					left[sighting->window]);
		}
		if (excess > most && part->label && evidence->parts->len > 1) {
			most = excess;
			place = part->label;
		}
	}
	return place;
}

static void describe_rest(const explaining *self, const GPtrArray *chosen)
{
	const cp_window_evidence *evidence = self->evidence;
	cp_explanation *result = self->result;
	g_autofree double *gains =
		cp_removal_gains(evidence, (cp_finding *const *)chosen->pdata, chosen->len);
	g_autofree double *left = g_new0(double, evidence->count);
	double excess = 0;
	double variance = 0;

	for (size_t index = 0; index < chosen->len; index++) {
		variance += ((const cp_finding *)chosen->pdata[index])->variance;
	}
	if (chosen->len > 0) {
		cp_removal_changes(evidence, gains, variance, self->options->seed,
				   &result->all_mean, &result->all_p99);
		cp_pass_verdict(&result->all_mean,
				result->all_mean.p_value < CP_FALSE_DISCOVERY_RATE,
				CP_GOAL_MINIMIZE, CP_LEAST_CHANGE_PCT);
		cp_pass_verdict(&result->all_p99, result->all_p99.high < 0, CP_GOAL_MINIMIZE,
				CP_LEAST_CHANGE_PCT);
	}
	for (size_t window = 0; window < evidence->count; window++) {
		const double cured = evidence->durations[window] - gains[window];

		if (evidence->durations[window] > result->slow_threshold) {
			excess += fmax(evidence->durations[window] - normal_of(self), 0);
			result->unexplained_share += fmax(cured - normal_of(self), 0);
		}
		if (cured > result->slow_threshold) {
			result->unexplained_count++;
			left[window] = fmax(cured - normal_of(self), 0);
		}
	}
	result->unexplained_share = excess > 0 ? result->unexplained_share / excess : 0;
	result->unexplained_examples = cp_choose_examples(&self->source, left, left);
	result->unexplained_place = find_place(self, left, gains);
}

static void list_symptoms(const explaining *self, const GArray *subsets)
{
	GArray *symptoms = self->result->symptoms;

	cp_find_symptoms(self->evidence, subsets, self->source.findings, symptoms);
	for (size_t index = symptoms->len; index-- > 0;) {
		for (size_t cause = 0; cause < self->result->causes->len; cause++) {
			if (g_array_index(self->result->causes, cp_slowdown, cause).subject ==
			    g_array_index(symptoms, cp_symptom, index).subject) {
				g_array_remove_index(symptoms, index);
				break;
			}
		}
	}
	g_array_set_size(symptoms, MIN(symptoms->len, MAX_SYMPTOMS));
}

static void explain(explaining *self)
{
	const cp_window_evidence *evidence = self->evidence;
	cp_explanation *result = self->result;
	g_autoptr(GArray) subsets = cp_list_subsets(evidence);
	g_autoptr(cp_finding_list) findings = NULL;
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_autofree double *largest = g_new0(double, evidence->count);
	size_t typical = 0;

	self->source.findings = chosen;
	summarize(self);
	if (!result->is_too_few && result->longest > LEAST_SLOW_FACTOR * evidence->usual) {
		findings = cp_attribute(evidence, subsets);
		select_findings(self, findings->all, chosen);
		sort_by_gain(self, chosen);
	}
	if (chosen->len > 0 && !is_slow_given(self->options) &&
	    100 * result->slow_count < evidence->count && result->p95 > 2 * evidence->usual) {
		set_threshold(self, result->p95);
	}
	result->is_even = !result->is_too_few && chosen->len == 0 &&
			  (result->slow_count == 0 ||
			   (!is_slow_given(self->options) && result->longest < 2 * result->median &&
			    100 * result->slow_count < evidence->count));
	for (size_t window = 0; window < evidence->count; window++) {
		const cp_explained_window added = {evidence->rows[window],
						   evidence->durations[window], CP_NO_CAUSE};

		g_array_append_val(result->windows, added);
		typical = added.duration == result->median ? window : typical;
	}
	for (size_t index = 0; index < chosen->len; index++) {
		add_cause(self, chosen->pdata[index], largest);
	}
	pass_verdicts(result);
	if (result->is_even && !is_slow_given(self->options)) {
		set_threshold(self, result->longest);
	}
	describe_rest(self, chosen);
	if (!result->is_even && !result->is_too_few) {
		list_symptoms(self, subsets);
	}
	result->typical = cp_example_of(&self->source, typical, 0);
}

static void clear_cause(void *data)
{
	cp_slowdown *cause = data;

	cp_change_clear(&cause->mean);
	cp_change_clear(&cause->p99);
	g_array_unref(cause->examples);
}

static cp_explanation *explanation_new(const cp_table *table, const cp_column *objective)
{
	cp_explanation *result = g_new0(cp_explanation, 1);

	result->texts = g_string_chunk_new(1024);
	result->objective = g_string_chunk_insert(result->texts, cp_table_label(table, objective));
	result->is_nanoseconds = g_str_has_suffix(cp_column_header(objective), "_ns");
	result->causes = g_array_new(FALSE, FALSE, sizeof(cp_slowdown));
	g_array_set_clear_func(result->causes, clear_cause);
	result->symptoms = g_array_new(FALSE, FALSE, sizeof(cp_symptom));
	result->windows = g_array_new(FALSE, FALSE, sizeof(cp_explained_window));
	result->all_mean = cp_change_unknown();
	result->all_p99 = cp_change_unknown();
	return result;
}

static gboolean *find_excluded(const cp_table *table, const cp_column *objective,
			       const cp_explain_options *options, GError **error)
{
	const cp_column *losses = cp_table_bookkeeping(table, "lost_events");
	gboolean *is_excluded = cp_table_find_failed(table, options->success, error);

	for (size_t row = 0; is_excluded && row < cp_table_row_count(table); row++) {
		const double duration = cp_column_numbers(objective)[row];

		is_excluded[row] |= !isfinite(duration) || duration < 0 ||
				    (losses && cp_column_numbers(losses)[row] > 0);
	}
	return is_excluded;
}

cp_explanation *cp_explain(const cp_table *table, const cp_ledger *ledger,
			   const cp_explain_options *options, cp_warnings *warnings, GError **error)
{
	const size_t row_count = cp_table_row_count(table);
	const cp_column *objective = NULL;
	g_autofree gboolean *is_excluded = NULL;
	g_autoptr(cp_explanation) result = NULL;
	g_autoptr(cp_window_evidence) evidence = NULL;
	g_autoptr(cp_window_samples) samples = NULL;

	if (row_count == 0) {
		cp_fail_input(
			error,
			"The input has no window to explain. Give a table with a row for each request, or a trace with events that --begin-event and --end-event can pair.");
		return NULL;
	}
	objective = cp_choose_duration(table, options->objective, error);
	is_excluded = objective ? find_excluded(table, objective, options, error) : NULL;
	if (!is_excluded) {
		return NULL;
	}
	result = explanation_new(table, objective);
	evidence = cp_window_evidence_new(cp_column_numbers(objective), is_excluded, row_count,
					  result->texts);
	result->excluded_count = row_count - evidence->count;
	if (evidence->count == 0) {
		cp_fail_input(
			error,
			"No window can be explained: each one failed, lost events, or has no "
			"\"%s\" of 0 or more. Record with larger buffers, or see --success and "
			"--minimize.",
			result->objective);
		return NULL;
	}
	if (cp_order_statistic(evidence->durations, evidence->count, 1) > MAX_DURATION) {
		cp_fail_input(
			error,
			"\"%s\" has a value above %g, which is too large to be a time. Remove that row, or name another column with --minimize.",
			result->objective, MAX_DURATION);
		return NULL;
	}
	if (ledger && g_str_equal(cp_column_header(objective), CP_DURATION_HEADER)) {
		cp_gather_from_ledger(evidence, ledger);
	}
	cp_gather_from_table(evidence, table, objective);
	evidence->samples = samples = cp_window_samples_new(evidence, table, objective);
	explain(&(explaining){result, options, evidence, {evidence, table, NULL}});
	if (!evidence->ledger && result->causes->len > 0) {
		cp_warn(warnings, "no-order",
			"These causes come from totals for each window, which do not say what came "
			"first. One of them may follow from the slowness instead.");
	}
	return g_steal_pointer(&result);
}

void cp_explanation_free(cp_explanation *explanation)
{
	if (explanation) {
		cp_example_clear(&explanation->typical);
		cp_change_clear(&explanation->all_mean);
		cp_change_clear(&explanation->all_p99);
		g_clear_pointer(&explanation->unexplained_examples, g_array_unref);
		g_array_unref(explanation->windows);
		g_array_unref(explanation->symptoms);
		g_array_unref(explanation->causes);
		g_string_chunk_free(explanation->texts);
		g_free(explanation);
	}
}
