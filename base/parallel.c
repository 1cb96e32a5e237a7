/* SPDX-License-Identifier: MIT */
#include "base/parallel.h"

#include <stdatomic.h>

typedef struct {
	cp_task task;
	void *data;
	size_t count;
	atomic_size_t next;
} task_queue;

static void *drain(void *data)
{
	task_queue *queue = data;

	for (size_t index = queue->next++; index < queue->count; index = queue->next++) {
		queue->task(index, queue->data);
	}
	return NULL;
}

void cp_parallel_for(unsigned threads, size_t count, cp_task task, void *data)
{
	const size_t wanted = threads ? threads : g_get_num_processors();
	task_queue queue = {.task = task, .data = data, .count = count};
	g_autoptr(GPtrArray) helpers = g_ptr_array_new();

	while (helpers->len + 1 < MIN(wanted, count)) {
		GThread *helper = g_thread_try_new("causalperf", drain, &queue, NULL);

		if (!helper) {
			break;
		}
		g_ptr_array_add(helpers, helper);
	}
	drain(&queue);
	for (guint index = 0; index < helpers->len; index++) {
		g_thread_join(helpers->pdata[index]);
	}
}
