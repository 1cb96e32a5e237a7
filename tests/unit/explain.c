/* SPDX-License-Identifier: MIT */
/* Simulated servers whose causes can be switched off. `-m thorough` runs ten times the trials. */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "analysis/explain/evidence.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"
#include "sink/ledger/names.h"
#include "sink/ledger/sheet.h"

#define MS 1e6
#define WINDOWS 1000
#define TRUTH_WINDOWS 100000
#define NOISE_FIELDS 12

typedef enum {
	EXPORT = 1 << 0,
	SIZE = 1 << 1,
	SHARD = 1 << 2,
	RETRY = 1 << 3,
	REBUILD = 1 << 4,
	LOCK = 1 << 5,
	COLLECTOR = 1 << 6,
	THIRD = 1 << 7,
	/* The rest have nothing in the trace to be named by. */
	STALL = 1 << 8,
	BRANCHES = 1 << 9,
	DRIFT = 1 << 10,
	/* One server takes the requests in turn. */
	QUEUE = 1 << 11,
} feature;

static const char *const subjects[] = {"kind=export", "size",         "shard=3", "retry",
				       "rebuild",     "price-update", "gc",      "tier=free"};

typedef struct {
	unsigned features;
	gsl_rng *random;
	/* NULL when only the durations are wanted. */
	cp_ledger *ledger;
	cp_sheet *sheet;
	GArray *delays;
	int64_t arrival_ns;
	int64_t now_ns;
	double pace;
} server;

static const char *intern(const server *self, const char *text)
{
	return cp_call_tree_intern(cp_ledger_tree(self->ledger), text);
}

static void note(server *self, cp_item_kind kind, const char *name, const char *value,
		 double amount)
{
	if (self->ledger) {
		const gboolean is_field = kind == CP_ITEM_NUMBER || kind == CP_ITEM_VALUE;
		const cp_item item = {.kind = kind,
				      .name = intern(self, name),
				      .event = is_field ? intern(self, "edge") : NULL,
				      .value = intern(self, value),
				      .is_involuntary = g_str_equal(name, "tick")};

		cp_sheet_add(self->sheet, cp_ledger_ensure_item(self->ledger, &item), amount,
			     self->now_ns);
	}
}

static void emit(server *self, const char *event)
{
	if (self->ledger) {
		cp_sheet_pass(self->sheet, intern(self, event), self->now_ns);
	}
	note(self, CP_ITEM_COUNT, event, NULL, 1);
}

/* A clock of the kernel's ticks meanwhile. */
static void work(server *self, double ms)
{
	const int64_t end_ns = self->now_ns + (int64_t)(ms * MS);
	const int64_t period_ns = 700000;

	while ((self->now_ns = (self->now_ns / period_ns + 1) * period_ns) <= end_ns) {
		note(self, CP_ITEM_COUNT, "tick", NULL, 1);
	}
	self->now_ns = end_ns;
}

static void call(server *self, const char *function, double ms)
{
	if (self->ledger) {
		cp_sheet_enter(self->sheet,
			       cp_call_tree_ensure_routine(cp_ledger_tree(self->ledger), function,
							   CP_ROUTINE_FUNCTION),
			       FALSE, self->now_ns);
	}
	work(self, ms);
	if (self->ledger) {
		cp_sheet_leave(self->sheet, CP_ROOT, NULL, self->now_ns);
	}
}

static void wait_for(server *self, cp_delay_kind kind, const char *culprit, uint64_t served,
		     int64_t length_ns)
{
	const cp_delay delay = {.begin_ns = self->now_ns,
				.end_ns = self->now_ns + length_ns,
				.kind = kind,
				.held_by = kind,
				.culprit = culprit,
				.served = served};

	if (length_ns > 0) {
		g_array_append_val(self->delays, delay);
		self->now_ns += length_ns;
	}
}

/* It draws alike whatever is switched on, so that runs differ only in that. */
static double cost(server *self, feature cause, gboolean is_hit, double ms)
{
	const double drawn = ms * gsl_ran_flat(self->random, 0.7, 1.3);

	return is_hit && (self->features & cause) ? drawn : 0;
}

