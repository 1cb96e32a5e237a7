/* SPDX-License-Identifier: MIT */
#include "sink/samples/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/advice.h"
#include "base/text.h"
#include "sink/samples/names.h"

#define NS_PER_S 1e9
/* A program's start and end always give a few stacks that cannot be unwound. */
#define NOTABLE_TRUNCATED_SHARE 0.05

struct cp_sample_store {
	cp_call_tree *tree;
	gboolean has_rows;
	double rate_hz;
	/* From a frame as it was written, with its prefix, to its routine. */
	GHashTable *routine_of_frame;
	/* The row that is being built: of cp_call_tally, and by node its position there plus 1. */
	GArray *tallies;
	GArray *positions;

	double sample_count;
	uint64_t flaws[CP_SAMPLE_FLAW_COUNT];
	gboolean has_assumed_rate;
};

cp_sample_store *cp_sample_store_new(double rate_hz)
{
	cp_sample_store *store = g_new0(cp_sample_store, 1);

	store->tree = cp_call_tree_new();
	store->rate_hz = rate_hz;
	store->routine_of_frame = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	store->tallies = g_array_new(FALSE, FALSE, sizeof(cp_call_tally));
	store->positions = g_array_new(FALSE, TRUE, sizeof(guint));
	return store;
}

void cp_sample_store_free(cp_sample_store *store)
{
	if (store) {
		g_array_unref(store->positions);
		g_array_unref(store->tallies);
		g_hash_table_unref(store->routine_of_frame);
		cp_call_tree_free(store->tree);
		g_free(store);
	}
}

const cp_call_tree *cp_sample_store_tree(const cp_sample_store *store)
{
	return store->has_rows ? store->tree : NULL;
}

static cp_location parse_location(cp_call_tree *tree, const char *source)
{
	const char *colon = source ? strrchr(source, ':') : NULL;
	g_autofree char *file = colon ? g_strndup(source, colon - source) : NULL;
	gint64 line = 0;

	if (!colon || !g_ascii_string_to_signed(colon + 1, 10, 0, G_MAXINT, &line, NULL)) {
		return (cp_location){0};
	}
	return (cp_location){cp_call_tree_intern(tree, file), (int)line};
}

static guint32 add_routine(cp_call_tree *tree, const cp_folded *folded, const char *prefix,
			   const char *frame)
{
	const gboolean is_kernel = g_str_has_suffix(frame, CP_KERNEL_MARK);
	g_autofree char *bare =
		g_strndup(frame, strlen(frame) - (is_kernel ? strlen(CP_KERNEL_MARK) : 0));
	g_autofree char *function = cp_short_function_name(*bare ? bare : "[unknown]");
	/* The root's name is taken. */
	const gboolean is_taken = g_str_equal(function, cp_call_tree_routine(tree, CP_ROOT)->name);
	g_autofree char *name = g_strconcat(prefix, is_taken ? "[unknown]" : function, NULL);
	const guint32 index = cp_call_tree_ensure_routine(tree, name, CP_ROUTINE_FUNCTION);
	cp_routine *routine = cp_call_tree_routine(tree, index);

	routine->is_named = *function != '[' && !g_str_has_prefix(function, "0x");
	routine->is_kernel |= is_kernel;
	if (!routine->location.file) {
		routine->location =
			parse_location(tree, g_hash_table_lookup(folded->sources, frame));
	}
	return index;
}

/* The node of a stack's first so many bytes, which end with a separator. */
typedef struct {
	size_t length;
	guint32 node;
} path_step;

/* Cuts the path of the stack before down to what this one shares, and returns its last step. */
static path_step keep_shared(GArray *path, const char *before, const char *stack)
{
	while (path->len > 0) {
		const path_step last = g_array_index(path, path_step, path->len - 1);

		if (strncmp(before, stack, last.length) == 0) {
			return last;
		}
		g_array_set_size(path, path->len - 1);
	}
	return (path_step){0, CP_ROOT};
}

/* `path` is that of the stack `before`, and becomes this one's. Sorted stacks share most of it. */
static guint32 find_node(cp_sample_store *store, const cp_folded *folded, const char *prefix,
			 GArray *path, const char *before, const char *whole)
{
	const size_t prefix_length = strlen(prefix);
	const path_step shared = keep_shared(path, before, whole);
	g_autoptr(GString) key = g_string_new(prefix);
	const char *stack = whole + shared.length;
	guint32 node = shared.node;

	while (*stack) {
		const size_t length = strcspn(stack, ";");
		cp_call_node step = {.parent = node,
				     .caller = cp_call_tree_node(store->tree, node)->routine};

		g_string_append_len(g_string_truncate(key, prefix_length), stack, (gssize)length);
		step.routine =
			GPOINTER_TO_UINT(g_hash_table_lookup(store->routine_of_frame, key->str));
		if (step.routine == CP_ROOT) {
			step.routine =
				add_routine(store->tree, folded, prefix, key->str + prefix_length);
			g_hash_table_insert(store->routine_of_frame, g_strdup(key->str),
					    GUINT_TO_POINTER(step.routine));
		}
		/* A clone's cold part, or a function that calls itself, adds no frame. */
		if (step.routine != step.caller) {
			node = cp_call_tree_step(store->tree, &step);
		}
		stack += length;
		if (*stack == ';') {
			const path_step passed = {++stack - whole, node};

			g_array_append_val(path, passed);
		}
	}
	return node;
}

