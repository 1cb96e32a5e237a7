/* SPDX-License-Identifier: MIT */
#include "report/explain/phrases.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "report/each.h"
#include "sink/waits/delays.h"

#define NS_PER_S UINT64_C(1000000000)
/* A smaller share of a cause's cost is not worth a clause. */
#define LEAST_QUEUED_SHARE 0.1

gboolean cp_explanation_is_of_duration(const cp_explanation *explanation)
{
	return g_str_equal(explanation->objective, cp_header_name(CP_DURATION_HEADER));
}

gboolean cp_explanation_is_partial(const cp_explanation *explanation)
{
	return explanation->causes->len == 0 || explanation->unexplained_share > 0.5;
}

gboolean cp_explanation_has_stage(const cp_explanation *explanation)
{
	CP_EACH (cp_slowdown, cause, explanation->causes) {
		if (cause->subject_kind == CP_SUBJECT_STAGE) {
			return TRUE;
		}
	}
	return FALSE;
}

cp_unit cp_explanation_unit(const cp_explanation *explanation)
{
	return explanation->is_nanoseconds ? CP_UNIT_DURATION
					   : cp_header_unit(explanation->objective);
}

cp_figure cp_explanation_figure(const cp_explanation *explanation, double value)
{
	return cp_figure_in(cp_explanation_unit(explanation), value);
}

cp_figure cp_figure_removal(const cp_change *change)
{
	cp_interval percent = cp_change_percent(change);

	if (change->low == 0 && change->high == 0) {
		return (cp_figure){"no change"};
	}
	/* Ends that round alike get a decimal, and would then leave out a figure that has none. */
	if (percent.value <= -9.95 && rint(percent.low) == rint(percent.high)) {
		percent.low = floor(percent.low);
		percent.high = ceil(percent.high);
	}
	return cp_figure_difference(CP_UNIT_CHANGE, percent);
}

/* What a thread is to blame for has the words that it has on a critical path. */
static void append_wait(GString *text, const cp_slowdown *cause, cp_figure delay)
{
	static const cp_delay waits[CP_SLOWDOWN_THREAD + 1] = {
		[CP_SLOWDOWN_LOCK] = {.kind = CP_DELAY_LOCK, .activity = CP_STATE_UNKNOWN},
		[CP_SLOWDOWN_PREEMPTED] = {.kind = CP_DELAY_PREEMPTED,
					   .activity = CP_STATE_PREEMPTED},
		[CP_SLOWDOWN_DISK] = {.kind = CP_DELAY_DISK, .activity = CP_STATE_DISK},
		[CP_SLOWDOWN_NETWORK] = {.kind = CP_DELAY_NETWORK, .activity = CP_STATE_NETWORK},
		[CP_SLOWDOWN_TIMER] = {.kind = CP_DELAY_TIMER, .activity = CP_STATE_TIMER},
	};
	cp_delay wait = waits[cause->kind];
	g_autofree char *words = NULL;

	wait.syscall = cause->within;
	wait.culprit = cause->subject_kind == CP_SUBJECT_OTHER_THREAD ? cause->subject : NULL;
	if (cause->kind == CP_SLOWDOWN_LOCK || cause->kind == CP_SLOWDOWN_THREAD) {
		wait.activity = cause->holder_state;
	} else if (cause->kind == CP_SLOWDOWN_PREEMPTED && wait.culprit) {
		wait.activity = CP_STATE_RUNNING;
	}
	words = cp_delay_describe(&wait);
	g_string_append_printf(text, "%s %s", delay.text, words);
}

static void append_queue(GString *text, const cp_slowdown *cause, cp_figure delay)
{
	g_string_append_printf(text, "%s queueing behind other requests", delay.text);
	if (cause->subject_kind == CP_SUBJECT_OTHER_THREAD) {
		g_string_append_printf(text, " that %s serves", cause->subject);
	}
}