static gboolean happens(server *self, double chance)
{
	return gsl_rng_uniform(self->random) < chance;
}

/* Returns the work that the request's fields ask for. */
static double describe_request(server *self, size_t id)
{
	const gboolean is_export = happens(self, 0.05);
	const gboolean is_free = happens(self, 1 / 3.0);
	const double size = round(gsl_ran_lognormal(self->random, 7, 1));
	const unsigned shard = gsl_rng_uniform_int(self->random, 8);
	double ms = cost(self, EXPORT, is_export, 4.5);

	note(self, CP_ITEM_NUMBER, "id", NULL, (double)id);
	note(self, CP_ITEM_VALUE, "kind", is_export ? "export" : "browse", 1);
	note(self, CP_ITEM_VALUE, "tier", is_free ? "free" : "paid", 1);
	note(self, CP_ITEM_NUMBER, "size", NULL, size);
	note(self, CP_ITEM_NUMBER, "shard", NULL, shard);
	/* It changes seldom, as a drift does. */
	note(self, CP_ITEM_NUMBER, "session", NULL, (double)(id / 50 * 7 % 20));
	for (unsigned field = 0; field < NOISE_FIELDS; field++) {
		note(self, CP_ITEM_NUMBER, (char[]){'x', (char)('a' + field), 0}, NULL,
		     (double)gsl_rng_uniform_int(self->random, 2 << field));
	}
	ms += cost(self, THIRD, is_free, 1.5);
	ms += cost(self, SHARD, shard == 3, 2);
	/* Only what a size costs above the smallest ones can go: 212 is their 5th percentile. */
	return ms + cost(self, SIZE, TRUE, fmax(size - 212, 0) / 3000);
}

static void serve(server *self, double asked_ms)
{
	const double base = self->pace * gsl_ran_lognormal(self->random, 0, 0.15);
	const unsigned retries = gsl_ran_geometric(self->random, 0.92) - 1;
	const gboolean goes_left = happens(self, 0.5);
	double ms = 0;

	work(self, 0.3 * base);
	emit(self, "parsed");
	wait_for(self, CP_DELAY_LOCK, "price-update", CP_NO_WINDOW,
		 (int64_t)(MS * cost(self, LOCK, happens(self, 0.03), 8)));
	for (unsigned retry = 0; retry < retries; retry++) {
		if ((ms = cost(self, RETRY, TRUE, 2)) > 0) {
			emit(self, "retry");
			work(self, ms);
		}
	}
	if ((ms = cost(self, REBUILD, happens(self, 0.02), 10)) > 0) {
		call(self, "rebuild", ms);
	}
	if ((ms = cost(self, BRANCHES, TRUE, 1)) > 0) {
		call(self, goes_left ? "left" : "right", ms);
	}
	work(self, 0.1 * base);
	emit(self, "loaded");
	if ((ms = cost(self, COLLECTOR, happens(self, 0.03), 6)) > 0) {
		note(self, CP_ITEM_OVERLAP, "gc", NULL, ms * MS);
		work(self, ms);
	}
	work(self, 0.6 * base + asked_ms + cost(self, STALL, happens(self, 0.04), 5));
	if (self->now_ns - self->arrival_ns > 2.5 * MS) {
		emit(self, "slow_warning");
		call(self, "write", 0.05);
	}
	note(self, CP_ITEM_NUMBER, "elapsed_us", NULL,
	     (double)(self->now_ns - self->arrival_ns) / 1e3);
}

