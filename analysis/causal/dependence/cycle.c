/* SPDX-License-Identifier: MIT */
#include "analysis/causal/dependence/cycle.h"

#include <complex.h>
#include <math.h>

#include "analysis/stats/fit.h"

/* With fewer turns than this, a cycle cannot be told from drift. */
#define LEAST_TURNS 2.5
#define MOST_TURNS 1000
/* A peak of the periodogram is about one turn wide. */
#define TURNS_PER_STEP 0.25
/* In a longer table, rows this close in time count as one: a 64th of the fastest turn. */
#define FINEST_TIME (1.0 / (64 * MOST_TURNS))
/* The chance that noise alone passes for a cycle. */
#define CYCLE_LEVEL 0.002
#define MAX_CYCLES 3
#define MAX_HARMONICS 24
/* The sum of two squared standard scores that noise passes once in a hundred. */
#define LEAST_HARMONIC_SCORE 9.2
/* A peak is held against the frequencies within this many turns of it. */
#define NEIGHBOUR_REACH 8
#define LINE_LEVEL 1e-4
#define SECTION_STEPS 14
/* A week is sought as seven of the strongest cycle, and there two turns will do. */
#define DAYS_PER_WEEK 7
#define LEAST_WEEKS 1.9
/* Drift is a trend, or a cosine of up to this many half turns. */
#define SLOW_TERM_COUNT 6
#define DRIFT_LEVEL 0.01
/* Noise that is remembered for longer than this share of the rows is drift. */
#define LONGEST_MEMORY_SHARE 0.02
/* A few harmonics explain more than this of a level that a schedule sets. */
#define SCHEDULE_HARMONICS 4
#define SCHEDULED_SHARE 0.6

typedef struct {
	cp_time_series *series;
	const double *target;
	const double *times;
	size_t count;
	/* The highest frequency that the rows' times can show. */
	double limit;
	/* Plain least squares on the terms so far, and what it leaves. */
	cp_fit *plain;
	double *rest;
	gboolean has_found;
} cycle_search;

static double *wave(const cycle_search *search, double frequency, gboolean is_sine)
{
	double *values = g_new(double, search->count);

	for (size_t row = 0; row < search->count; row++) {
		values[row] = cos(2 * G_PI * frequency * search->times[row] - is_sine * G_PI_2);
	}
	return values;
}

static void catch_up(cycle_search *search)
{
	cp_fit_free(search->plain);
	search->plain = cp_fit_new(search->target, NULL, search->count);
	for (size_t term = 0; term < cp_time_series_term_count(search->series); term++) {
		cp_fit_offer(search->plain, cp_time_series_term(search->series, term));
	}
	cp_fit_take_all(search->plain, FALSE);
	g_free(search->rest);
	search->rest = cp_fit_residuals(search->plain, NULL);
}

static size_t count_frequencies(const cycle_search *search)
{
	return (size_t)fmax((fmin(search->limit, MOST_TURNS) - LEAST_TURNS) / TURNS_PER_STEP, 0);
}

/* The peak of Schuster's periodogram, or 0 if white noise could have one as high. */
static double strongest_frequency(const cycle_search *search)
{
	const size_t steps = count_frequencies(search);
	g_autofree double complex *sums = g_new0(double complex, steps + 1);
	size_t best = 0;

	for (size_t row = 0; row < search->count;) {
		const double time = search->times[row];
		const double angle = 2 * G_PI * time;
		const double complex turn = cexp(I * angle * TURNS_PER_STEP);
		double complex part = search->rest[row++];

		while (search->count * FINEST_TIME > 1 && row < search->count &&
		       search->times[row] < time + FINEST_TIME) {
			part += search->rest[row++];
		}
		part *= cexp(I * angle * LEAST_TURNS);
		for (size_t step = 0; step < steps; step++) {
			sums[step] += part;
			part *= turn;
		}
	}
	for (size_t step = 1; step < steps; step++) {
		best = cabs(sums[step]) > cabs(sums[best]) ? step : best;
	}
	return steps > 0 && pow(cabs(sums[best]), 2) > log(steps / CYCLE_LEVEL) *
							       cp_fit_sum_of_squares(search->plain)
		       ? LEAST_TURNS + best * TURNS_PER_STEP
		       : 0;
}

static void take_harmonic(const cycle_search *search, cp_fit *fit, double frequency)
{
	for (int is_sine = FALSE; is_sine <= TRUE; is_sine++) {
		g_autofree double *values = wave(search, frequency, is_sine);
		g_autofree double *own = cp_fit_residuals(search->plain, values);

		cp_fit_take(fit, cp_fit_offer(fit, own));
	}
}