static cp_call_tally *tally_of(cp_sample_store *store, guint32 node)
{
	guint *position;

	if (node >= store->positions->len) {
		g_array_set_size(store->positions, node + 1);
	}
	position = &g_array_index(store->positions, guint, node);
	if (*position == 0) {
		g_array_append_val(store->tallies, ((cp_call_tally){.index = node}));
		*position = store->tallies->len;
	}
	return &g_array_index(store->tallies, cp_call_tally, *position - 1);
}

static void count_samples(cp_sample_store *store, guint32 node, double samples, double period_ns)
{
	cp_call_tally *tally = tally_of(store, node);

	tally->self_samples += samples;
	tally->self_ns += samples * period_ns;
	for (;; node = cp_call_tree_node(store->tree, node)->parent) {
		tally = tally_of(store, node);
		tally->total_samples += samples;
		tally->total_ns += samples * period_ns;
		if (node == CP_ROOT) {
			return;
		}
	}
}

void cp_sample_store_add_flaws(cp_sample_store *store, const uint64_t *flaws)
{
	for (size_t flaw = 0; flaw < CP_SAMPLE_FLAW_COUNT; flaw++) {
		store->flaws[flaw] += flaws[flaw];
	}
}

void cp_sample_store_add(cp_sample_store *store, const cp_folded *folded, const char *prefix)
{
	const double rate_hz = store->rate_hz > 0 ? store->rate_hz : CP_USUAL_SAMPLE_RATE_HZ;
	const double period_ns = folded->period_ns > 0 ? folded->period_ns : NS_PER_S / rate_hz;
	g_autofree const char **stacks = cp_folded_list(folded);
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(path_step));

	for (const char **stack = stacks; *stack; stack++) {
		const double samples = cp_folded_samples(folded, *stack);
		const char *before = stack == stacks ? "" : stack[-1];

		count_samples(store, find_node(store, folded, prefix, path, before, *stack),
			      samples, period_ns);
		store->sample_count += samples;
		store->has_assumed_rate |= folded->period_ns == 0 && store->rate_hz == 0;
	}
	cp_sample_store_add_flaws(store, folded->flaws);
}

static int compare_tallies(const void *left_pointer, const void *right_pointer)
{
	const cp_call_tally *left = left_pointer;
	const cp_call_tally *right = right_pointer;

	return (left->index > right->index) - (left->index < right->index);
}

double cp_sample_store_end_row(cp_sample_store *store, size_t row)
{
	const double total_ns = tally_of(store, CP_ROOT)->total_ns;
	const cp_call_sample sample = {g_array_copy(store->tallies),
				       g_array_new(FALSE, FALSE, sizeof(cp_call_tally))};

	for (size_t index = 0; index < sample.nodes->len; index++) {
		g_array_index(store->positions, guint,
			      g_array_index(sample.nodes, cp_call_tally, index).index) = 0;
	}
	g_array_set_size(store->tallies, 0);
	g_array_sort(sample.nodes, compare_tallies);
	cp_call_tree_set_sample(store->tree, row, sample);
	store->has_rows = TRUE;
	return total_ns;
}

void cp_sample_store_warn(const cp_sample_store *store, cp_warnings *warnings)
{
	const double truncated = (double)store->flaws[CP_SAMPLES_TRUNCATED];
	const uint64_t throttled = store->flaws[CP_SAMPLES_THROTTLED];
	const uint64_t lost = store->flaws[CP_SAMPLES_LOST];

	if (store->has_assumed_rate) {
		cp_warn(warnings, "sample-rate-assumed",
			cp_advice(
				"The samples do not say how often they were taken. Times "
				"assume %d samples a second; shares do not depend on it. Give the "
				"rate with --sample-rate."),
			CP_USUAL_SAMPLE_RATE_HZ);
	}
	if (store->sample_count > 0 && truncated > NOTABLE_TRUNCATED_SHARE * store->sample_count) {
		cp_warn(warnings, "stacks-not-unwound",
			"%.0f%% of the sampled stacks could not be unwound to their start, so callers "
			"and total times are incomplete. Build with -fno-omit-frame-pointer, or record "
			"with `perf record --call-graph dwarf,32768`.",
			100 * MIN(1, truncated / store->sample_count));
	}
	if (throttled > 0) {
		cp_warn(warnings, "sampling-throttled",
			"The kernel throttled the sampling %" PRIu64
			" time%s, so sampled times are too "
			"low. Sample less often, as with `perf record -F 999`.",
			throttled, cp_plural(throttled));
	}
	if (lost > 0) {
		cp_warn(warnings, "samples-lost",
			"The sampler lost %" PRIu64 " sample%s, so sampled times are too low.",
			lost, cp_plural(lost));
	}
}