/* The durations. With a ledger, it records the requests there. */
static double *simulate(unsigned features, uint64_t seed, size_t count, cp_ledger *ledger)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(cp_delay));
	server self = {.features = features,
		       .random = random,
		       .ledger = ledger,
		       .sheet = ledger ? cp_sheet_new(ledger) : NULL,
		       .delays = delays};
	double *durations = g_new(double, count);
	double drift = 0;

	for (size_t id = 0; id < count; id++) {
		const int64_t free_ns = self.now_ns;
		cp_ledger_record record = {0};
		double asked_ms = 0;

		drift = 0.98 * drift + gsl_ran_gaussian(random, 0.06);
		self.pace = features & DRIFT ? exp(drift) : 1;
		self.arrival_ns = (features & QUEUE ? self.arrival_ns : free_ns) +
				  (int64_t)gsl_ran_exponential(random, 4 * MS);
		self.now_ns = self.arrival_ns;
		g_array_set_size(delays, 0);
		if (ledger) {
			cp_sheet_open(self.sheet, self.now_ns, intern(&self, "begin"));
		}
		asked_ms = describe_request(&self, id);
		wait_for(&self, CP_DELAY_QUEUE, NULL, id - 1, free_ns - self.now_ns);
		serve(&self, asked_ms);
		durations[id] = (double)(self.now_ns - self.arrival_ns);
		if (ledger) {
			cp_sheet_close(self.sheet, self.now_ns, delays, &record);
			cp_ledger_set_record(ledger, id, cp_ledger_new_tag(ledger), &record);
		}
	}
	cp_sheet_free(self.sheet);
	return durations;
}

static void add_numbers(cp_table *table, const char *header, const double *values, size_t count)
{
	while (cp_table_row_count(table) < count) {
		cp_table_add_row(table);
	}
	for (size_t row = 0; row < count; row++) {
		cp_column_set_number(cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS), row,
				     values[row]);
	}
}

static cp_explanation *explain_server(unsigned features, uint64_t seed)
{
	g_autoptr(cp_ledger) ledger = cp_ledger_new();
	g_autoptr(cp_table) table = cp_table_new();
	g_autofree double *durations = simulate(features, seed, WINDOWS, ledger);

	add_numbers(table, CP_DURATION_HEADER, durations, WINDOWS);
	return cp_explain(table, ledger, &(cp_explain_options){0}, NULL, NULL);
}

static const cp_slowdown *find_cause(const cp_explanation *result, const char *subject)
{
	for (size_t index = 0; index < result->causes->len; index++) {
		if (g_str_equal(g_array_index(result->causes, cp_slowdown, index).subject,
				subject)) {
			return &g_array_index(result->causes, cp_slowdown, index);
		}
	}
	return NULL;
}

/* Counts the causes that are not switched on. A stage only says where time passes. */
static size_t count_false(const cp_explanation *result, unsigned features)
{
	size_t count = 0;

	for (size_t index = 0; index < result->causes->len; index++) {
		const cp_slowdown *cause = &g_array_index(result->causes, cp_slowdown, index);
		gboolean is_true = (cause->kind == CP_SLOWDOWN_QUEUE && (features & QUEUE)) ||
				   (cause->subject_kind == CP_SUBJECT_STAGE && (features & STALL));

		for (size_t known = 0; known < G_N_ELEMENTS(subjects); known++) {
			is_true |= (features & 1 << known) &&
				   g_str_equal(cause->subject, subjects[known]);
		}
		if (!is_true) {
			g_test_message("false: %s %.1f%%", cause->subject,
				       cp_change_pct(&cause->mean, cause->mean.amount));
			count++;
		}
	}
	return count;
}

static gboolean covers(const cp_change *change, double truth_pct)
{
	return cp_change_pct(change, change->low) <= truth_pct + 0.5 &&
	       cp_change_pct(change, change->high) >= truth_pct - 0.5;
}

/* The change in percent of the mean and of p99, when a cause is switched off. */
static void switch_off(unsigned features, unsigned cause, uint64_t seed, size_t count, double *pcts)
{
	g_autofree double *with = simulate(features, seed, count, NULL);
	g_autofree double *without = simulate(features & ~cause, seed, count, NULL);

	pcts[0] = 100 * (cp_mean(without, count) / cp_mean(with, count) - 1);
	pcts[1] = 100 * (cp_order_statistic(without, count, 0.99) /
				 cp_order_statistic(with, count, 0.99) -
			 1);
}

