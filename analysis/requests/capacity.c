/* SPDX-License-Identifier: MIT */
#include "analysis/requests/capacity.h"

#include <math.h>

#include "base/text.h"

#define THROUGHPUT_TOLERANCE 0.1
#define RESPONSE_TOLERANCE 0.2
#define DEFAULT_LOADS 6

static gboolean check_against_trace(const cp_extraction *extraction,
				    const cp_prediction *prediction, cp_warnings *warnings)
{
	const cp_traced_load *load = &extraction->load;
	/* Per client, since their number was rounded. */
	double throughput_error = prediction->throughput_per_s.amount / prediction->clients /
					  (load->throughput_per_s / load->clients) -
				  1;
	double response_error = prediction->response_ns.amount / load->response_ns - 1;

	if (fabs(throughput_error) > THROUGHPUT_TOLERANCE ||
	    fabs(response_error) > RESPONSE_TOLERANCE) {
		cp_warn(warnings, "model-mismatch",
			"Do not trust these predictions: at the traced load of %u client%s the model "
			"is off by %+.0f%% in throughput and %+.0f%% in response time. Trace one steady "
			"load on a quiet machine; `causalperf waits` shows where the time goes.",
			prediction->clients, cp_plural(prediction->clients), 100 * throughput_error,
			isnan(response_error) ? 0 : 100 * response_error);
		return FALSE;
	}
	return TRUE;
}

static void warn_of_floods(const cp_lqn *network, const GPtrArray *predictions,
			   cp_warnings *warnings)
{
	for (size_t index = 0; index < predictions->len; index++) {
		const cp_prediction *prediction = predictions->pdata[index];

		if (prediction->flooded_task >= 0) {
			cp_warn(warnings, "flooded",
				"With %u client%s, %s gets messages faster than it handles them. Its "
				"buffers would fill and slow the senders, which the prediction lacks.",
				prediction->clients, cp_plural(prediction->clients),
				cp_lqn_get_task(network, prediction->flooded_task)->name);
			return;
		}
	}
}

static void add_default_loads(GArray *loads, unsigned traced)
{
	for (unsigned clients = traced; loads->len < DEFAULT_LOADS && clients <= CP_MAX_CLIENTS;
	     clients *= 2) {
		g_array_append_val(loads, clients);
	}
}

cp_capacity *cp_capacity_new(cp_extraction *extraction, const cp_changes *changes, GArray *loads,
			     uint64_t seed, unsigned threads, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_capacity) capacity = g_new0(cp_capacity, 1);
	cp_lqn *network = extraction->network;
	unsigned traced = cp_lqn_get_task(network, 0)->threads;

	if (loads->len == 0) {
		add_default_loads(loads, traced);
	}
	capacity->check = cp_predict(network, &traced, 1, seed, threads, error);
	if (!capacity->check) {
		return NULL;
	}
	capacity->matches_trace =
		check_against_trace(extraction, capacity->check->pdata[0], warnings);
	if (!cp_changes_are_empty(changes)) {
		/* It may be the very point of a change that the model deadlocks without it. */
		capacity->unchanged = cp_predict(network, (const unsigned *)loads->data, loads->len,
						 seed, threads, NULL);
	}
	if (!cp_changes_apply(changes, network, error)) {
		return NULL;
	}
	capacity->predictions = cp_predict(network, (const unsigned *)loads->data, loads->len, seed,
					   threads, error);
	if (!capacity->predictions) {
		return NULL;
	}
	warn_of_floods(network, capacity->predictions, warnings);
	return g_steal_pointer(&capacity);
}

void cp_capacity_free(cp_capacity *capacity)
{
	if (capacity) {
		g_clear_pointer(&capacity->predictions, g_ptr_array_unref);
		g_clear_pointer(&capacity->unchanged, g_ptr_array_unref);
		g_clear_pointer(&capacity->check, g_ptr_array_unref);
		g_free(capacity);
	}
}