static void append_amounts(GString *text, const cp_explanation *explanation,
			   const cp_slowdown *cause)
{
	/* "1 against the usual 0" says nothing that "windows with" has not. */
	if (isnan(cause->hit_amount) || isnan(cause->usual_amount) ||
	    (cause->usual_amount == 0 && round(cause->hit_amount) == 1)) {
		return;
	}
	g_string_append_printf(text, ": %s against %s %s",
			       cp_figure_for_column(cause->subject, cause->hit_amount).text,
			       cause->usual_amount > cause->least_amount ? "a low of" : "the usual",
			       cp_figure_for_column(cause->subject, cause->least_amount).text);
	if (cause->unit_cost > 0) {
		g_string_append_printf(text, ", at %s each",
				       cp_explanation_figure(explanation, cause->unit_cost).text);
	}
}

/* What sets the delayed windows apart, to stand between "windows with" and the subject. */
static const char *comparative_of(const cp_slowdown *cause)
{
	const gboolean is_less = cause->hit_amount < cause->least_amount;

	if (cause->subject_kind == CP_SUBJECT_QUANTITY) {
		return is_less ? "a lower value of " : "a higher value of ";
	}
	if (cause->subject_kind == CP_SUBJECT_EVENT && cause->least_amount > 0) {
		return is_less ? "fewer " : "more ";
	}
	return "";
}

/* "windows with kind=export compute for 4 ms more", "flush waits 2 ms more for the disk". */
static void append_cost(GString *text, const cp_slowdown *cause, cp_figure delay)
{
	static const char *const awaited[CP_SLOWDOWN_THREAD + 1] = {
		[CP_SLOWDOWN_LOCK] = "a lock",           [CP_SLOWDOWN_PREEMPTED] = "a CPU",
		[CP_SLOWDOWN_DISK] = "the disk",         [CP_SLOWDOWN_NETWORK] = "the network",
		[CP_SLOWDOWN_TIMER] = "a timer",         [CP_SLOWDOWN_QUEUE] = "other requests",
		[CP_SLOWDOWN_THREAD] = "another thread",
	};
	const char *ending = cause->subject_kind == CP_SUBJECT_FUNCTION ? "s" : "";

	g_string_append_printf(text, "%s%s%s%s ", *ending ? "" : "windows with ",
			       comparative_of(cause), cause->subject,
			       cause->subject_kind == CP_SUBJECT_EVENT ? " events" : "");
	if (awaited[cause->kind]) {
		g_string_append_printf(text, "wait%s %s more for %s", ending, delay.text,
				       awaited[cause->kind]);
	} else if (cause->is_computing) {
		g_string_append_printf(text, "compute%s for %s more", ending, delay.text);
	} else {
		g_string_append_printf(text, "take%s %s more", ending, delay.text);
	}
	if (cause->within && strcmp(cause->within, cause->subject) != 0) {
		g_string_append_printf(text, ", in %s", cause->within);
	}
}

static void append_stage(GString *text, const cp_slowdown *cause, cp_figure delay)
{
	g_string_append_printf(text, "%s more %s %s and before %s; the trace does not say why",
			       delay.text, cause->is_computing ? "of computing" : "time",
			       cause->subject, cause->until ? cause->until : "the window's end");
}

char *cp_phrase_slowdown(const cp_explanation *explanation, const cp_slowdown *cause)
{
	const cp_figure delay = cp_explanation_figure(explanation, cause->delay);
	GString *text = g_string_new(NULL);

	switch (cause->subject_kind) {
	case CP_SUBJECT_OTHER_THREAD:
	case CP_SUBJECT_OWN_THREAD:
		(cause->kind == CP_SLOWDOWN_QUEUE ? append_queue : append_wait)(text, cause, delay);
		break;
	case CP_SUBJECT_QUANTITY:
	case CP_SUBJECT_EVENT:
		append_cost(text, cause, delay);
		append_amounts(text, explanation, cause);
		break;
	case CP_SUBJECT_VALUE:
	case CP_SUBJECT_FUNCTION:
		append_cost(text, cause, delay);
		break;
	case CP_SUBJECT_SAMPLED:
		g_string_printf(text, "windows spend %s more in %s", delay.text, cause->subject);
		break;
	case CP_SUBJECT_BACKGROUND:
		g_string_printf(text, "windows stall for %s while another thread is in %s",
				delay.text, cause->subject);
		break;
	case CP_SUBJECT_STAGE:
		append_stage(text, cause, delay);
		break;
	}
	if (cause->queued_share >= LEAST_QUEUED_SHARE) {
		g_string_append_printf(text, "; %.0f%% of its cost falls on windows queued behind",
				       100 * cause->queued_share);
	}
	return g_string_free(text, FALSE);
}

