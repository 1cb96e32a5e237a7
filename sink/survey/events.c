/* SPDX-License-Identifier: MIT */
#include "sink/survey/events.h"

#include <string.h>

#include "base/text.h"
#include "sink/calls/columns.h"
#include "sink/stems.h"
#include "sink/waits/names.h"

/* Enough for thousands of requests to be open at once, and each to be seen to end. */
#define MAX_SIGHTINGS 8192
/* Events whose names do not pair are tried in every pair, so only the commonest, on fewer. */
#define MAX_STRANGERS 16
#define STRANGER_SIGHTINGS 512
/* Names that pair need only mostly do so: some requests may end with another event. */
#define LEAST_FIT_OF_NAMESAKES 0.4
#define LEAST_FIT_OF_STRANGERS 0.8
/* Stages of a request share its id too, so a pair that is named as one gets the benefit. */
#define BELIEF_IN_STRANGERS 0.3
/* Other words for the last event of a request, which do not leave a stem. */
#define ANSWERS " reply replied response respond responded answer answered result served "

typedef struct {
	cp_surveyed_events events;
	cp_stem stem;
	gboolean is_of_program;
} event_name;

struct cp_event_survey {
	/* Of event_name, in the order in which they were declared. */
	GPtrArray *names;
	GHashTable *by_name;
	/* By event class: its event_name, or NULL. */
	GPtrArray *by_class;
	size_t position;
};

static void free_name(void *data)
{
	event_name *name = data;

	g_array_unref(name->events.sightings);
	cp_stem_clear(&name->stem);
	g_free(name);
}

cp_event_survey *cp_event_survey_new(void)
{
	cp_event_survey *survey = g_new0(cp_event_survey, 1);

	survey->names = g_ptr_array_new_with_free_func(free_name);
	survey->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	survey->by_class = g_ptr_array_new();
	return survey;
}

void cp_event_survey_free(cp_event_survey *survey)
{
	g_ptr_array_unref(survey->names);
	g_hash_table_unref(survey->by_name);
	g_ptr_array_unref(survey->by_class);
	g_free(survey);
}

static gboolean is_of_tracer(const cp_event_class *class)
{
	return class->kind == CP_EVENT_MAPPING || class->kind == CP_EVENT_SAMPLE ||
	       strstr(class->name, "statedump") || g_str_has_prefix(class->name, "causalperf:");
}

/*
 * LTTng has probes for a fixed set of the kernel's subsystems. Any other begin or end in its kernel
 * trace was put there by the user: a probe on a function, or a tracepoint of their own module.
 */
static gboolean is_users_probe(const char *name)
{
	static const char *const subsystems[] = {
		"9p_*",      "asoc_*",   "block_*",   "btrfs_*",     "compaction_*", "dma_fence_*",
		"ext3_*",    "ext4_*",   "gpio_*",    "i2c_*",       "irq_*",        "jbd_*",
		"jbd2_*",    "kmem_*",   "kvm_*",     "lock_*",      "lttng_*",      "mm_*",
		"module_*",  "napi_*",   "net_*",     "netif_*",     "power_*",      "preemptirq_*",
		"printk_*",  "random_*", "rcu_*",     "regmap_*",    "regulator_*",  "rpc_*",
		"rpm_*",     "sched_*",  "scsi_*",    "signal_*",    "skb_*",        "sock_*",
		"timer_*",   "udp_*",    "v4l2_*",    "workqueue_*", "writeback_*",  "x86_*",
		"*syscall*", "sys_*",    "hrtimer_*", "snd_soc_*",   NULL,
	};
	g_auto(cp_stem) stem = cp_stem_of(name);

	return stem.is_certain && !cp_matches_any(name, subsystems) &&
	       cp_event_meaning_of(name).kind == CP_KERNEL_IGNORED;
}

