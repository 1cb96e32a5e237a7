/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "sink/kernel/thread.h"
#include "sink/ledger/observer.h"

/* Why the slow windows are slow, where nothing was varied (docs/explain.md). */

/* In place of the index of a cause. */
#define CP_NO_CAUSE (-1)

/* How the time is lost. */
typedef enum {
	CP_SLOWDOWN_LOCK,
	CP_SLOWDOWN_PREEMPTED,
	CP_SLOWDOWN_DISK,
	CP_SLOWDOWN_NETWORK,
	CP_SLOWDOWN_TIMER,
	CP_SLOWDOWN_QUEUE,
	/* The rest are work, or time of which the trace says no more. */
	CP_SLOWDOWN_FIELD,
	CP_SLOWDOWN_EVENT,
	CP_SLOWDOWN_FUNCTION,
	/* Another thread was asked for something, and took long over it. */
	CP_SLOWDOWN_THREAD,
} cp_slowdown_kind;

/* The name in lower case, such as "lock". */
const char *cp_slowdown_kind_name(cp_slowdown_kind kind);

/*
 * What is to blame. A wait for the disk, the network or a timer can have any subject: the windows
 * with shard=3 may be the ones that wait for the disk.
 */
typedef enum {
	/* Another thread: it held the lock, had the CPU, served others, or was asked for something.
	 */
	CP_SUBJECT_OTHER_THREAD,
	/* The window's own thread, or for a queue "other requests". */
	CP_SUBJECT_OWN_THREAD,
	/* FIELD=VALUE. */
	CP_SUBJECT_VALUE,
	/* A field whose amount drives the time. */
	CP_SUBJECT_QUANTITY,
	/* An event that costs time whenever it happens. */
	CP_SUBJECT_EVENT,
	/* A function, a system call, or the stem of a pair of events. */
	CP_SUBJECT_FUNCTION,
	/* The stem of a pair of events in another thread, during which windows stall. */
	CP_SUBJECT_BACKGROUND,
	/* "after EVENT": the trace only says where the time passes. Its kind is `function`. */
	CP_SUBJECT_STAGE,
	/* A function in which samples fell. Its kind is `function`. */
	CP_SUBJECT_SAMPLED,
} cp_subject_kind;

/* A stretch of one window's timeline. */
typedef struct {
	/* From the window's begin. */
	double begin_ns;
	double end_ns;
	/* Such as "running", "lock: price-update" or "after shop:parsed". */
	const char *label;
	/* The cause that most of it is due to, or CP_NO_CAUSE. */
	int cause;
} cp_example_step;

/* A window to look at. */
typedef struct {
	/* Its row in the table that was given, and its `window` cell (else its row, from 1). */
	size_t row;
	uint64_t window;
	/* CP_NO_TIME and CP_UNKNOWN where a table does not say. */
	int64_t begin_ns;
	int64_t end_ns;
	int64_t tid;
	double duration;
	/* How much of that is due to the cause; 0 for the typical window. */
	double delay;
	/* Of cp_example_step, which tile the window. Empty for a table's row. */
	GArray *steps;
} cp_example;

/* A cause of slow windows. Times are in the objective's unit, which is nanoseconds for a trace. */
typedef struct {
	cp_slowdown_kind kind;
	cp_subject_kind subject_kind;
	const char *subject;

	/* Facts for a sentence. Text that does not apply is NULL, and a number NaN. */

	/* For a lock or a thread, what the subject mostly did meanwhile; else CP_STATE_UNKNOWN. */
	cp_state holder_state;
	/* The system call, function or span in which most of the time passed: "pread64". */
	const char *within;
	/* For a field, the event that has it. */
	const char *event;
	/* For a stage, the event or call that usually ends it; NULL for the window's end. */
	const char *until;
	/* Whether the time is known to be spent on the CPU: "compute for" and not just "take". */
	gboolean is_computing;
	/*
	 * For a quantity or an event: the cost of one unit or occurrence; the median amount; the
	 * low one to which removing the cause cuts the others; and the mean in the windows that it
	 * hits.
	 */
	double unit_cost;
	double usual_amount;
	double least_amount;
	double hit_amount;

	/* The windows that it delays, how many of those are slow, and its mean delay in them. */
	size_t window_count;
	size_t slow_count;
	double delay;
	/* How much of all its delay other windows suffer, by queueing behind those; from 0 to 1. */
	double queued_share;

	/* Were it removed. */
	cp_change mean;
	cp_change p99;
	/* Of cp_example: up to three, the clearest first. */
	GArray *examples;
} cp_slowdown;