char *cp_phrase_finding(const cp_explanation *explanation)
{
	if (explanation->causes->len > 0) {
		const cp_slowdown *first = &g_array_index(explanation->causes, cp_slowdown, 0);
		g_autofree char *text = cp_phrase_slowdown(explanation, first);

		return g_strdup_printf(
			"%s: %s. Without it, the mean would change by %s.",
			cp_explanation_is_partial(explanation)
				? "Most of the slow windows' extra time is unexplained. The largest cause that was found"
				: "The largest cause",
			text, cp_figure_removal(&first->mean).text);
	}
	if (explanation->is_too_few) {
		return g_strdup("There are too few windows to tell what makes one slow. Record for "
				"longer, or take a smaller unit of work as the window.");
	}
	if (explanation->slow_threshold > explanation->longest) {
		return g_strdup_printf(
			"No window is slow by the limit of %s. The slowest takes %s.",
			cp_explanation_figure(explanation, explanation->slow_threshold).text,
			cp_explanation_figure(explanation, explanation->longest).text);
	}
	return g_strdup_printf(
		"%s. The slowest takes %s.",
		explanation->is_even
			? "Nothing stands out: the windows take much the same time"
			: "No cause of the slow windows was found in what was recorded",
		cp_explanation_figure(explanation, explanation->longest).text);
}

char *cp_phrase_unexplained(const cp_explanation *explanation)
{
	const size_t count = explanation->unexplained_count;
	GString *text;

	if (explanation->is_even || explanation->is_too_few || explanation->slow_count == 0 ||
	    isnan(explanation->unexplained_share)) {
		return NULL;
	}
	text = g_string_new(NULL);
	g_string_printf(text, "%.0f%% of the slow windows' extra time",
			100 * explanation->unexplained_share);
	if (count > 0 && explanation->unexplained_place) {
		g_string_append_printf(text, " (mostly: %s)", explanation->unexplained_place);
	}
	if (cp_explanation_has_stage(explanation)) {
		g_string_append(text,
				", besides that of which the trace only says where it passes");
	} else if (explanation->causes->len > 0) {
		g_string_append_printf(text, "; %s window%s would still be slow",
				       count > 0 ? cp_figure_number((double)count).text : "no",
				       cp_plural(MAX(count, 1)));
	}
	return g_string_free(text, FALSE);
}

const char *cp_phrase_symptom(cp_symptom_kind kind, gboolean is_plural)
{
	static const char *const phrases[][2] = {
		[CP_SYMPTOM_FOLLOWS] = {"comes with slow windows, but follows from them",
					"come with slow windows, but follow from them"},
		[CP_SYMPTOM_ACCUMULATES] = {"only adds up while a long window lasts",
					    "only add up while a long window lasts"},
		[CP_SYMPTOM_RESTATES] = {"only measures the same time",
					 "only measure the same time"},
		[CP_SYMPTOM_UNDECIDED] =
			{"comes with slow windows, but the data cannot tell whether as a cause or a consequence",
			 "come with slow windows, but the data cannot tell whether as causes or consequences"},
	};

	return phrases[kind][is_plural];
}

cp_figure cp_figure_timestamp(int64_t time_ns)
{
	const uint64_t size = time_ns < 0 ? -(uint64_t)time_ns : (uint64_t)time_ns;
	cp_figure figure = {""};

	if (time_ns != CP_NO_TIME) {
		g_snprintf(figure.text, sizeof(figure.text), "%s%" PRIu64 ".%09" PRIu64,
			   time_ns < 0 ? "-" : "", size / NS_PER_S, size % NS_PER_S);
	}
	return figure;
}