static double misfit(const cycle_search *search, double frequency, const gboolean *is_used)
{
	g_autoptr(cp_fit) fit = cp_fit_new(search->rest, NULL, search->count);

	for (size_t harmonic = 0; harmonic < MAX_HARMONICS; harmonic++) {
		if (is_used[harmonic]) {
			take_harmonic(search, fit, frequency * (harmonic + 1));
		}
	}
	return cp_fit_sum_of_squares(fit);
}

/* The frequency within `reach` that fits best, by golden sections. */
static double refine(const cycle_search *search, double frequency, double reach,
		     const gboolean *is_used)
{
	const double golden = (sqrt(5) - 1) / 2;
	double near = frequency - reach;
	double far = frequency + reach;
	double best = near + golden * (far - near);
	double least = misfit(search, best, is_used);

	for (size_t step = 0; step < SECTION_STEPS; step++) {
		const double trial = near + golden * (best - near);
		const double own = misfit(search, trial, is_used);

		if (own < least) {
			far = best;
			best = trial;
			least = own;
		} else {
			near = far;
			far = trial;
		}
	}
	return best;
}

/* Noise that lasts has broad humps in its spectrum, where a cycle has a sharp line. */
static gboolean is_line(const cycle_search *search, double frequency)
{
	g_autoptr(cp_fit) fit = cp_fit_new(search->rest, NULL, search->count);
	const double whole = cp_fit_sum_of_squares(fit);
	size_t count = 0;
	double without;
	double around;

	take_harmonic(search, fit, frequency);
	without = cp_fit_sum_of_squares(fit);
	for (int turns = -NEIGHBOUR_REACH; turns <= NEIGHBOUR_REACH; turns++) {
		const double near = frequency + turns;

		/* The second harmonic of a slow cycle is no background. */
		if (turns != 0 && near >= 1 && near <= search->limit &&
		    fabs(remainder(near, frequency)) >= 1 - TURNS_PER_STEP) {
			take_harmonic(search, fit, near);
			count++;
		}
	}
	around = without - cp_fit_sum_of_squares(fit);
	/* The tail of F with 2 and twice `count` degrees of freedom. */
	return pow(1 + (whole - without) / around, -(double)count) <= LINE_LEVEL;
}

/* The harmonics that stand out from the noise which all of them leave. */
static void choose_harmonics(const cycle_search *search, double frequency, gboolean *is_used)
{
	g_autoptr(cp_fit) fit = cp_fit_new(search->rest, NULL, search->count);
	double gains[MAX_HARMONICS] = {0};

	for (size_t harmonic = 0;
	     harmonic < MAX_HARMONICS && frequency * (harmonic + 1) <= search->limit &&
	     cp_time_series_has_room(search->series, 2 * (harmonic + 1) + SLOW_TERM_COUNT);
	     harmonic++) {
		const double before = cp_fit_sum_of_squares(fit);

		take_harmonic(search, fit, frequency * (harmonic + 1));
		gains[harmonic] = before - cp_fit_sum_of_squares(fit);
	}
	for (size_t harmonic = 0; harmonic < MAX_HARMONICS; harmonic++) {
		is_used[harmonic] = gains[harmonic] * cp_fit_freedom(fit) >
				    LEAST_HARMONIC_SCORE * cp_fit_sum_of_squares(fit);
	}
}

/*
 * Keeps a cycle's terms only if errors that persist cannot account for them. Those can mimic a
 * strong cycle, so the first is fitted before it is tested.
 */
static gboolean try_cycle(cycle_search *search, double frequency, const gboolean *is_used)
{
	cp_time_series *series = search->series;
	const double level = CYCLE_LEVEL / count_frequencies(search);
	cp_term_range terms = {.first = cp_time_series_term_count(series)};

	if (search->has_found && !cp_time_series_fit(series)) {
		return FALSE;
	}
	for (size_t harmonic = 0; harmonic < MAX_HARMONICS; harmonic++) {
		for (int is_sine = FALSE; is_used[harmonic] && is_sine <= TRUE; is_sine++) {
			cp_time_series_add(series,
					   wave(search, frequency * (harmonic + 1), is_sine));
		}
	}
	terms.end = cp_time_series_term_count(series);
	if (search->has_found
		    ? cp_time_series_test_added(series, NULL) <= level
		    : cp_time_series_fit(series) && cp_time_series_test(series, terms) <= level) {
		search->has_found = TRUE;
		catch_up(search);
		return TRUE;
	}
	cp_time_series_truncate(series, terms.first);
	return FALSE;
}

