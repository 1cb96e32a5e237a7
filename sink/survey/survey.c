/* SPDX-License-Identifier: MIT */
#include "sink/survey/survey.h"

#include "sink/calls/columns.h"
#include "sink/stems.h"
#include "sink/survey/episodes.h"
#include "sink/survey/events.h"
#include "sink/threads.h"

/* A stretch holds enough windows if each has up to 13,000 events, in a modest amount of memory. */
#define MAX_RECORDS (1 << 18)
#define MAX_BYTES (64 << 20)
/* Most programs have shown their requests by then, and are spared the rest of the stretch. */
#define FIRST_LOOK_RECORDS (1 << 15)
/* How long to go on looking for a program's thread, when only the system's are at work. */
#define MAX_IDLE_STRETCHES 8
/* Of a span's events, so many show what matches them. A live session waits for them. */
#define KEY_EVENTS 512
/* Fewer cannot even be ordered into slow and typical. */
#define LEAST_WINDOWS 3
/* The choice, and the next best. */
#define RULES_SHOWN 4

typedef struct {
	cp_backlog *backlog;
	cp_threads *threads;
	/* Of gboolean, by event class: whether it goes to `threads`. */
	GArray *tells_of_threads;
	cp_event_survey *events;
	cp_episode_survey *episodes;
	gboolean has_had_first_look;
} held_stretch;

struct cp_survey {
	const cp_reading *reading;
	cp_measures *measures;
	GPtrArray *classes;
	/* Of size_t, by event class: how many more of its events are worth a stretch. */
	GArray *wanted_counts;
	/* Its backlog is NULL between stretches. */
	held_stretch stretch;
	size_t stretch_count;
	size_t wanted_seen;
	/* With a copy of the description in place of the rule. Its count is 0 if there is none. */
	cp_rule_candidate choice;
};

static gboolean is_eligible(const cp_reading *reading, const cp_event_class *class)
{
	g_auto(cp_stem) stem = {0};

	if (reading->seeks_key) {
		stem = cp_stem_of_class(class);
		return !cp_event_class_is_edge(class) && cp_stem_matches(&stem, reading->span) &&
		       !cp_is_function_event(class->name) && cp_class_is_of_program(class);
	}
	return !reading->config_event ||
	       !g_pattern_match_simple(reading->config_event, class->name);
}

static void declare_to_stretch(cp_survey *survey, cp_event_class *class)
{
	held_stretch *stretch = &survey->stretch;
	const gboolean tells_of_threads = cp_threads_declare(stretch->threads, class);

	g_array_append_val(stretch->tells_of_threads, tells_of_threads);
	cp_event_survey_declare(stretch->events, class, is_eligible(survey->reading, class));
	if (stretch->episodes) {
		cp_episode_survey_declare(stretch->episodes, class);
	}
}

static void prepare_stretch(cp_survey *survey)
{
	survey->stretch = (held_stretch){
		.threads = cp_threads_new(survey->reading->processes[0] ? CP_TRACK_PROCESSES
									: CP_TRACK_NAMES),
		.tells_of_threads = g_array_new(FALSE, FALSE, sizeof(gboolean)),
		.events = cp_event_survey_new(),
		.episodes =
			survey->reading->seeks_key ? NULL : cp_episode_survey_new(survey->reading),
	};
	for (size_t index = 0; index < survey->classes->len; index++) {
		declare_to_stretch(survey, survey->classes->pdata[index]);
	}
}

static void clear_stretch(held_stretch *stretch)
{
	cp_backlog_free(stretch->backlog);
	cp_threads_free(stretch->threads);
	g_array_unref(stretch->tells_of_threads);
	cp_event_survey_free(stretch->events);
	g_clear_pointer(&stretch->episodes, cp_episode_survey_free);
}

cp_survey *cp_survey_new(const cp_reading *reading, cp_measures *measures)
{
	cp_survey *survey = g_new0(cp_survey, 1);

	survey->reading = reading;
	survey->measures = measures;
	survey->classes = g_ptr_array_new();
	survey->wanted_counts = g_array_new(FALSE, FALSE, sizeof(size_t));
	prepare_stretch(survey);
	return survey;
}

