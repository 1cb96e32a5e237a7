/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A priority queue that allocates nothing per item. The least key leaves first. */
typedef struct cp_heap cp_heap;

typedef struct {
	int64_t key;
	/* Of equal keys, the lower order leaves first. In a merge, this is the sequence's index. */
	uint64_t order;
	int tag;
	void *data;
} cp_heap_item;

cp_heap *cp_heap_new(void);
void cp_heap_free(cp_heap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_heap, cp_heap_free)

size_t cp_heap_size(const cp_heap *heap);
void cp_heap_push(cp_heap *heap, cp_heap_item item);
/* NULL if the heap is empty. Valid until the heap changes. */
const cp_heap_item *cp_heap_first(const cp_heap *heap);

/* The least key after the first item's, or INT64_MAX. */
int64_t cp_heap_second_key(const cp_heap *heap);

/* Both need an item. Giving the first a new key is quicker than a pop and a push. */
cp_heap_item cp_heap_pop(cp_heap *heap);
void cp_heap_postpone(cp_heap *heap, int64_t key);

/*
 * For a heap whose keys are all real numbers. Equal keys leave in the order they came.
 * Returns the item's order, which is never 0.
 */
uint64_t cp_heap_push_real(cp_heap *heap, double key, int tag, void *data);
double cp_heap_real_key(const cp_heap_item *item);