/* Returns the frequency, or 0 if there is no further cycle. */
static double add_strongest_cycle(cycle_search *search)
{
	gboolean is_used[MAX_HARMONICS] = {TRUE};
	double frequency = strongest_frequency(search);

	if (frequency == 0) {
		return 0;
	}
	frequency = refine(search, frequency, TURNS_PER_STEP, is_used);
	if (!is_line(search, frequency)) {
		return 0;
	}
	choose_harmonics(search, frequency, is_used);
	frequency = refine(search, frequency, TURNS_PER_STEP / 4, is_used);
	return try_cycle(search, frequency, is_used) ? frequency : 0;
}

static void add_week(cycle_search *search, double frequency)
{
	gboolean is_used[MAX_HARMONICS];

	if (frequency >= LEAST_WEEKS) {
		choose_harmonics(search, frequency, is_used);
		try_cycle(search, frequency, is_used);
	}
}

static void check_rest(const cycle_search *search, size_t trend, cp_cycle *cycle)
{
	cp_time_series *series = search->series;
	const size_t term_count = cp_time_series_term_count(series);
	const double longest_memory = fmax(LONGEST_MEMORY_SHARE * search->count, 2);

	if (!cp_time_series_fit(series) ||
	    cp_time_series_test(series, (cp_term_range){trend, trend + 1}) <= DRIFT_LEVEL / 2 ||
	    cp_time_series_memory_length(series) > longest_memory) {
		return;
	}
	for (size_t halves = 2; halves <= SLOW_TERM_COUNT; halves++) {
		cp_time_series_add(series, wave(search, halves / 2.0, FALSE));
	}
	cycle->is_all_the_drift =
		cp_time_series_test_added(series, &cycle->slow_variance_ratio) > DRIFT_LEVEL / 2;
	cycle->slow_variance_ratio = fmax(cycle->slow_variance_ratio, 1);
	cp_time_series_truncate(series, term_count);
}

cp_cycle cp_find_cycle(cp_time_series *series, const double *target, const double *times,
		       size_t count)
{
	const size_t trend = cp_time_series_term_count(series);
	cycle_search search = {series, target, times, count, .limit = 0.5};
	cp_cycle cycle = {.slow_variance_ratio = 1};

	for (size_t row = 1; row < count; row++) {
		search.limit += 0.5 * (times[row] != times[row - 1]);
	}
	cp_time_series_add(series, g_memdup2(times, count * sizeof(double)));
	catch_up(&search);
	cycle.frequency = add_strongest_cycle(&search);
	if (cycle.frequency > 0) {
		add_week(&search, cycle.frequency / DAYS_PER_WEEK);
		for (size_t found = 1; found < MAX_CYCLES && add_strongest_cycle(&search) > 0;) {
			found++;
		}
		check_rest(&search, trend, &cycle);
	}
	if (!cycle.is_all_the_drift) {
		cp_time_series_truncate(series, trend);
		cycle.slow_variance_ratio = 1;
	}
	cp_fit_free(search.plain);
	g_free(search.rest);
	return cycle;
}

gboolean cp_cycle_sets(const cp_cycle *cycle, const cp_factor *option, const double *times,
		       size_t count)
{
	const cycle_search search = {.times = times, .count = count};
	g_autoptr(cp_fit) fit = cp_fit_new(NULL, NULL, count);
	g_autofree double *is_level = g_new(double, count);
	double whole = 0;
	double left = 0;

	for (size_t term = 0; term < 2 * (size_t)SCHEDULE_HARMONICS; term++) {
		const size_t harmonic = term / 2 + 1;
		g_autofree double *values =
			wave(&search, cycle->frequency * harmonic, term % 2 != 0);

		cp_fit_take(fit, cp_fit_offer(fit, values));
	}
	for (size_t level = 0; level < option->level_count; level++) {
		g_autofree double *rest = NULL;

		for (size_t row = 0; row < count; row++) {
			is_level[row] = option->levels[row] == (int)level;
		}
		rest = cp_fit_residuals(fit, is_level);
		whole +=
			option->row_counts[level] * (1 - (double)option->row_counts[level] / count);
		left += cp_dot(rest, rest, count);
	}
	return left < (1 - SCHEDULED_SHARE) * whole;
}