typedef enum {
	/* It happens only once the time has been lost. */
	CP_SYMPTOM_FOLLOWS,
	/* It comes at a steady rate, so a long window sees more of it. */
	CP_SYMPTOM_ACCUMULATES,
	/* It is a measure of the time itself. */
	CP_SYMPTOM_RESTATES,
	/* It marks just the slow rows of a table, which has no order to tell cause from effect. */
	CP_SYMPTOM_UNDECIDED,
} cp_symptom_kind;

/* "follows", "accumulates", "restates" or "undecided". */
const char *cp_symptom_kind_name(cp_symptom_kind kind);

/* What comes with slow windows, but is not shown to be a cause of them. */
typedef struct {
	cp_symptom_kind kind;
	/* An event, a field, FIELD=VALUE or a column. */
	const char *subject;
	/* The windows that have it, or more of it than is usual. */
	size_t window_count;
} cp_symptom;

/* A window that was used, for plots. */
typedef struct {
	size_t row;
	double duration;
	/* What delays it most, if that is at least half of its time above the median. */
	int cause;
} cp_explained_window;

/* It owns all of its text. */
typedef struct {
	/* The objective's label, and whether its unit is nanoseconds. */
	const char *objective;
	gboolean is_nanoseconds;

	/* Excluded are the windows that failed, lost events or have no duration. */
	size_t used_count;
	size_t excluded_count;
	double median;
	double mean;
	double p95;
	double p99;
	double longest;

	/* Windows above this are slow. Where it is found and none stands out, it is the longest. */
	double slow_threshold;
	size_t slow_count;
	/* Whether the durations are so alike that nothing stands out. There is then no cause. */
	gboolean is_even;
	/* Whether there are too few windows to tell. There is then no cause. */
	gboolean is_too_few;
	/* Whether kernel events told what the windows waited for. */
	gboolean has_waits;

	/* Of cp_slowdown, the largest fall in the mean first; and of cp_symptom. */
	GArray *causes;
	GArray *symptoms;

	/* Were all of the causes removed. Without any, these have no figures. */
	cp_change all_mean;
	cp_change all_p99;
	/*
	 * The share, from 0 to 1, of the slow windows' time above the median that no cause accounts
	 * for; the windows that would still be slow; and up to three of those (cp_example).
	 */
	double unexplained_share;
	size_t unexplained_count;
	GArray *unexplained_examples;
	/* Where most of that time passes, as a step's label; or NULL. */
	const char *unexplained_place;

	/* Of cp_explained_window, in the order of the rows. */
	GArray *windows;
	/* A window of about the median duration. */
	cp_example typical;

	GStringChunk *texts;
} cp_explanation;

/* All zeros ask for the defaults. */
typedef struct {
	/* What counts as slow: above this percentile (such as 95), or else above this duration. */
	double slow_percentile;
	double slow_duration;
	/* The column to explain. By default the duration, or a table's only metric or time. */
	const char *objective;
	/* The values of a table's status that mean success; NULL for the usual ones. */
	const char *const *success;
	uint64_t seed;
} cp_explain_options;

/*
 * `table` is the recording's. `ledger` is of the observer that saw it being read, or NULL; without
 * a record of each row, the table's own columns are the evidence. Neither is needed afterwards.
 * Fails if there is no objective, or no window that has it.
 */
cp_explanation *cp_explain(const cp_table *table, const cp_ledger *ledger,
			   const cp_explain_options *options, cp_warnings *warnings,
			   GError **error);
void cp_explanation_free(cp_explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_explanation, cp_explanation_free)
