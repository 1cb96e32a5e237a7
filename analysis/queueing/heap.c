/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/heap.h"

struct cp_heap {
	cp_heap_item *items;
	size_t size;
	size_t capacity;
	uint64_t serial;
};

cp_heap *cp_heap_new(void)
{
	return g_new0(cp_heap, 1);
}

void cp_heap_free(cp_heap *heap)
{
	if (heap) {
		g_free(heap->items);
		g_free(heap);
	}
}

size_t cp_heap_size(const cp_heap *heap)
{
	return heap->size;
}

static gboolean precedes(const cp_heap_item *left, const cp_heap_item *right)
{
	return left->key < right->key || (left->key == right->key && left->serial < right->serial);
}

uint64_t cp_heap_push(cp_heap *heap, double key, int tag, void *data)
{
	cp_heap_item item = {key, ++heap->serial, tag, data};
	size_t hole = heap->size++;

	if (heap->size > heap->capacity) {
		heap->capacity = 2 * heap->size;
		heap->items = g_renew(cp_heap_item, heap->items, heap->capacity);
	}
	while (hole > 0 && precedes(&item, &heap->items[(hole - 1) / 2])) {
		heap->items[hole] = heap->items[(hole - 1) / 2];
		hole = (hole - 1) / 2;
	}
	heap->items[hole] = item;
	return item.serial;
}

double cp_heap_least_key(const cp_heap *heap)
{
	return heap->items[0].key;
}

cp_heap_item cp_heap_pop(cp_heap *heap)
{
	cp_heap_item least = heap->items[0];
	cp_heap_item last = heap->items[--heap->size];
	size_t hole = 0;

	for (size_t child = 1; child < heap->size; child = 2 * hole + 1) {
		if (child + 1 < heap->size &&
		    precedes(&heap->items[child + 1], &heap->items[child])) {
			child++;
		}
		if (!precedes(&heap->items[child], &last)) {
			break;
		}
		heap->items[hole] = heap->items[child];
		hole = child;
	}
	heap->items[hole] = last;
	return least;
}