gboolean cp_class_is_of_program(const cp_event_class *class)
{
	const cp_tracer tracer = class->trace->tracer;

	if (is_of_tracer(class)) {
		return FALSE;
	}
	if (tracer == CP_TRACER_OTHER) {
		return cp_event_class_is_edge(class) ||
		       cp_event_meaning_of(class->name).kind == CP_KERNEL_IGNORED;
	}
	if (tracer == CP_TRACER_LTTNG_KERNEL) {
		return is_users_probe(class->name);
	}
	/* perf and ftrace have a program's events as user events, static probes and uprobes. */
	return tracer == CP_TRACER_LTTNG_UST || g_str_has_prefix(class->name, "user_events:") ||
	       g_str_has_prefix(class->name, "sdt_") || g_str_has_prefix(class->name, "probe_") ||
	       g_str_has_prefix(class->name, "uprobes:");
}

/* As text, which is how the cutter compares keys. */
static void request_keys(cp_event_class *class)
{
	for (size_t index = 0; index < cp_event_class_payload_count(class); index++) {
		const cp_field_class *field = cp_event_class_field(class, index);

		if ((field->shape == CP_SHAPE_INTEGER || field->shape == CP_SHAPE_STRING) &&
		    !g_str_has_prefix(field->name, "common_") &&
		    !g_str_has_prefix(field->name, "perf_")) {
			cp_event_class_request_text(class, field->name);
		}
	}
	if (!class->tid) {
		cp_event_class_request_text(class, "cpu_id");
	}
}

void cp_event_survey_declare(cp_event_survey *survey, cp_event_class *class, gboolean is_eligible)
{
	event_name *name = NULL;

	if (is_eligible && !is_of_tracer(class) && !cp_event_class_is_edge(class) &&
	    !cp_is_function_event(class->name)) {
		name = g_hash_table_lookup(survey->by_name, class->name);
		if (!name) {
			name = g_new0(event_name, 1);
			name->events.name = class->name;
			name->events.sightings =
				g_array_new(FALSE, FALSE, sizeof(cp_surveyed_event));
			name->stem = cp_stem_of(class->name);
			name->is_of_program = cp_class_is_of_program(class);
			g_ptr_array_add(survey->names, name);
			g_hash_table_insert(survey->by_name, class->name, name);
		}
		if (name->is_of_program) {
			request_keys(class);
		}
	}
	g_ptr_array_add(survey->by_class,
			name && (name->is_of_program || name->stem.is_certain) ? name : NULL);
}

void cp_event_survey_take(cp_event_survey *survey, const cp_event *event)
{
	event_name *name = survey->by_class->pdata[event->class->index];

	if (name &&
	    name->events.count++ < (name->is_of_program ? MAX_SIGHTINGS : STRANGER_SIGHTINGS)) {
		const cp_surveyed_event sighting = {event->record, event->time_ns,
						    survey->position++, cp_event_pid(event),
						    cp_event_tid(event)};

		g_array_append_val(name->events.sightings, sighting);
	}
}

static gboolean are_namesakes(const event_name *begin, const event_name *end)
{
	return begin->stem.side == CP_PAIR_ENTRY && end->stem.side == CP_PAIR_EXIT &&
	       g_str_equal(begin->stem.text, end->stem.text);
}

static void add_pair(GArray *candidates, const event_name *begin, const event_name *end,
		     const cp_pairing *pairing, cp_standing standing, double belief)
{
	const double count = pairing->fit * (double)MAX(begin->events.count, end->events.count);

	cp_candidates_add(
		candidates,
		cp_window_rule_of_events(begin->events.name, end->events.name, pairing->match_by),
		standing, (size_t)(count + 0.5), &pairing->durations, belief * pairing->fit);
}

static void propose_namesakes(const GPtrArray *names, GArray *candidates, GHashTable *paired)
{
	for (size_t first = 0; first < names->len; first++) {
		for (size_t second = 0; second < names->len; second++) {
			const event_name *begin = names->pdata[first];
			const event_name *end = names->pdata[second];
			cp_pairing pairing;

			if (!are_namesakes(begin, end)) {
				continue;
			}
			pairing =
				cp_pairing_find(&begin->events, &end->events, begin->is_of_program);
			if (pairing.fit >= LEAST_FIT_OF_NAMESAKES) {
				add_pair(candidates, begin, end, &pairing,
					 begin->is_of_program ? CP_STANDING_PROGRAM
							      : CP_STANDING_KERNEL_PAIR,
					 1);
				g_hash_table_add(paired, (void *)begin);
				g_hash_table_add(paired, (void *)end);
			}
		}
	}
}

