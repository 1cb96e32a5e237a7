/* SPDX-License-Identifier: MIT */
#include "base/heap.h"

struct cp_heap {
	cp_heap_item *items;
	size_t size;
	size_t capacity;
	uint64_t last_order;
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
	return left->key < right->key || (left->key == right->key && left->order < right->order);
}

void cp_heap_push(cp_heap *heap, cp_heap_item item)
{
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
}

const cp_heap_item *cp_heap_first(const cp_heap *heap)
{
	return heap->size > 0 ? heap->items : NULL;
}

int64_t cp_heap_second_key(const cp_heap *heap)
{
	if (heap->size < 3) {
		return heap->size == 2 ? heap->items[1].key : INT64_MAX;
	}
	return MIN(heap->items[1].key, heap->items[2].key);
}

static void replace_first(cp_heap *heap, cp_heap_item item)
{
	size_t hole = 0;

	for (size_t child = 1; child < heap->size; child = 2 * hole + 1) {
		child += child + 1 < heap->size &&
			 precedes(&heap->items[child + 1], &heap->items[child]);
		if (!precedes(&heap->items[child], &item)) {
			break;
		}
		heap->items[hole] = heap->items[child];
		hole = child;
	}
	heap->items[hole] = item;
}

cp_heap_item cp_heap_pop(cp_heap *heap)
{
	const cp_heap_item first = heap->items[0];

	heap->size--;
	replace_first(heap, heap->items[heap->size]);
	return first;
}

void cp_heap_postpone(cp_heap *heap, int64_t key)
{
	cp_heap_item first = heap->items[0];

	first.key = key;
	replace_first(heap, first);
}

typedef union {
	double real;
	int64_t bits;
} real_bits;

/* The bits of IEEE 754 numbers sort as integers do, except that the negative ones are reversed. */
static int64_t reverse_negative(int64_t bits)
{
	return bits < 0 ? bits ^ INT64_MAX : bits;
}

uint64_t cp_heap_push_real(cp_heap *heap, double key, int tag, void *data)
{
	/* Adding zero makes a negative zero positive. */
	const real_bits number = {.real = key + 0.0};

	cp_heap_push(heap,
		     (cp_heap_item){reverse_negative(number.bits), ++heap->last_order, tag, data});
	return heap->last_order;
}

double cp_heap_real_key(const cp_heap_item *item)
{
	return (real_bits){.bits = reverse_negative(item->key)}.real;
}
