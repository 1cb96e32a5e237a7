/* SPDX-License-Identifier: MIT */
#include "sink/cutters/matching.h"

typedef struct {
	cp_window *window;
	char *key;
	GList among_all;
	GList among_key;
	GList among_thread;
} pending_window;

struct cp_matching {
	cp_window_set *window_set;
	/* Queues of candidates, oldest first. */
	GQueue all;
	GHashTable *by_key;
	/* By the id of the thread that began them, whichever host or process that is of. */
	GHashTable *by_thread;
	GHashTable *by_window;
};

cp_matching *cp_matching_new(cp_window_set *window_set)
{
	cp_matching *matching = g_new0(cp_matching, 1);

	matching->window_set = window_set;
	matching->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	matching->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	matching->by_window = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return matching;
}

static void drop(cp_matching *matching, cp_window *window)
{
	cp_matching_remove(matching, window);
	cp_window_set_drop(matching->window_set, window, CP_TALLY_UNFINISHED);
}

void cp_matching_free(cp_matching *matching)
{
	while (matching->all.head) {
		drop(matching, ((pending_window *)matching->all.head->data)->window);
	}
	g_hash_table_unref(matching->by_key);
	g_hash_table_unref(matching->by_thread);
	g_hash_table_unref(matching->by_window);
	g_free(matching);
}

void cp_matching_add(cp_matching *matching, const char *key, cp_window *window)
{
	pending_window *added = g_new0(pending_window, 1);
	GQueue *peers = g_hash_table_lookup(matching->by_key, key);
	GQueue *own = g_hash_table_lookup(matching->by_thread, GINT_TO_POINTER(window->tid));

	if (!own) {
		own = g_new0(GQueue, 1);
		g_hash_table_insert(matching->by_thread, GINT_TO_POINTER(window->tid), own);
	}
	if (!peers) {
		peers = g_new0(GQueue, 1);
		g_hash_table_insert(matching->by_key, g_strdup(key), peers);
	}
	*added = (pending_window){
		window, g_strdup(key), {.data = added}, {.data = added}, {.data = added}};
	g_queue_push_tail_link(own, &added->among_thread);
	g_queue_push_tail_link(&matching->all, &added->among_all);
	g_queue_push_tail_link(peers, &added->among_key);
	g_hash_table_insert(matching->by_window, window, added);
}

void cp_matching_remove(cp_matching *matching, cp_window *window)
{
	pending_window *removed = g_hash_table_lookup(matching->by_window, window);
	GQueue *peers = g_hash_table_lookup(matching->by_key, removed->key);
	GQueue *own = g_hash_table_lookup(matching->by_thread, GINT_TO_POINTER(window->tid));

	g_queue_unlink(own, &removed->among_thread);
	if (g_queue_is_empty(own)) {
		g_hash_table_remove(matching->by_thread, GINT_TO_POINTER(window->tid));
	}
	g_queue_unlink(&matching->all, &removed->among_all);
	g_queue_unlink(peers, &removed->among_key);
	if (g_queue_is_empty(peers)) {
		g_hash_table_remove(matching->by_key, removed->key);
	}
	g_free(removed->key);
	g_hash_table_remove(matching->by_window, window);
}

static const GQueue *peers_of(const cp_matching *matching, const char *key)
{
	return key ? g_hash_table_lookup(matching->by_key, key) : &matching->all;
}

/* The latest window of the event's thread or process; of a process, `is_alone` if it has no other.
 */
static cp_window *find_own(const cp_matching *matching, const char *key, const cp_event *event,
			   cp_scope scope, gboolean *is_alone)
{
	const size_t host = event->class->trace->host;
	const int64_t pid = cp_event_pid(event);
	const int64_t tid = cp_event_tid(event);
	const GQueue *peers = peers_of(matching, key);
	cp_window *latest = NULL;

	if (peers && scope == CP_SCOPE_THREAD) {
		const GQueue *own = g_hash_table_lookup(matching->by_thread, GINT_TO_POINTER(tid));

		peers = !own || own->length < peers->length ? own : peers;
	}
	*is_alone = TRUE;
	for (const GList *link = peers ? peers->tail : NULL; link && *is_alone; link = link->prev) {
		const pending_window *pending = link->data;
		cp_window *window = pending->window;

		if (window->host != host || window->pid != pid ||
		    (key && !g_str_equal(key, pending->key))) {
			continue;
		}
		if (scope == CP_SCOPE_THREAD && window->tid == tid) {
			return window;
		}
		if (scope == CP_SCOPE_PROCESS) {
			*is_alone = !latest;
			latest = latest ? latest : window;
		}
	}
	return latest;
}

cp_window *cp_matching_find(const cp_matching *matching, const char *key, const cp_event *event)
{
	const GQueue *peers = peers_of(matching, key);
	gboolean is_alone;
	cp_window *window;

	if (!peers || peers->length <= 1) {
		return peers && peers->head ? ((const pending_window *)peers->head->data)->window
					    : NULL;
	}
	window = find_own(matching, key, event, CP_SCOPE_THREAD, &is_alone);
	if (window) {
		return window;
	}
	window = find_own(matching, key, event, CP_SCOPE_PROCESS, &is_alone);
	return is_alone ? window : NULL;
}

void cp_matching_supersede(cp_matching *matching, const char *key, const cp_event *event,
			   cp_scope scope)
{
	gboolean is_alone;
	cp_window *window = find_own(matching, key, event, scope, &is_alone);

	if (window) {
		drop(matching, window);
	}
}

cp_window *cp_matching_latest(const cp_matching *matching, const char *key)
{
	const GQueue *peers = g_hash_table_lookup(matching->by_key, key);

	return peers ? ((const pending_window *)peers->tail->data)->window : NULL;
}
