/* SPDX-License-Identifier: MIT */
#include "sink/cutter-set.h"

#include "base/error.h"
#include "sink/label.h"
#include "sink/survey/candidate.h"
#include "sink/survey/survey.h"

typedef struct {
	cp_event_class *class;
	gboolean is_config;
	gboolean may_be_marker;
} class_role;

struct cp_cutter_set {
	cp_cutting *cutting;
	cp_reading *reading;
	const GPtrArray *extents;
	/* By event class. */
	GArray *roles;
	cp_marker_cutter *markers;
	/* Any of these may be NULL. */
	cp_event_cutter *events;
	cp_episode_cutter *episodes;
	cp_survey *survey;

	cp_choosing choosing;
	/* Whether the rule in use was chosen, and whether that was for an earlier timeline. */
	gboolean is_chosen;
	gboolean inherits_choice;
	gboolean expects_markers;
	/* How many begin markers the survey holds. */
	size_t marker_count;
};

static const class_role *role_at(const cp_cutter_set *set, size_t index)
{
	return &g_array_index(set->roles, class_role, index);
}

void cp_cutter_set_label(const cp_cutter_set *set, cp_input_extent *extent)
{
	g_clear_pointer(&extent->label, cp_config_free);
	if (cp_reading_uses_labels(set->reading)) {
		extent->label =
			cp_label_read(extent->path, cp_readout_failure(set->cutting->readout));
	}
}

static void declare_to_cutters(cp_cutter_set *set, cp_event_class *class, gboolean is_in_use)
{
	if (set->events) {
		cp_event_cutter_declare(set->events, class, is_in_use);
	}
	if (set->episodes) {
		cp_episode_cutter_declare(set->episodes, class);
	}
}

static void start_cutters(cp_cutter_set *set)
{
	const cp_reading *reading = set->reading;

	if (reading->begin_event || reading->span) {
		set->events = cp_event_cutter_new(set->cutting);
	}
	if (reading->span || reading->activations) {
		set->episodes = cp_episode_cutter_new(set->cutting);
	}
	for (size_t index = 0; index < set->roles->len; index++) {
		declare_to_cutters(set, role_at(set, index)->class, TRUE);
	}
}

static void stop_cutters(cp_cutter_set *set)
{
	g_clear_pointer(&set->events, cp_event_cutter_free);
	g_clear_pointer(&set->episodes, cp_episode_cutter_free);
}

static cp_window_rule *rule_in_use(const cp_cutter_set *set)
{
	return set->reading->rules->pdata[0];
}

static void follow_rule(cp_cutter_set *set)
{
	const cp_config *parameters = rule_in_use(set)->parameters;
	const char *end_event = cp_config_lookup(parameters, "end-event");
	const char *match_by = cp_config_lookup(parameters, "match-by");
	cp_reading *reading = set->reading;

	reading->begin_event = cp_config_lookup(parameters, "begin-event");
	reading->end_event = end_event ? end_event : reading->begin_event;
	reading->match_by = match_by ? match_by : "thread";
	reading->beginner = cp_config_lookup(parameters, "process");
	reading->span = cp_config_lookup(parameters, "span");
	reading->activations = cp_config_lookup(parameters, "activations");
	reading->idle_call = cp_config_lookup(parameters, "idle-in");
	set->is_chosen = rule_in_use(set)->is_chosen;
	set->cutting->marks_runs = set->is_chosen && rule_in_use(set)->is_confirmed;
}

/* Takes the rules, and gives up the windows that an earlier one made. */
static void change_rules(cp_cutter_set *set, GPtrArray *rules)
{
	stop_cutters(set);
	cp_window_set_restart(set->cutting->window_set);
	g_ptr_array_set_size(set->reading->rules, 0);
	g_ptr_array_extend_and_steal(set->reading->rules, rules);
	follow_rule(set);
	for (size_t input = 0; input < set->extents->len; input++) {
		cp_input_extent *extent = set->extents->pdata[input];

		if (extent) {
			extent->window_count = 0;
			cp_cutter_set_label(set, extent);
		}
	}
	start_cutters(set);
}

