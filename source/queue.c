/* SPDX-License-Identifier: MIT */
#include "source/queue.h"

static cp_queue_entry *entry_at(const GArray *queue, size_t place)
{
	return &g_array_index(queue, cp_queue_entry, place);
}

static gboolean precedes(const cp_queue_entry *left, const cp_queue_entry *right)
{
	return left->time_ns != right->time_ns ? left->time_ns < right->time_ns
					       : left->index < right->index;
}

GArray *cp_queue_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(cp_queue_entry));
}

void cp_queue_push(GArray *queue, uint64_t time_ns, size_t index)
{
	const cp_queue_entry entry = {time_ns, index};
	size_t place = queue->len;

	g_array_set_size(queue, queue->len + 1);
	for (; place > 0 && precedes(&entry, entry_at(queue, (place - 1) / 2));
	     place = (place - 1) / 2) {
		*entry_at(queue, place) = *entry_at(queue, (place - 1) / 2);
	}
	*entry_at(queue, place) = entry;
}

const cp_queue_entry *cp_queue_first(const GArray *queue)
{
	return queue->len > 0 ? entry_at(queue, 0) : NULL;
}

static void replace_first(GArray *queue, cp_queue_entry entry)
{
	size_t place = 0;

	for (size_t child = 1; child < queue->len; child = 2 * place + 1) {
		child += child + 1 < queue->len &&
			 precedes(entry_at(queue, child + 1), entry_at(queue, child));
		if (!precedes(entry_at(queue, child), &entry)) {
			break;
		}
		*entry_at(queue, place) = *entry_at(queue, child);
		place = child;
	}
	*entry_at(queue, place) = entry;
}

void cp_queue_postpone(GArray *queue, uint64_t time_ns)
{
	replace_first(queue, (cp_queue_entry){time_ns, entry_at(queue, 0)->index});
}

void cp_queue_pop(GArray *queue)
{
	const cp_queue_entry last = *entry_at(queue, queue->len - 1);

	g_array_set_size(queue, queue->len - 1);
	if (queue->len > 0) {
		replace_first(queue, last);
	}
}
