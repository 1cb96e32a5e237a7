/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * A layered drawing of a small graph, after Sugiyama, Tagawa and Toda: links go from one layer to
 * later ones, and pass through a place of their own in each layer between.
 */

typedef struct {
	size_t from;
	size_t to;
} cp_layer_link;

typedef struct {
	size_t layer;
	/* Its middle, across the layer, and how much room it takes there. */
	double middle;
	double size;
} cp_layer_place;

typedef struct {
	size_t node_count;
	/* The room that each node takes across its layer, and that a passing link does. */
	const double *sizes;
	double passing_size;
	/* Between different nodes. They may form cycles. */
	const cp_layer_link *links;
	size_t link_count;
	/* The most nodes in a layer. */
	size_t max_breadth;
} cp_layer_request;

typedef struct {
	/* Of cp_layer_place: the nodes, then the places that links pass through. */
	GArray *places;
	/* For each link, a GArray of size_t: its places, from the earlier layer to the later. */
	GPtrArray *routes;
	size_t layer_count;
	double breadth;
} cp_layers;

cp_layers *cp_layers_new(const cp_layer_request *request);
void cp_layers_free(cp_layers *layers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_layers, cp_layers_free)

static inline cp_layer_place *cp_layers_place(const cp_layers *layers, size_t index)
{
	return &g_array_index(layers->places, cp_layer_place, index);
}
