/* SPDX-License-Identifier: MIT */
#include "sink/stretch.h"

#include "sink/clocks.h"

/* The events of one reader that need more than counting. */
typedef struct {
	const cp_record **next;
	const cp_record **end;
	uint64_t order;
} event_list;

struct cp_plain_stretch {
	cp_timeline *timeline;
	/* Room for the lists' records. */
	GArray *room;
	GArray *lists;
	cp_heap *heap;
};

cp_plain_stretch *cp_plain_stretch_new(cp_timeline *timeline)
{
	cp_plain_stretch *stretch = g_new(cp_plain_stretch, 1);

	*stretch =
		(cp_plain_stretch){timeline, g_array_new(FALSE, FALSE, sizeof(const cp_record *)),
				   g_array_new(FALSE, FALSE, sizeof(event_list)), cp_heap_new()};
	return stretch;
}

void cp_plain_stretch_free(cp_plain_stretch *stretch)
{
	g_array_unref(stretch->room);
	g_array_unref(stretch->lists);
	cp_heap_free(stretch->heap);
	g_free(stretch);
}

/* Each cursor has a record at or after that time. `most` gets a bound on how many come before. */
static int64_t find_end_ns(const cp_plain_stretch *stretch, const GPtrArray *cursors, size_t *most)
{
	int64_t end_ns = cp_timeline_plain_until_ns(stretch->timeline);

	for (size_t index = 0; end_ns > INT64_MIN && index < cursors->len; index++) {
		cp_cursor *cursor = cursors->pdata[index];
		const cp_record *records = cursor->batch->records;

		if (cursor->keeps_one_shift) {
			return INT64_MIN;
		}
		if (cursor->head == cursor->batch->count) {
			continue;
		}
		if (cursor->scanned <= cursor->head) {
			cursor->scanned =
				cp_timeline_scan(stretch->timeline, records + cursor->head,
						 records + cursor->batch->count) -
				records;
		}
		*most += cursor->scanned - cursor->head;
		end_ns = MIN(end_ns, cp_record_aligned_time(&records[cursor->scanned]));
	}
	return end_ns;
}

/* Threads seldom move between CPUs, so mostly each list has threads of its own. */
static gboolean need_merging(const cp_plain_stretch *stretch)
{
	uint64_t seen = 0;

	for (size_t index = 0; stretch->lists->len > 1 && index < stretch->lists->len; index++) {
		const event_list *list = &g_array_index(stretch->lists, event_list, index);
		const uint64_t ties =
			cp_timeline_ties(stretch->timeline, list->next, list->end - list->next);

		if (ties & seen) {
			return TRUE;
		}
		seen |= ties;
	}
	return FALSE;
}

static void merge_lists(const cp_plain_stretch *stretch)
{
	const cp_heap_item *first;

	while ((first = cp_heap_first(stretch->heap))) {
		const int64_t rival_ns = cp_heap_second_key(stretch->heap);
		event_list *list = first->data;
		const cp_record **start = list->next++;

		while (list->next < list->end && (*list->next)->time_ns < rival_ns) {
			list->next++;
		}
		cp_timeline_finish_plain(stretch->timeline, start, list->next - start);
		if (list->next < list->end) {
			cp_heap_postpone(stretch->heap, (*list->next)->time_ns);
		} else {
			cp_heap_pop(stretch->heap);
		}
	}
}

static void finish_lists(const cp_plain_stretch *stretch)
{
	const gboolean merges = need_merging(stretch);

	for (size_t index = 0; index < stretch->lists->len; index++) {
		event_list *list = &g_array_index(stretch->lists, event_list, index);

		if (merges) {
			cp_heap_push(stretch->heap, (cp_heap_item){(*list->next)->time_ns,
								   list->order, .data = list});
		} else {
			cp_timeline_finish_plain(stretch->timeline, list->next,
						 list->end - list->next);
		}
	}
	merge_lists(stretch);
	g_array_set_size(stretch->lists, 0);
}

size_t cp_plain_stretch_deliver(cp_plain_stretch *stretch, const GPtrArray *cursors, cp_heap *heap)
{
	const cp_heap_item *first = cp_heap_first(heap);
	size_t most = 1;
	const int64_t end_ns = find_end_ns(stretch, cursors, &most);
	event_list list = {0};
	size_t count = 0;

	if (first->key >= end_ns) {
		return 0;
	}
	if (stretch->room->len < most) {
		g_array_set_size(stretch->room, most);
	}
	list.end = (const cp_record **)stretch->room->data;
	while (first->key < end_ns) {
		cp_cursor *cursor = first->data;
		const cp_record *head = &cursor->batch->records[cursor->head];
		const cp_record *next;

		list = (event_list){list.end, list.end, first->order};
		next = cp_timeline_count_plain(stretch->timeline, head, end_ns, &list.end);
		if (list.end > list.next) {
			g_array_append_val(stretch->lists, list);
		}
		cursor->head += next - head;
		count += next - head;
		cp_heap_postpone(heap, next->time_ns);
	}
	finish_lists(stretch);
	return count;
}
