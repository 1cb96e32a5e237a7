/* SPDX-License-Identifier: MIT */
#include "report/html/layers.h"

#include <math.h>

#include "analysis/stats/summary.h"
#include "report/each.h"

#define SWEEP_COUNT 8

/* The node with the fewest links from unplaced ones. Only in a cycle does that have any. */
static size_t next_to_place(const cp_layer_request *request, const gboolean *is_placed)
{
	g_autofree size_t *waits = g_new0(size_t, request->node_count);
	size_t best = request->node_count;

	for (size_t index = 0; index < request->link_count; index++) {
		waits[request->links[index].to] += !is_placed[request->links[index].from];
	}
	for (size_t node = 0; node < request->node_count; node++) {
		if (!is_placed[node] &&
		    (best == request->node_count || waits[node] < waits[best])) {
			best = node;
		}
	}
	return best;
}

/* Puts each node in the first layer with room, after all its placed neighbours. */
static void assign_layers(cp_layers *layers, const cp_layer_request *request)
{
	g_autofree gboolean *is_placed = g_new0(gboolean, request->node_count);
	g_autofree size_t *filling = g_new0(size_t, request->node_count);

	for (size_t placed = 0; placed < request->node_count; placed++) {
		const size_t node = next_to_place(request, is_placed);
		size_t layer = 0;

		for (size_t index = 0; index < request->link_count; index++) {
			const cp_layer_link *link = &request->links[index];
			const size_t other = link->to == node ? link->from : link->to;

			if ((link->to == node || link->from == node) && is_placed[other]) {
				layer = MAX(layer, cp_layers_place(layers, other)->layer + 1);
			}
		}
		while (filling[layer] >= request->max_breadth) {
			layer++;
		}
		*cp_layers_place(layers, node) =
			(cp_layer_place){layer, (double)node, request->sizes[node]};
		filling[layer]++;
		is_placed[node] = TRUE;
		layers->layer_count = MAX(layers->layer_count, layer + 1);
	}
}

static GArray *route_link(cp_layers *layers, cp_layer_link link, double passing_size)
{
	const gboolean goes_forward =
		cp_layers_place(layers, link.from)->layer < cp_layers_place(layers, link.to)->layer;
	const size_t first = goes_forward ? link.from : link.to;
	const size_t last = goes_forward ? link.to : link.from;
	GArray *route = g_array_new(FALSE, FALSE, sizeof(size_t));
	cp_layer_place passing = *cp_layers_place(layers, first);

	g_array_append_val(route, first);
	passing.size = passing_size;
	while (++passing.layer < cp_layers_place(layers, last)->layer) {
		const size_t index = layers->places->len;

		g_array_append_val(layers->places, passing);
		g_array_append_val(route, index);
	}
	g_array_append_val(route, last);
	return route;
}

/* The mean place of what is joined to `place` in the layer before (-1) or after (+1). */
static double pull_on(const cp_layers *layers, size_t place, int side)
{
	const size_t layer = cp_layers_place(layers, place)->layer;
	double sum = 0;
	size_t count = 0;

	CP_EACH_POINTER (GArray, route, layers->routes) {
		const size_t *steps = (const size_t *)route->data;
		/* Both wrap round to a large number before the route's start. */
		const size_t step = layer - cp_layers_place(layers, steps[0])->layer;
		const size_t neighbour = step + side;

		if (step < route->len && neighbour < route->len && steps[step] == place) {
			sum += cp_layers_place(layers, steps[neighbour])->middle;
			count++;
		}
	}
	return count > 0 ? sum / (double)count : cp_layers_place(layers, place)->middle;
}

/* Where places of these sizes lie, in this order, each as near its pull as those before allow. */
static double *pack(const double *pulls, const double *sizes, size_t count, double breadth)
{
	double *middles = g_new(double, count);
	double needed = 0;
	double edge = 0;

	for (size_t index = 0; index < count; index++) {
		needed += sizes[index];
	}
	for (size_t index = 0; index < count; index++) {
		edge = fmin(fmax(edge, pulls[index] - sizes[index] / 2), breadth - needed);
		middles[index] = edge + sizes[index] / 2;
		edge += sizes[index];
		needed -= sizes[index];
	}
	return middles;
}

/* Packing from either side leaves no overlap, so nor does the mean of both, which leans no way. */
static void spread(cp_layer_place **members, const double *pulls, size_t count, double breadth)
{
	g_autofree size_t *order = cp_sort_order(pulls, count);
	g_autofree double *sorted_pulls = g_new(double, count);
	g_autofree double *sizes = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		members[index]->middle = 0;
	}
	for (int is_mirrored = FALSE; is_mirrored <= TRUE; is_mirrored++) {
		g_autofree double *middles = NULL;

		for (size_t rank = 0; rank < count; rank++) {
			const size_t member = order[is_mirrored ? count - 1 - rank : rank];

			sorted_pulls[rank] = is_mirrored ? breadth - pulls[member] : pulls[member];
			sizes[rank] = members[member]->size;
		}
		middles = pack(sorted_pulls, sizes, count, breadth);
		for (size_t rank = 0; rank < count; rank++) {
			members[order[is_mirrored ? count - 1 - rank : rank]]->middle +=
				(is_mirrored ? breadth - middles[rank] : middles[rank]) / 2;
		}
	}
}

static void arrange_layer(cp_layers *layers, size_t layer, int side)
{
	g_autofree cp_layer_place **members = g_new(cp_layer_place *, layers->places->len);
	g_autofree double *pulls = g_new(double, layers->places->len);
	size_t count = 0;

	for (size_t index = 0; index < layers->places->len; index++) {
		if (cp_layers_place(layers, index)->layer == layer) {
			members[count] = cp_layers_place(layers, index);
			pulls[count++] = pull_on(layers, index, side);
		}
	}
	spread(members, pulls, count, layers->breadth);
}

static double measure_breadth(const cp_layers *layers)
{
	g_autofree double *breadths = g_new0(double, layers->layer_count);
	double widest = 0;

	for (size_t index = 0; index < layers->places->len; index++) {
		const cp_layer_place *place = cp_layers_place(layers, index);

		breadths[place->layer] += place->size;
		widest = fmax(widest, breadths[place->layer]);
	}
	return widest;
}

cp_layers *cp_layers_new(const cp_layer_request *request)
{
	cp_layers *layers = g_new0(cp_layers, 1);

	layers->places = g_array_new(FALSE, TRUE, sizeof(cp_layer_place));
	layers->routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_array_set_size(layers->places, request->node_count);
	assign_layers(layers, request);
	for (size_t index = 0; index < request->link_count; index++) {
		g_ptr_array_add(layers->routes,
				route_link(layers, request->links[index], request->passing_size));
	}
	layers->breadth = measure_breadth(layers);
	for (size_t sweep = 0; sweep <= SWEEP_COUNT; sweep++) {
		const gboolean goes_forward = sweep % 2 == 0;

		for (size_t step = 0; step < layers->layer_count; step++) {
			arrange_layer(layers, goes_forward ? step : layers->layer_count - 1 - step,
				      goes_forward ? -1 : 1);
		}
	}
	return layers;
}

void cp_layers_free(cp_layers *layers)
{
	if (layers) {
		g_array_unref(layers->places);
		g_ptr_array_unref(layers->routes);
		g_free(layers);
	}
}
