/* SPDX-License-Identifier: MIT */
#include "sink/cutters/matching.h"

typedef struct {
	cp_window *window;
	char *key;
	GList among_all;
	GList among_key;
} pending_window;

struct cp_matching {
	cp_window_set *window_set;
	/* Queues of candidates, oldest first. */
	GQueue all;
	GHashTable *by_key;
	GHashTable *by_window;
};

cp_matching *cp_matching_new(cp_window_set *window_set)
{
	cp_matching *matching = g_new0(cp_matching, 1);

	matching->window_set = window_set;
	matching->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
	g_hash_table_unref(matching->by_window);
	g_free(matching);
}

void cp_matching_add(cp_matching *matching, const char *key, cp_window *window)
{
	pending_window *added = g_new0(pending_window, 1);
	GQueue *peers = g_hash_table_lookup(matching->by_key, key);

	if (!peers) {
		peers = g_new0(GQueue, 1);
		g_hash_table_insert(matching->by_key, g_strdup(key), peers);
	}
	*added = (pending_window){window, g_strdup(key), {.data = added}, {.data = added}};
	g_queue_push_tail_link(&matching->all, &added->among_all);
	g_queue_push_tail_link(peers, &added->among_key);
	g_hash_table_insert(matching->by_window, window, added);
}

void cp_matching_remove(cp_matching *matching, cp_window *window)
{
	pending_window *removed = g_hash_table_lookup(matching->by_window, window);
	GQueue *peers = g_hash_table_lookup(matching->by_key, removed->key);

	g_queue_unlink(&matching->all, &removed->among_all);
	g_queue_unlink(peers, &removed->among_key);
	if (g_queue_is_empty(peers)) {
		g_hash_table_remove(matching->by_key, removed->key);
	}
	g_free(removed->key);
	g_hash_table_remove(matching->by_window, window);
}

/* The latest window of the event's thread or process, and how many windows that process has. */
static cp_window *find_own(const GQueue *peers, const cp_event *event, cp_scope scope,
			   size_t *count)
{
	const size_t host = event->class->trace->host;
	const int64_t pid = cp_event_pid(event);
	const int64_t tid = cp_event_tid(event);
	cp_window *latest = NULL;

	*count = 0;
	for (const GList *link = peers ? peers->tail : NULL; link; link = link->prev) {
		cp_window *window = ((const pending_window *)link->data)->window;

		if (window->host != host || window->pid != pid) {
			continue;
		}
		if (scope == CP_SCOPE_THREAD && window->tid == tid) {
			return window;
		}
		if (scope == CP_SCOPE_PROCESS && (*count)++ == 0) {
			latest = window;
		}
	}
	return latest;
}

cp_window *cp_matching_find(const cp_matching *matching, const char *key, const cp_event *event)
{
	const GQueue *peers = key ? g_hash_table_lookup(matching->by_key, key) : &matching->all;
	cp_window *window;
	size_t count;

	if (!peers || peers->length <= 1) {
		return peers && peers->head ? ((const pending_window *)peers->head->data)->window
					    : NULL;
	}
	window = find_own(peers, event, CP_SCOPE_THREAD, &count);
	if (window) {
		return window;
	}
	window = find_own(peers, event, CP_SCOPE_PROCESS, &count);
	return count == 1 ? window : NULL;
}

void cp_matching_supersede(cp_matching *matching, const char *key, const cp_event *event,
			   cp_scope scope)
{
	size_t count;
	cp_window *window =
		find_own(g_hash_table_lookup(matching->by_key, key), event, scope, &count);

	if (window) {
		drop(matching, window);
	}
}

cp_window *cp_matching_latest(const cp_matching *matching, const char *key)
{
	const GQueue *peers = g_hash_table_lookup(matching->by_key, key);

	return peers ? ((const pending_window *)peers->tail->data)->window : NULL;
}