static gboolean sounds_like_end(const event_name *name)
{
	return name->stem.side == CP_PAIR_EXIT || cp_name_has_word(name->events.name, ANSWERS);
}

/* A view of its first few sightings. */
static cp_surveyed_events first_few(const event_name *name, GArray *view)
{
	*view = (GArray){name->events.sightings->data,
			 MIN(name->events.sightings->len, STRANGER_SIGHTINGS)};
	return (cp_surveyed_events){name->events.name, name->events.count, view};
}

/* Events that alternate do so either way round, so their names or the first of them must tell. */
static void propose_strangers(const event_name *begin, const event_name *end, GArray *candidates)
{
	const double counts[] = {(double)begin->events.count, (double)end->events.count};
	const gboolean is_hinted = sounds_like_end(end) && !sounds_like_end(begin);
	GArray views[2];
	const cp_surveyed_events begins = first_few(begin, &views[0]);
	const cp_surveyed_events ends = first_few(end, &views[1]);
	cp_pairing pairing;

	if (MIN(counts[0], counts[1]) < LEAST_FIT_OF_STRANGERS * MAX(counts[0], counts[1])) {
		return;
	}
	pairing = cp_pairing_find(&begins, &ends, TRUE);
	if (pairing.fit < LEAST_FIT_OF_STRANGERS || !cp_pairing_takes_turns(&pairing)) {
		return;
	}
	if (cp_pairing_has_id(&pairing) || is_hinted) {
		add_pair(candidates, begin, end, &pairing, CP_STANDING_PROGRAM,
			 BELIEF_IN_STRANGERS);
	} else if (pairing.lead > 0.5 && (!sounds_like_end(begin) || sounds_like_end(end))) {
		add_pair(candidates, begin, end, &pairing, CP_STANDING_ALTERNATION, 1);
	}
}

static void propose_beat(const event_name *name, GArray *candidates)
{
	const GArray *sightings = name->events.sightings;
	cp_durations durations = {0};

	for (size_t index = 1; index < sightings->len; index++) {
		cp_durations_add(&durations,
				 g_array_index(sightings, cp_surveyed_event, index - 1).time_ns,
				 g_array_index(sightings, cp_surveyed_event, index).time_ns);
	}
	cp_candidates_add(candidates,
			  cp_window_rule_of_events(name->events.name, name->events.name, "thread"),
			  CP_STANDING_BEAT, name->events.count - 1, &durations, 1);
}

static int compare_counts(const void *left_name, const void *right_name)
{
	const cp_surveyed_events *left = &(*(const event_name *const *)left_name)->events;
	const cp_surveyed_events *right = &(*(const event_name *const *)right_name)->events;

	if (left->count != right->count) {
		return left->count > right->count ? -1 : 1;
	}
	return strcmp(left->name, right->name);
}

void cp_event_survey_propose(const cp_event_survey *survey, GArray *candidates)
{
	g_autoptr(GPtrArray) seen = g_ptr_array_new();
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);

	for (size_t index = 0; index < survey->names->len; index++) {
		if (((const event_name *)survey->names->pdata[index])->events.count > 0) {
			g_ptr_array_add(seen, survey->names->pdata[index]);
		}
	}
	g_ptr_array_sort(seen, compare_counts);
	propose_namesakes(seen, candidates, paired);
	for (size_t index = 0; index < seen->len && own->len < MAX_STRANGERS; index++) {
		event_name *name = seen->pdata[index];

		if (name->is_of_program && !g_hash_table_contains(paired, name)) {
			g_ptr_array_add(own, name);
		}
	}
	for (size_t first = 0; first < own->len; first++) {
		propose_beat(own->pdata[first], candidates);
		for (size_t second = 0; second < own->len; second++) {
			if (first != second) {
				propose_strangers(own->pdata[first], own->pdata[second],
						  candidates);
			}
		}
	}
}