static void test_server(const void *data)
{
	const unsigned features = GPOINTER_TO_UINT(data);
	const size_t trial_count = g_test_thorough() ? 200 : 20;
	double truths[G_N_ELEMENTS(subjects)][2] = {0};
	double errors[2] = {0};
	size_t covered[2] = {0};
	size_t sought = 0;
	size_t found = 0;
	size_t false_count = 0;

	for (size_t known = 0; known < G_N_ELEMENTS(subjects); known++) {
		if (features & 1 << known) {
			switch_off(features, 1 << known, 0, TRUTH_WINDOWS, truths[known]);
		}
	}
	for (size_t trial = 1; trial <= trial_count; trial++) {
		g_autoptr(cp_explanation) result = explain_server(features, trial);

		false_count += count_false(result, features) > 0;
		for (size_t known = 0; known < G_N_ELEMENTS(subjects); known++) {
			const cp_slowdown *cause = find_cause(result, subjects[known]);
			double rerun[2];

			sought += (features >> known) & 1;
			if (cause && (features & 1 << known)) {
				switch_off(features, 1 << known, trial, WINDOWS, rerun);
				found++;
				errors[0] += fabs(cp_change_pct(&cause->mean, cause->mean.amount) -
						  rerun[0]);
				errors[1] += fabs(cp_change_pct(&cause->p99, cause->p99.amount) -
						  rerun[1]);
				covered[0] += covers(&cause->mean, truths[known][0]);
				covered[1] += covers(&cause->p99, truths[known][1]);
			}
		}
	}
	g_test_message(
		"found %zu of %zu, error %.2f and %.2f, covered %zu and %zu, false in %zu of %zu",
		found, sought, errors[0] / MAX(found, 1), errors[1] / MAX(found, 1), covered[0],
		covered[1], false_count, trial_count);
	g_assert_cmpfloat(found, >=, 0.95 * sought);
	g_assert_cmpfloat(errors[0], <=, 1.5 * found);
	g_assert_cmpfloat(errors[1], <=, 4.0 * found);
	g_assert_cmpfloat(covered[0], >=, 0.85 * found);
	/* 95%, less two standard errors of the count. */
	g_assert_cmpfloat(covered[1], >=, 0.95 * found - sqrt(0.95 * 0.05 * found) * 2);
	g_assert_cmpfloat(false_count, <=, 0.1 * trial_count);
}

static int symptom_kind(const cp_explanation *result, const char *subject)
{
	for (size_t index = 0; index < result->symptoms->len; index++) {
		const cp_symptom *symptom = &g_array_index(result->symptoms, cp_symptom, index);

		if (g_str_equal(symptom->subject, subject)) {
			return (int)symptom->kind;
		}
	}
	return -1;
}

static void test_symptoms_and_evenness(void)
{
	g_autoptr(cp_explanation) stalled = explain_server(STALL, 1);
	g_autoptr(cp_explanation) calm = explain_server(0, 1);

	g_assert_cmpint(symptom_kind(stalled, "slow_warning"), ==, CP_SYMPTOM_FOLLOWS);
	g_assert_cmpint(symptom_kind(stalled, "elapsed_us"), ==, CP_SYMPTOM_RESTATES);
	g_assert_nonnull(find_cause(stalled, "after loaded"));
	g_assert_false(stalled->is_even);
	g_assert_true(calm->is_even);
}

