/* SPDX-License-Identifier: MIT */
#include "analysis/requests/groups.h"

#include <inttypes.h>

/* The share of a task's time that waits on futexes has to take before it is worth a warning. */
#define NOTABLE_FUTEX_SHARE 0.02
/* Past this many, locks are left out: they belong to single objects, and nothing queues there. */
#define MAX_LOCKS_PER_TASK 64

/* Turns one group's excerpts into samples. */
typedef struct {
	cp_lqn *network;
	/* The addresses of its locks, which are numbered from `first_lock`. */
	GArray *locks;
	size_t first_lock;
	/* An address only names one lock within one process. */
	gboolean ignores_locks;

	GArray *steps;
	double total_ns;
	double futex_ns;
	const cp_traced_step *longest_futex_wait;
} converter;

/* "front:search+store". */
static char *name_entry(const cp_lqn *network, size_t task, const cp_excerpt *excerpt)
{
	gboolean is_called[CP_MAX_TASKS] = {0};
	GString *name = g_string_new(cp_lqn_get_task(network, task)->name);
	char separator = ':';

	if (cp_lqn_get_task(network, task)->is_client) {
		return g_string_free(name, FALSE);
	}
	for (size_t index = excerpt->first; index < excerpt->end; index++) {
		const cp_request *callee = cp_step_callee(cp_request_step(excerpt->request, index));

		if (callee) {
			is_called[callee->group] = TRUE;
		}
	}
	for (size_t other = 0; other < network->tasks->len; other++) {
		if (is_called[other]) {
			g_string_append_printf(name, "%c%s", separator,
					       cp_lqn_get_task(network, other)->name);
			separator = '+';
		}
	}
	return g_string_free(name, FALSE);
}

static gboolean is_asynchronous(const cp_request *request)
{
	const cp_call *call = request->call;

	return call && cp_request_step(call->caller, call->step)->kind == CP_STEP_SEND;
}

/* An entry either answers or does not: LQNS refuses one that takes both kinds of call. */
static void sort_into_entries(cp_lqn *network, size_t task, const cp_group *group)
{
	gboolean answers_some = FALSE;
	g_autoptr(GHashTable) entries =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t sample = 0; sample < group->excerpts->len; sample++) {
		answers_some |= !is_asynchronous(cp_group_excerpt(group, sample)->request);
	}
	for (size_t sample = 0; sample < group->excerpts->len; sample++) {
		const cp_excerpt *excerpt = cp_group_excerpt(group, sample);
		g_autofree char *stem = name_entry(network, task, excerpt);
		g_autofree char *name = g_strconcat(
			stem, answers_some && is_asynchronous(excerpt->request) ? " (async)" : "",
			NULL);
		void *entry;

		if (!g_hash_table_lookup_extended(entries, name, NULL, &entry)) {
			entry = GSIZE_TO_POINTER(cp_lqn_add_entry(network, name, task));
			g_hash_table_insert(entries, g_steal_pointer(&name), entry);
		}
		excerpt->request->entry = GPOINTER_TO_SIZE(entry);
	}
}

/* Returns FALSE for a lock that is left out. */
static gboolean number_lock(converter *self, uint64_t address, uint32_t *number)
{
	size_t index = 0;

	while (index < self->locks->len && g_array_index(self->locks, uint64_t, index) != address) {
		index++;
	}
	if (self->ignores_locks || index == MAX_LOCKS_PER_TASK) {
		return FALSE;
	}
	if (index == self->locks->len) {
		g_array_append_val(self->locks, address);
	}
	*number = (uint32_t)(self->first_lock + index);
	return TRUE;
}

/* Returns FALSE for a step that is left out. */
static gboolean convert(converter *self, const cp_traced_step *traced, int64_t deadline_ns,
			cp_step *step)
{
	*step = (cp_step){
		.kind = traced->kind, .ns = traced->ns, .frees_thread = traced->frees_thread};
	switch (traced->kind) {
	case CP_STEP_CALL:
	case CP_STEP_SEND:
	case CP_STEP_FORWARD:
		step->target = traced->call->callee ? (uint32_t)traced->call->callee->entry : 0;
		return traced->call->callee != NULL;
	case CP_STEP_AWAIT:
		return traced->call->callee != NULL;
	case CP_STEP_REPLY:
		return TRUE;
	case CP_STEP_LOCK:
	case CP_STEP_UNLOCK:
		return number_lock(self, traced->address, &step->target);
	default:
		return traced->time_ns <= deadline_ns;
	}
}