cp_cutter_set *cp_cutter_set_new(cp_cutting *cutting, cp_reading *reading, const GPtrArray *extents,
				 cp_choosing choosing)
{
	cp_cutter_set *set = g_new0(cp_cutter_set, 1);

	set->cutting = cutting;
	set->reading = reading;
	set->extents = extents;
	set->roles = g_array_new(FALSE, FALSE, sizeof(class_role));
	set->markers = cp_marker_cutter_new(cutting);
	set->choosing = cp_reading_is_open(reading) ? choosing : CP_CHOOSE_NEVER;
	set->inherits_choice = rule_in_use(set)->is_chosen;
	cutting->marks_runs = cp_reading_cuts_at_events(reading);
	if (set->inherits_choice) {
		follow_rule(set);
	}
	start_cutters(set);
	if (reading->seeks_key || (set->choosing != CP_CHOOSE_NEVER && !set->is_chosen &&
				   !rule_in_use(set)->is_confirmed)) {
		set->survey = cp_survey_new(reading, cutting->measures);
		cutting->readout->tallies[CP_TALLY_SURVEYS] = 1;
	}
	return set;
}

/* The user cannot mend a chosen rule. And only a pair is expected to end before the trace does. */
static void excuse_tallies(const cp_cutter_set *set)
{
	const cp_reading *reading = set->reading;
	uint64_t *tallies = set->cutting->readout->tallies;

	tallies[CP_TALLY_UNMATCHED] = 0;
	tallies[CP_TALLY_DOUBTFUL_PAIRS] = 0;
	if (reading->activations || reading->beginner ||
	    (reading->begin_event && reading->begin_event == reading->end_event)) {
		tallies[CP_TALLY_UNFINISHED] = 0;
	}
}

void cp_cutter_set_free(cp_cutter_set *set)
{
	g_clear_pointer(&set->survey, cp_survey_free);
	stop_cutters(set);
	cp_marker_cutter_free(set->markers);
	if (set->is_chosen) {
		excuse_tallies(set);
	}
	g_array_unref(set->roles);
	g_free(set);
}

void cp_cutter_set_expect_markers(cp_cutter_set *set)
{
	set->expects_markers = TRUE;
}

void cp_cutter_set_declare(cp_cutter_set *set, cp_event_class *class)
{
	class_role role = {.class = class};

	role.may_be_marker = cp_marker_cutter_declare(set->markers, class);
	role.is_config = cp_configs_declare(cp_window_set_configs(set->cutting->window_set), class);
	g_array_append_val(set->roles, role);
	declare_to_cutters(set, class, FALSE);
	if (set->survey) {
		cp_survey_declare(set->survey, class);
	}
}

gboolean cp_cutter_set_heeds(const cp_cutter_set *set, const cp_event_class *class, cp_slot *text)
{
	const class_role *role = role_at(set, class->index);
	const cp_event event = {.class = class};

	*text = cp_marker_cutter_text(set->markers, class);
	return (role->may_be_marker && !*text) || role->is_config || set->survey || set->episodes ||
	       (set->events && cp_event_cutter_preview(set->events, &event) != CP_CUT_NONE);
}

gboolean cp_cutter_set_is_chosen(const cp_cutter_set *set)
{
	return set->is_chosen;
}

cp_cut cp_cutter_set_preview(cp_cutter_set *set, const cp_record *record)
{
	const cp_event event = {.class = record->class, .record = record};
	const cp_cut edge =
		set->events ? cp_event_cutter_preview(set->events, &event) : CP_CUT_NONE;

	return edge != CP_CUT_NONE || set->cutting->marks_runs
		       ? edge
		       : cp_marker_cutter_preview(set->markers, &event);
}

static gboolean is_begin_marker(cp_cutter_set *set, const cp_record *record)
{
	const cp_event event = {.class = record->class, .record = record};

	return record->type == CP_RECORD_EVENT &&
	       role_at(set, record->class->index)->may_be_marker &&
	       cp_marker_cutter_preview(set->markers, &event) == CP_CUT_BEGINS;
}

gboolean cp_cutter_set_is_surveying(const cp_cutter_set *set)
{
	return set->survey != NULL;
}

static cp_backlog *end_survey(cp_cutter_set *set)
{
	cp_backlog *backlog = cp_survey_release(set->survey);

	g_clear_pointer(&set->survey, cp_survey_free);
	return backlog;
}