void cp_survey_free(cp_survey *survey)
{
	clear_stretch(&survey->stretch);
	g_ptr_array_unref(survey->classes);
	g_array_unref(survey->wanted_counts);
	cp_window_rule_free(survey->choice.rule);
	g_free(survey);
}

void cp_survey_declare(cp_survey *survey, cp_event_class *class)
{
	size_t wanted_count = 0;

	if (survey->reading->seeks_key) {
		wanted_count = is_eligible(survey->reading, class) ? KEY_EVENTS : 0;
	} else if (cp_class_is_of_program(class) || class->kind == CP_EVENT_MAPPING) {
		wanted_count = CP_AMPLE_WINDOWS;
	}
	if (wanted_count > 0 || !survey->reading->seeks_key) {
		cp_event_class_request_origin(class, CP_ORIGIN_PROCESS);
	}
	g_ptr_array_add(survey->classes, class);
	g_array_append_val(survey->wanted_counts, wanted_count);
	declare_to_stretch(survey, class);
}

gboolean cp_survey_wants(const cp_survey *survey, const cp_record *record)
{
	const gboolean is_content =
		survey->reading->seeks_key ||
		(survey->choice.count > 0 && (survey->choice.standing >= CP_STANDING_THREAD ||
					      survey->stretch_count >= MAX_IDLE_STRETCHES));

	return survey->stretch.backlog || !is_content ||
	       (record->type == CP_RECORD_EVENT &&
		g_array_index(survey->wanted_counts, size_t, record->class->index) > 0);
}

void cp_survey_hold(cp_survey *survey, const cp_record *record, int64_t time_ns)
{
	held_stretch *stretch = &survey->stretch;
	cp_event event = {.time_ns = time_ns, .threads = stretch->threads};
	size_t *wanted_count;
	gboolean is_admitted;

	if (!stretch->backlog) {
		stretch->backlog = cp_backlog_new();
		survey->stretch_count++;
	}
	event.record = cp_backlog_add(stretch->backlog, record, time_ns);
	if (record->type != CP_RECORD_EVENT) {
		return;
	}
	event.class = record->class;
	wanted_count = &g_array_index(survey->wanted_counts, size_t, event.class->index);
	survey->wanted_seen += *wanted_count > 0;
	*wanted_count -= *wanted_count > 0;
	is_admitted = cp_measures_would_admit(survey->measures, &event);
	if (is_admitted) {
		cp_event_survey_take(stretch->events, &event);
	}
	if (stretch->episodes) {
		cp_episode_survey_take(stretch->episodes, &event, is_admitted);
	}
	if (g_array_index(stretch->tells_of_threads, gboolean, event.class->index)) {
		cp_threads_update(stretch->threads, &event);
	}
}

static int best_first(const void *left, const void *right)
{
	return cp_candidate_compare(right, left);
}

static GArray *list_candidates(const held_stretch *stretch)
{
	GArray *candidates = cp_candidates_new();

	cp_event_survey_propose(stretch->events, candidates);
	if (stretch->episodes) {
		cp_episode_survey_propose(stretch->episodes, candidates);
	}
	g_array_sort(candidates, best_first);
	return candidates;
}

static gboolean is_beyond_doubt(const cp_rule_candidate *candidate)
{
	return candidate->standing == CP_STANDING_PROGRAM && candidate->count >= CP_AMPLE_WINDOWS;
}

gboolean cp_survey_has_enough(cp_survey *survey)
{
	held_stretch *stretch = &survey->stretch;
	const size_t count = cp_backlog_count(stretch->backlog);
	g_autoptr(GArray) candidates = NULL;
	const cp_rule_candidate *best;

	if (count >= MAX_RECORDS || cp_backlog_bytes(stretch->backlog) >= MAX_BYTES) {
		return TRUE;
	}
	if (survey->reading->seeks_key) {
		return survey->wanted_seen >= KEY_EVENTS;
	}
	if (count < FIRST_LOOK_RECORDS || stretch->has_had_first_look) {
		return FALSE;
	}
	stretch->has_had_first_look = TRUE;
	candidates = list_candidates(stretch);
	best = (const cp_rule_candidate *)candidates->data;
	return candidates->len > 0 && is_beyond_doubt(best) &&
	       best->rule->kind == CP_WINDOWS_BY_EVENTS && cp_name_is_of_work(best->rule->name);
}

