/* SPDX-License-Identifier: MIT */
#include "sink/survey/episodes.h"

#include <string.h>

#include "base/text.h"
#include "sink/cutters/episodes.h"
#include "sink/survey/candidate.h"
#include "sink/threads.h"
#include "sink/waits/names.h"

/* Past this, a request is read in pieces, and only the reads that wait are between two. */
#define MAX_READS_PER_SLEEP 1.5
/* A turn of a server's loop holds its waits for locks and disks, at which an activation ends. */
#define BELIEF_IN_ACTIVATIONS_OF_LOOPS 0.5

/* They serve others, so they are chosen only where no program's thread will do. */
static const char *const system_threads[] = {
	"kworker*", "ksoftirqd*", "migration*", "watchdog*", "rcu*",    "irq/*",      "sirq-*",
	"ktimer*",  "kswapd*",    "kcompactd*", "jbd2/*",    "flush-*", "khugepaged", "kthreadd",
	"cpuhp/*",  "lttng*",     "perf",       "trace-cmd", "*-ust",   "sugov*",     NULL,
};

/* A system call in which a thread may wait for its next piece of work. */
typedef struct {
	const char *name;
	const char *entry;
	const char *exit;
	gboolean is_read;
	size_t sleep_count;
	double asleep_ns;
	/* From each return to the next entry. */
	cp_durations turns;
} waiting_call;

/* A function, or the threads whose names differ at most in a final number. */
typedef struct {
	char *name;
	const char *member;
	gboolean has_several_names;
	/* LTTng's daemons name their threads after their tasks. */
	gboolean is_of_tracer;
	cp_durations durations;
	double asleep_ns;
	/* Of waiting_call, by its interned name. */
	GHashTable *calls;
} episode_group;

typedef struct {
	int64_t key;
	episode_group *group;
	/* The call that it is in, and the one that it last waited in; either may be NULL. */
	waiting_call *inside;
	waiting_call *loop;
	int64_t returned_ns;
	int64_t asleep_since_ns;
} surveyed_thread;

typedef struct {
	cp_episode_listener listener;
	cp_episode_survey *survey;
	cp_episode_finder *finder;
	/* Of episode_group: by their own names, and by the addresses of the finder's. */
	GHashTable *groups;
	GHashTable *group_of_name;
} episode_tally;

typedef struct {
	int64_t number;
	int64_t begin_ns;
} surveyed_span;

struct cp_episode_survey {
	const cp_reading *reading;
	episode_tally functions;
	episode_tally activations;
	/* Those that the format pairs; and of surveyed_span, by their numbers. */
	episode_tally spans;
	GHashTable *open_spans;
	/* Of cp_event_meaning, by event class. */
	GArray *meanings;
	/* Of surveyed_thread, by their keys. */
	GHashTable *threads;
	gboolean is_admitted;
};

static void free_group(void *data)
{
	episode_group *group = data;

	g_free(group->name);
	g_hash_table_unref(group->calls);
	g_free(group);
}

static episode_group *group_of(episode_tally *tally, const char *name, gboolean drops_number)
{
	episode_group *group = g_hash_table_lookup(tally->group_of_name, name);
	size_t length = strlen(name);
	g_autofree char *common = NULL;

	if (group) {
		return group;
	}
	while (drops_number && length > 1 && g_ascii_isdigit(name[length - 1])) {
		length--;
	}
	common = g_strdup_printf("%.*s%s", (int)length, name, name[length] ? "*" : "");
	group = g_hash_table_lookup(tally->groups, common);
	if (!group) {
		group = g_new0(episode_group, 1);
		group->name = g_steal_pointer(&common);
		group->calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_hash_table_insert(tally->groups, group->name, group);
	}
	group->has_several_names = group->member != NULL;
	group->member = name;
	g_hash_table_insert(tally->group_of_name, (char *)name, group);
	return group;
}

static void begin_call(cp_episode_listener *listener, cp_episode *episode,
		       G_GNUC_UNUSED const cp_event *event)
{
	episode_tally *tally = (episode_tally *)listener;

	episode->tag = tally->survey->is_admitted ? group_of(tally, episode->name, FALSE) : NULL;
}

static void end_call(G_GNUC_UNUSED cp_episode_listener *listener, cp_episode *episode,
		     const cp_event *event)
{
	if (event && episode->tag) {
		cp_durations_add(&((episode_group *)episode->tag)->durations, episode->begin_ns,
				 event->time_ns);
	}
}