/* None of the span's events has come to the cutter yet. */
static void use_key(cp_cutter_set *set, const char *key)
{
	set->reading->match_by = key;
	cp_event_cutter_free(set->events);
	set->events = cp_event_cutter_new(set->cutting);
	for (size_t index = 0; index < set->roles->len; index++) {
		cp_event_cutter_declare(set->events, role_at(set, index)->class, TRUE);
	}
}

/* A few marked runs say nothing of why some are slow, but the work within them may. */
static void choose_within_runs(cp_cutter_set *set, gboolean is_last)
{
	GPtrArray *rules = is_last || set->marker_count == 1
				   ? cp_survey_choose(set->survey, CP_NEED_ENOUGH_WORK)
				   : NULL;

	if (rules) {
		((cp_window_rule *)rules->pdata[0])->is_confirmed = TRUE;
		change_rules(set, rules);
	}
}

cp_backlog *cp_cutter_set_release(cp_cutter_set *set, gboolean is_last)
{
	GPtrArray *rules;

	if (set->reading->seeks_key) {
		const char *key = cp_survey_choose_key(set->survey);

		if (key) {
			use_key(set, key);
		}
		return end_survey(set);
	}
	if (set->marker_count > 0) {
		choose_within_runs(set, is_last);
		return end_survey(set);
	}
	/* A program that has the marker library will come to use it. */
	if (set->expects_markers && !is_last) {
		return end_survey(set);
	}
	rules = cp_survey_choose(set->survey,
				 is_last ? CP_NEED_ANY_WINDOWS : CP_NEED_ENOUGH_WINDOWS);
	if (rules) {
		change_rules(set, rules);
	}
	return is_last || cp_survey_is_over(set->survey) ? end_survey(set)
							 : cp_survey_release(set->survey);
}

gboolean cp_cutter_set_hold(cp_cutter_set *set, const cp_record *const *records, size_t count,
			    int64_t time_ns, cp_backlog **due)
{
	gboolean is_wanted = FALSE;

	for (size_t index = 0; index < count; index++) {
		if (set->choosing != CP_CHOOSE_NEVER && is_begin_marker(set, records[index]) &&
		    (set->choosing != CP_CHOOSE_TO_HAVE_MANY || set->is_chosen ||
		     ++set->marker_count == CP_ENOUGH_WINDOWS)) {
			*due = end_survey(set);
			return FALSE;
		}
		is_wanted |= cp_survey_wants(set->survey, records[index]);
	}
	for (size_t index = 0; is_wanted && index < count; index++) {
		cp_survey_hold(set->survey, records[index], time_ns);
	}
	if (is_wanted && cp_survey_has_enough(set->survey)) {
		*due = cp_cutter_set_release(set, FALSE);
	}
	return is_wanted;
}

/* Markers say what a window is, however late they come. */
static void yield_to_markers(cp_cutter_set *set, const cp_input_extent *extent)
{
	if (set->inherits_choice) {
		cp_fail_input(cp_readout_failure(set->cutting->readout),
			      "%s has markers, but an input before it has none, and the two do not "
			      "overlap in time. Check that they were recorded together and on one "
			      "clock, or leave one out.",
			      extent->path);
	} else if (set->is_chosen) {
		GPtrArray *rules = g_ptr_array_new();

		g_ptr_array_add(rules, cp_window_rule_of_markers());
		change_rules(set, rules);
	}
	rule_in_use(set)->is_confirmed = TRUE;
	set->choosing = CP_CHOOSE_NEVER;
}

gboolean cp_cutter_set_take(cp_cutter_set *set, cp_input_extent *extent, const cp_event *event)
{
	const class_role *role = role_at(set, event->class->index);
	gboolean is_edge = role->is_config;

	if (set->choosing != CP_CHOOSE_NEVER && !set->cutting->marks_runs &&
	    is_begin_marker(set, event->record)) {
		yield_to_markers(set, extent);
	}
	if (role->is_config) {
		cp_configs_take(cp_window_set_configs(set->cutting->window_set), event);
	}
	if (role->may_be_marker) {
		is_edge |= cp_marker_cutter_take(set->markers, extent, event);
	}
	if (set->events) {
		is_edge |= cp_event_cutter_take(set->events, extent, event);
	}
	if (set->episodes) {
		is_edge |= cp_episode_cutter_take(set->episodes, extent, event);
	}
	return is_edge;
}
