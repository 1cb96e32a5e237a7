/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A priority queue that allocates nothing per item. Equal keys leave in the order they came. */
typedef struct cp_heap cp_heap;

typedef struct {
	double key;
	/* Set by cp_heap_push(), and never 0. */
	uint64_t serial;
	int tag;
	void *data;
} cp_heap_item;

cp_heap *cp_heap_new(void);
void cp_heap_free(cp_heap *heap);

size_t cp_heap_size(const cp_heap *heap);
/* Returns the item's serial number. */
uint64_t cp_heap_push(cp_heap *heap, double key, int tag, void *data);
/* Both need an item. */
double cp_heap_least_key(const cp_heap *heap);
cp_heap_item cp_heap_pop(cp_heap *heap);