static void begin_activation(cp_episode_listener *listener, cp_episode *episode,
			     const cp_event *event)
{
	episode_tally *tally = (episode_tally *)listener;
	const size_t host = event->class->trace->host;
	const int64_t key = cp_thread_key(host, episode->tid);
	const int64_t pid = cp_threads_pid(event->threads, host, episode->tid);
	const char *process = cp_threads_name(event->threads, host, pid);
	surveyed_thread *thread = g_hash_table_lookup(tally->survey->threads, &key);

	if (!*episode->name ||
	    !cp_reading_admits_thread(tally->survey->reading, episode->name, pid, episode->tid)) {
		return;
	}
	if (!thread) {
		thread = g_new0(surveyed_thread, 1);
		thread->key = key;
		g_hash_table_add(tally->survey->threads, thread);
	} else {
		const double asleep_ns = (double)event->time_ns - (double)thread->asleep_since_ns;

		thread->group->asleep_ns += asleep_ns;
		if (thread->inside) {
			thread->inside->sleep_count++;
			thread->inside->asleep_ns += asleep_ns;
			thread->loop = thread->inside;
		}
	}
	thread->group = group_of(tally, episode->name, TRUE);
	thread->group->is_of_tracer |= process && g_str_has_prefix(process, "lttng-");
	episode->tag = thread;
}

static void end_activation(G_GNUC_UNUSED cp_episode_listener *listener, cp_episode *episode,
			   const cp_event *event)
{
	surveyed_thread *thread = episode->tag;

	if (event && thread) {
		cp_durations_add(&thread->group->durations, episode->begin_ns, event->time_ns);
		thread->asleep_since_ns = event->time_ns;
	}
}

static void start_tally(episode_tally *tally, cp_episode_survey *survey)
{
	tally->survey = survey;
	tally->groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_group);
	tally->group_of_name = g_hash_table_new(NULL, NULL);
}

static void clear_tally(episode_tally *tally)
{
	if (tally->finder) {
		tally->finder->free(tally->finder);
	}
	g_hash_table_unref(tally->groups);
	g_hash_table_unref(tally->group_of_name);
}

cp_episode_survey *cp_episode_survey_new(const cp_reading *reading)
{
	cp_episode_survey *survey = g_new0(cp_episode_survey, 1);

	survey->reading = reading;
	survey->functions.listener = (cp_episode_listener){begin_call, end_call};
	survey->functions.finder =
		cp_call_finder_new(&survey->functions.listener, reading->symbol_paths);
	start_tally(&survey->functions, survey);
	survey->activations.listener = (cp_episode_listener){begin_activation, end_activation};
	survey->activations.finder = cp_activation_finder_new(&survey->activations.listener, NULL);
	start_tally(&survey->activations, survey);
	start_tally(&survey->spans, survey);
	survey->open_spans = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	survey->meanings = g_array_new(FALSE, FALSE, sizeof(cp_event_meaning));
	survey->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return survey;
}

void cp_episode_survey_free(cp_episode_survey *survey)
{
	clear_tally(&survey->functions);
	clear_tally(&survey->activations);
	clear_tally(&survey->spans);
	g_hash_table_unref(survey->open_spans);
	g_array_unref(survey->meanings);
	g_hash_table_unref(survey->threads);
	g_free(survey);
}

void cp_episode_survey_declare(cp_episode_survey *survey, cp_event_class *class)
{
	cp_event_meaning meaning = cp_event_meaning_of(class->name);
	const cp_syscall_kind call = meaning.syscall.kind;

	if (call != CP_SYSCALL_POLL && call != CP_SYSCALL_EPOLL && call != CP_SYSCALL_ACCEPT &&
	    call != CP_SYSCALL_RECEIVE) {
		meaning.kind = CP_KERNEL_IGNORED;
	}
	g_array_append_val(survey->meanings, meaning);
	survey->functions.finder->declare(survey->functions.finder, class);
	survey->activations.finder->declare(survey->activations.finder, class);
}