/* The stages between a request's first and last event would crowd out every other choice. */
static gboolean shares_event(const GPtrArray *rules, const cp_window_rule *rule)
{
	const char *begin = cp_config_lookup(rule->parameters, "begin-event");
	const char *end = cp_config_lookup(rule->parameters, "end-event");

	for (size_t index = 0; begin && index < rules->len; index++) {
		const cp_config *other = ((const cp_window_rule *)rules->pdata[index])->parameters;

		if (cp_config_lookup(other, "process")) {
			continue;
		}
		for (size_t item = 0; item < cp_config_count(other); item++) {
			if (g_str_equal(cp_config_value(other, item), begin) ||
			    g_strcmp0(cp_config_value(other, item), end) == 0) {
				return TRUE;
			}
		}
	}
	return FALSE;
}

/* Another choice costs the windows so far, so only what says more of the program replaces one. */
static gboolean is_improvement(const cp_survey *survey, const cp_rule_candidate *best)
{
	const cp_rule_candidate *choice = &survey->choice;
	const gboolean is_first_thread =
		best->standing == CP_STANDING_THREAD && choice->standing < CP_STANDING_THREAD;

	return choice->count == 0 ||
	       ((best->standing > CP_STANDING_THREAD || is_first_thread) &&
		cp_candidate_compare(best, choice) > 0 &&
		!g_str_equal(best->rule->description, choice->rule->description));
}

GPtrArray *cp_survey_choose(cp_survey *survey, cp_survey_need need)
{
	g_autoptr(GArray) candidates = list_candidates(&survey->stretch);
	cp_rule_candidate *sorted = (cp_rule_candidate *)candidates->data;
	const size_t least = need == CP_NEED_ANY_WINDOWS ? LEAST_WINDOWS : CP_ENOUGH_WINDOWS;
	GPtrArray *rules;

	while (candidates->len > 0 && sorted[0].count < least) {
		g_array_remove_index(candidates, 0);
	}
	if (candidates->len == 0 || !is_improvement(survey, &sorted[0]) ||
	    (need == CP_NEED_ENOUGH_WORK && sorted[0].standing < CP_STANDING_THREAD)) {
		return NULL;
	}
	cp_window_rule_free(survey->choice.rule);
	survey->choice = sorted[0];
	survey->choice.rule = cp_window_rule_new(sorted[0].rule->kind, NULL,
						 g_strdup(sorted[0].rule->description));
	rules = g_ptr_array_new_with_free_func((GDestroyNotify)cp_window_rule_free);
	for (size_t index = 0; index < candidates->len && rules->len < RULES_SHOWN; index++) {
		const gboolean is_last_resort =
			sorted[index].standing <= CP_STANDING_SYSTEM_THREAD &&
			sorted[index].standing < sorted[0].standing;

		if (sorted[index].count >= MIN(sorted[0].count, CP_ENOUGH_WINDOWS) &&
		    !is_last_resort && !shares_event(rules, sorted[index].rule)) {
			sorted[index].rule->is_chosen = TRUE;
			g_ptr_array_add(rules, g_steal_pointer(&sorted[index].rule));
		}
	}
	return rules;
}

/* A pattern may name several spans, and all must agree. */
const char *cp_survey_choose_key(const cp_survey *survey)
{
	g_autoptr(GArray) candidates = list_candidates(&survey->stretch);
	const char *key = NULL;

	for (size_t index = 0; index < candidates->len; index++) {
		const cp_rule_candidate *candidate =
			&g_array_index(candidates, cp_rule_candidate, index);
		const char *field = cp_config_lookup(candidate->rule->parameters, "match-by");

		if (candidate->standing != CP_STANDING_PROGRAM) {
			continue;
		}
		if (!field || (key && !g_str_equal(key, field))) {
			return NULL;
		}
		key = g_intern_string(field);
	}
	return key;
}

cp_backlog *cp_survey_release(cp_survey *survey)
{
	cp_backlog *backlog = g_steal_pointer(&survey->stretch.backlog);

	clear_stretch(&survey->stretch);
	prepare_stretch(survey);
	return backlog;
}

gboolean cp_survey_is_over(const cp_survey *survey)
{
	return is_beyond_doubt(&survey->choice);
}