/* Every tenth row takes 5 and not 1, and every 25th waits 10 for a database: the mean is 1.8. */
static void test_table(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_table) table = cp_table_new();
	g_autoptr(cp_explanation) result = NULL;
	double columns[5][WINDOWS];
	const cp_slowdown *cause = NULL;

	for (size_t row = 0; row < WINDOWS; row++) {
		columns[0][row] = row % 25 == 1 ? 10 : 0;
		columns[1][row] =
			gsl_ran_flat(random, 0.9, 1.1) + (row % 10 == 0 ? 4 : 0) + columns[0][row];
		columns[2][row] = gsl_ran_poisson(random, 3 * columns[1][row]);
		columns[3][row] = columns[1][row] > 2.5;
		columns[4][row] = (double)(row % 10);
	}
	add_numbers(table, "db_ms", columns[0], WINDOWS);
	add_numbers(table, "latency_ms", columns[1], WINDOWS);
	add_numbers(table, "count.poll", columns[2], WINDOWS);
	add_numbers(table, "count.warning", columns[3], WINDOWS);
	add_numbers(table, "shard", columns[4], WINDOWS);
	result = cp_explain(table, NULL, &(cp_explain_options){0}, NULL, NULL);

	g_assert_cmpstr(result->objective, ==, "latency_ms");
	g_assert_cmpuint(result->causes->len, ==, 2);
	g_assert_nonnull(cause = find_cause(result, "shard=0"));
	g_assert_cmpfloat_with_epsilon(cause->mean.amount, -0.4, 0.01);
	g_assert_nonnull(cause = find_cause(result, "db_ms"));
	g_assert_cmpfloat_with_epsilon(cause->mean.amount, -0.4, 0.001);
	g_assert_cmpint(symptom_kind(result, "poll"), ==, CP_SYMPTOM_ACCUMULATES);
	g_assert_cmpint(symptom_kind(result, "warning"), ==, CP_SYMPTOM_UNDECIDED);
}

static void test_long_window_keeps_little(void)
{
	g_autoptr(cp_ledger) ledger = cp_ledger_new();
	g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(cp_delay));
	server self = {.ledger = ledger, .sheet = cp_sheet_new(ledger), .delays = delays};
	cp_ledger_record record = {0};
	double total = 0;
	double waited = 0;

	cp_sheet_open(self.sheet, 0, NULL);
	for (size_t index = 0; index < 100000; index++) {
		call(&self, "step", 0.001);
		wait_for(&self, CP_DELAY_DISK, NULL, CP_NO_WINDOW, index % 1000 == 0 ? 50000 : 0);
	}
	cp_sheet_close(self.sheet, self.now_ns, delays, &record);
	for (size_t index = 0; index < record.entry_count; index++) {
		const cp_item *item = cp_ledger_item(ledger, record.entries[index].item);

		total += item->kind == CP_ITEM_TIME ? record.entries[index].amount : 0;
		waited += item->delay == CP_DELAY_DISK ? record.entries[index].amount : 0;
	}
	g_assert_cmpuint(record.entry_count + record.step_count, <, 25);
	g_assert_cmpfloat(total, ==, 105 * MS);
	g_assert_cmpfloat(waited, ==, 5 * MS);
	cp_sheet_free(self.sheet);
}

static void test_field_names(void)
{
	g_assert_cmpint(cp_field_role_of("request_id"), ==, CP_FIELD_ROLE_LABEL);
	g_assert_cmpint(cp_field_role_of("id_count"), ==, CP_FIELD_ROLE_SIZE);
	g_assert_cmpint(cp_field_role_of("elapsedUs"), ==, CP_FIELD_ROLE_TIME);
	g_assert_cmpint(cp_field_role_of("width"), ==, CP_FIELD_ROLE_UNKNOWN);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *path;
		unsigned features;
	} servers[] = {
		{"/explain/value", EXPORT},
		{"/explain/size", SIZE},
		{"/explain/third", THIRD},
		{"/explain/retries-and-function", RETRY | REBUILD},
		{"/explain/collector-and-lock", COLLECTOR | LOCK},
		{"/explain/overlapping", EXPORT | SIZE | SHARD | THIRD | RETRY | LOCK},
		{"/explain/beside-stalls", EXPORT | SHARD | STALL},
		{"/explain/queueing", EXPORT | LOCK | QUEUE},
		{"/explain/none/calm", 0},
		{"/explain/none/stalls", STALL},
		{"/explain/none/branches", BRANCHES},
		{"/explain/none/drift", DRIFT},
	};

	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	for (size_t index = 0; index < G_N_ELEMENTS(servers); index++) {
		g_test_add_data_func(servers[index].path, GUINT_TO_POINTER(servers[index].features),
				     test_server);
	}
	g_test_add_func("/explain/symptoms", test_symptoms_and_evenness);
	g_test_add_func("/explain/table", test_table);
	g_test_add_func("/ledger/long-window", test_long_window_keeps_little);
	g_test_add_func("/ledger/field-names", test_field_names);
	return g_test_run();
}