static void take_system_call(surveyed_thread *thread, const cp_event_meaning *meaning,
			     const cp_event *event)
{
	waiting_call *call = g_hash_table_lookup(thread->group->calls, meaning->syscall.name);

	if (!call) {
		call = g_new0(waiting_call, 1);
		call->name = meaning->syscall.name;
		call->is_read = meaning->syscall.kind == CP_SYSCALL_RECEIVE;
		g_hash_table_insert(thread->group->calls, (char *)meaning->syscall.name, call);
	}
	if (meaning->kind == CP_KERNEL_SYSCALL_ENTRY) {
		call->entry = event->class->name;
		if (call == thread->loop) {
			cp_durations_add(&call->turns, thread->returned_ns, event->time_ns);
		}
		thread->inside = call;
		return;
	}
	call->exit = event->class->name;
	thread->returned_ns = call == thread->loop ? event->time_ns : thread->returned_ns;
	thread->inside = NULL;
}

static void take_edge(cp_episode_survey *survey, const cp_event *event)
{
	const surveyed_span edge = {cp_event_integer(event, event->class->span, 0), event->time_ns};
	const surveyed_span *begun = g_hash_table_lookup(survey->open_spans, &edge);

	if (event->class->kind == CP_EVENT_BEGIN && survey->is_admitted) {
		g_hash_table_add(survey->open_spans, g_memdup2(&edge, sizeof(edge)));
	} else if (event->class->kind == CP_EVENT_END && begun) {
		cp_durations_add(&group_of(&survey->spans, event->class->name, FALSE)->durations,
				 begun->begin_ns, event->time_ns);
		g_hash_table_remove(survey->open_spans, &edge);
	}
}

void cp_episode_survey_take(cp_episode_survey *survey, const cp_event *event, gboolean is_admitted)
{
	const cp_event_meaning *meaning =
		&g_array_index(survey->meanings, cp_event_meaning, event->class->index);

	survey->is_admitted = is_admitted;
	survey->functions.finder->take(survey->functions.finder, event);
	survey->activations.finder->take(survey->activations.finder, event);
	if (cp_event_class_is_edge(event->class)) {
		take_edge(survey, event);
	}
	if (meaning->kind != CP_KERNEL_IGNORED) {
		const int64_t key = cp_thread_key(event->class->trace->host, cp_event_tid(event));
		surveyed_thread *thread = g_hash_table_lookup(survey->threads, &key);

		if (thread) {
			take_system_call(thread, meaning, event);
		}
	}
}

/* The call in which the threads do most of their sleeping, if they come back to it for work. */
static const waiting_call *find_loop(const episode_group *group)
{
	g_autoptr(GList) calls = g_hash_table_get_values(group->calls);

	for (const GList *link = calls; link; link = link->next) {
		const waiting_call *call = link->data;

		if (call->asleep_ns > group->asleep_ns / 2 && call->exit &&
		    call->turns.count >= CP_ENOUGH_WINDOWS) {
			return call;
		}
	}
	return NULL;
}

static cp_window_rule *rule_of_turns(const char *thread, const waiting_call *loop)
{
	return loop->is_read && (double)loop->turns.count >
					MAX_READS_PER_SLEEP * (double)loop->sleep_count
		       ? cp_window_rule_of_activations(thread, loop->name)
		       : cp_window_rule_of_loop(thread, loop->exit, loop->entry);
}

/* Threads compete by the time for which they are awake, whichever way they are then cut. */
static void propose_threads(const episode_group *group, GArray *candidates)
{
	const char *name = group->has_several_names ? group->name : group->member;
	const cp_standing standing = group->is_of_tracer || cp_matches_any(name, system_threads)
					     ? CP_STANDING_SYSTEM_THREAD
					     : CP_STANDING_THREAD;
	const waiting_call *loop = find_loop(group);

	if (loop) {
		cp_candidates_add(candidates, rule_of_turns(name, loop), standing,
				  group->durations.count, &group->durations, 1);
	}
	cp_candidates_add(candidates, cp_window_rule_of_activations(name, NULL), standing,
			  group->durations.count, &group->durations,
			  loop ? BELIEF_IN_ACTIVATIONS_OF_LOOPS : 1);
}

void cp_episode_survey_propose(const cp_episode_survey *survey, GArray *candidates)
{
	g_autoptr(GList) functions =
		g_list_concat(g_hash_table_get_values(survey->functions.groups),
			      g_hash_table_get_values(survey->spans.groups));
	g_autoptr(GList) threads = g_hash_table_get_values(survey->activations.groups);

	for (const GList *link = functions; link; link = link->next) {
		const episode_group *group = link->data;

		cp_candidates_add(candidates, cp_window_rule_of_span(group->name),
				  CP_STANDING_PROGRAM, group->durations.count, &group->durations,
				  1);
	}
	for (const GList *link = threads; link; link = link->next) {
		propose_threads(link->data, candidates);
	}
}