/* A sample must give back the locks that it takes, or the simulation would hang on them. */
static void drop_unpaired_locks(converter *self)
{
	for (int pass = 0; pass < 2 && self->locks->len > 0; pass++) {
		cp_step_kind opening = pass == 0 ? CP_STEP_LOCK : CP_STEP_UNLOCK;
		unsigned depths[MAX_LOCKS_PER_TASK] = {0};
		size_t count = self->steps->len;

		/* Forwards for unlocks that no lock precedes, then backwards for the reverse. */
		for (size_t turn = 0; turn < count; turn++) {
			cp_step *step = &g_array_index(self->steps, cp_step,
						       pass == 0 ? turn : count - 1 - turn);

			if (step->kind == opening) {
				depths[step->target - self->first_lock]++;
			} else if (step->kind != CP_STEP_LOCK && step->kind != CP_STEP_UNLOCK) {
				continue;
			} else if (depths[step->target - self->first_lock] > 0) {
				depths[step->target - self->first_lock]--;
			} else {
				*step = (cp_step){.kind = CP_STEP_CPU};
			}
		}
	}
}

static void append(converter *self, const cp_traced_step *traced, const cp_step *step)
{
	GArray *steps = self->steps;
	cp_step *last = steps->len > 0 ? &g_array_index(steps, cp_step, steps->len - 1) : NULL;

	self->total_ns += step->ns;
	if (step->kind == CP_STEP_DELAY && traced->address != 0) {
		self->futex_ns += step->ns;
		if (!self->longest_futex_wait || step->ns > self->longest_futex_wait->ns) {
			self->longest_futex_wait = traced;
		}
	}
	if (last && last->kind == CP_STEP_CPU && step->kind == CP_STEP_CPU) {
		last->ns += step->ns;
	} else {
		g_array_append_vals(steps, step, 1);
	}
}

static void add_sample(converter *self, const cp_excerpt *excerpt)
{
	g_array_set_size(self->steps, 0);
	for (size_t index = excerpt->first; index < excerpt->end; index++) {
		const cp_traced_step *traced = cp_request_step(excerpt->request, index);
		cp_step step;

		if (!traced->is_void && convert(self, traced, excerpt->deadline_ns, &step)) {
			append(self, traced, &step);
		}
	}
	drop_unpaired_locks(self);
	cp_lqn_add_sample(self->network, excerpt->request->entry,
			  (const cp_step *)self->steps->data, self->steps->len);
}

static gboolean has_many_programs(const cp_group *group)
{
	const cp_actor *first = cp_group_excerpt(group, 0)->request->actor;

	for (size_t sample = 1; first && sample < group->excerpts->len; sample++) {
		if (cp_group_excerpt(group, sample)->request->actor->program != first->program) {
			return TRUE;
		}
	}
	return FALSE;
}

static void add_samples(cp_lqn *network, size_t task, const cp_group *group, cp_warnings *warnings)
{
	g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(cp_step));
	converter self = {
		.network = network,
		.locks = locks,
		.first_lock = network->lock_count,
		.ignores_locks = group->is_client || has_many_programs(group),
		.steps = steps,
	};

	for (size_t sample = 0; sample < group->excerpts->len; sample++) {
		add_sample(&self, cp_group_excerpt(group, sample));
	}
	network->lock_count += locks->len;
	if (self.futex_ns > NOTABLE_FUTEX_SHARE * self.total_ns) {
		cp_warn(warnings, "lock-waits",
			"%s waits on futexes (such as 0x%" PRIx64
			") for %.0f%% of its time. The model "
			"keeps that as a fixed delay, though it may grow with the load. To model the "
			"locks, record lttng_ust_pthread:* with liblttng-ust-pthread-wrapper.",
			cp_lqn_get_task(network, task)->name, self.longest_futex_wait->address,
			100 * self.futex_ns / self.total_ns);
	}
}

void cp_add_entries(cp_lqn *network, const GPtrArray *groups, cp_warnings *warnings)
{
	for (size_t task = 0; task < groups->len; task++) {
		sort_into_entries(network, task, groups->pdata[task]);
	}
	for (size_t task = 0; task < groups->len; task++) {
		add_samples(network, task, groups->pdata[task], warnings);
	}
}
