/* SPDX-License-Identifier: MIT */
#include "sink/calls/stacks.h"

/* How far below the top a caller is looked for. An exit repairs what lies deeper. */
#define MAX_UNWIND_SEARCH 256

/* The tallies of one window, for the few nodes or sites that it sees. */
typedef struct {
	GArray *tallies;
	GHashTable *position_of_index;
} tally_sheet;

static tally_sheet new_sheet(void)
{
	return (tally_sheet){g_array_new(FALSE, FALSE, sizeof(cp_call_tally)),
			     g_hash_table_new(NULL, NULL)};
}

/* Starts at zero. It is valid until the next call. */
static cp_call_tally *tally_of(tally_sheet *sheet, guint32 index)
{
	/* Positions count from 1, so that 0 is a miss. */
	guint position = GPOINTER_TO_UINT(
		g_hash_table_lookup(sheet->position_of_index, GUINT_TO_POINTER(index)));

	if (position == 0) {
		const cp_call_tally tally = {.index = index};

		g_array_append_val(sheet->tallies, tally);
		position = sheet->tallies->len;
		g_hash_table_insert(sheet->position_of_index, GUINT_TO_POINTER(index),
				    GUINT_TO_POINTER(position));
	}
	return &g_array_index(sheet->tallies, cp_call_tally, position - 1);
}

typedef struct {
	guint32 node;
	guint32 routine;
	uint64_t return_address;
	int64_t entry_ns;
	gboolean is_outermost;
} frame;

typedef struct {
	const cp_window *window;
	tally_sheet nodes;
	tally_sheet sites;
	/* The stacks that have had an event in it. */
	GPtrArray *visitors;
	uint64_t serial;
} open_window;

struct cp_stack {
	size_t host;
	int64_t pid;
	int64_t tid;
	cp_stacks *all;
	cp_address_space *space;
	GArray *frames;
	/* How many frames each routine has. */
	GHashTable *depth_of_routine;
	/* The open windows that hold its events, and the latest one that it was checked against. */
	GPtrArray *windows;
	uint64_t latest_serial;
	int64_t time_ns;
	/* With no frame, time goes to the last event. */
	guint32 last_event;
	/* The node that it works for, and how many of its frames are older than that. */
	guint32 employer;
	size_t own_depth;
};

struct cp_stacks {
	cp_call_tree *tree;
	cp_symbols *symbols;
	GHashTable *threads;
	cp_stack *latest;
	GPtrArray *windows;
	uint64_t serial;
	gboolean has_overflowed;
};

static guint hash_thread(const void *key)
{
	const cp_stack *stack = key;

	return (guint)stack->tid * 31U + (guint)stack->host;
}

/* A kernel event may name the thread but not the process. */
static gboolean threads_are_equal(const void *left_key, const void *right_key)
{
	const cp_stack *left = left_key;
	const cp_stack *right = right_key;

	return left->host == right->host && left->tid == right->tid &&
	       (left->pid == right->pid || left->pid == CP_UNKNOWN || right->pid == CP_UNKNOWN);
}

static void free_stack(void *pointer)
{
	cp_stack *stack = pointer;

	g_array_unref(stack->frames);
	g_hash_table_unref(stack->depth_of_routine);
	g_ptr_array_unref(stack->windows);
	g_free(stack);
}

cp_stacks *cp_stacks_new(cp_call_tree *tree, cp_symbols *symbols)
{
	cp_stacks *stacks = g_new0(cp_stacks, 1);

	stacks->tree = tree;
	stacks->symbols = symbols;
	stacks->threads = g_hash_table_new_full(hash_thread, threads_are_equal, free_stack, NULL);
	stacks->windows = g_ptr_array_new();
	return stacks;
}

static cp_call_sample take_sample(open_window *open)
{
	const cp_call_sample sample = {open->nodes.tallies, open->sites.tallies};

	g_hash_table_unref(open->nodes.position_of_index);
	g_hash_table_unref(open->sites.position_of_index);
	g_ptr_array_unref(open->visitors);
	g_free(open);
	return sample;
}

void cp_stacks_free(cp_stacks *stacks)
{
	if (!stacks) {
		return;
	}
	for (size_t index = 0; index < stacks->windows->len; index++) {
		cp_call_sample sample = take_sample(stacks->windows->pdata[index]);

		cp_call_sample_clear(&sample);
	}
	g_ptr_array_unref(stacks->windows);
	g_hash_table_unref(stacks->threads);
	g_free(stacks);
}

static frame *frame_at(const cp_stack *stack, size_t depth)
{
	return &g_array_index(stack->frames, frame, depth);
}

static const frame *top_frame(const cp_stack *stack)
{
	return stack->frames->len > 0 ? frame_at(stack, stack->frames->len - 1) : NULL;
}

/* The part of the time from `from_ns` to `to_ns` that lies in the window. */
static double time_within(const open_window *open, int64_t from_ns, int64_t to_ns)
{
	const int64_t begin_ns = MAX(from_ns, open->window->begin_ns);

	return begin_ns != CP_NO_TIME && to_ns > begin_ns ? (double)((uint64_t)to_ns - begin_ns)
							  : 0;
}

static void charge_self_time(const cp_stack *stack, open_window *open, int64_t now_ns)
{
	const frame *top = top_frame(stack);

	if (top) {
		tally_of(&open->nodes, top->node)->self_ns +=
			time_within(open, stack->time_ns, now_ns);
	} else if (stack->last_event != CP_ROOT && stack->time_ns >= open->window->begin_ns) {
		tally_of(&open->nodes, stack->last_event)->self_ns +=
			time_within(open, stack->time_ns, now_ns);
	}
}

static void charge_total_time(open_window *open, const frame *call, int64_t now_ns)
{
	if (call->is_outermost) {
		tally_of(&open->nodes, call->node)->total_ns +=
			time_within(open, call->entry_ns, now_ns);
	}
}

void cp_stacks_open_window(cp_stacks *stacks, const cp_window *window)
{
	open_window *open = g_new(open_window, 1);

	*open = (open_window){window, new_sheet(), new_sheet(), g_ptr_array_new(),
			      ++stacks->serial};
	g_ptr_array_add(stacks->windows, open);
}

cp_call_sample cp_stacks_close_window(cp_stacks *stacks, const cp_window *window, int64_t end_ns)
{
	guint position = 0;
	open_window *open;

	while (((open_window *)stacks->windows->pdata[position])->window != window) {
		position++;
	}
	open = g_ptr_array_steal_index(stacks->windows, position);
	for (size_t index = 0; index < open->visitors->len; index++) {
		cp_stack *stack = open->visitors->pdata[index];

		charge_self_time(stack, open, end_ns);
		for (size_t depth = 0; depth < stack->frames->len; depth++) {
			charge_total_time(open, frame_at(stack, depth), end_ns);
		}
		g_ptr_array_remove(stack->windows, open);
	}
	return take_sample(open);
}

static void join_new_windows(cp_stack *stack)
{
	const GPtrArray *windows = stack->all->windows;

	for (size_t index = windows->len; index > 0; index--) {
		open_window *open = windows->pdata[index - 1];

		if (open->serial <= stack->latest_serial) {
			break;
		}
		if (!cp_window_covers(open->window, stack->host, stack->pid, stack->tid)) {
			continue;
		}
		g_ptr_array_add(stack->windows, open);
		g_ptr_array_add(open->visitors, stack);
		for (size_t depth = 0; depth < stack->frames->len; depth++) {
			tally_of(&open->nodes, frame_at(stack, depth)->node)->carried++;
		}
	}
	stack->latest_serial = stack->all->serial;
}

static void advance(cp_stack *stack, int64_t now_ns)
{
	join_new_windows(stack);
	for (size_t index = 0; index < stack->windows->len; index++) {
		charge_self_time(stack, stack->windows->pdata[index], now_ns);
	}
	stack->time_ns = now_ns;
}

static cp_stack *ensure_stack(cp_stacks *stacks, const cp_stack *key)
{
	cp_stack *stack = stacks->latest && threads_are_equal(stacks->latest, key)
				  ? stacks->latest
				  : g_hash_table_lookup(stacks->threads, key);

	if (!stack) {
		stack = g_memdup2(key, sizeof(*key));
		stack->all = stacks;
		stack->frames = g_array_new(FALSE, FALSE, sizeof(frame));
		stack->depth_of_routine = g_hash_table_new(NULL, NULL);
		stack->windows = g_ptr_array_new();
		g_hash_table_add(stacks->threads, stack);
	}
	if (!stack->space || (stack->pid == CP_UNKNOWN && key->pid != CP_UNKNOWN)) {
		stack->pid = key->pid;
		stack->space = cp_symbols_space(stacks->symbols, key->host, key->pid);
	}
	stacks->latest = stack;
	return stack;
}

cp_stack *cp_stacks_advance(cp_stacks *stacks, const cp_event *event)
{
	const cp_stack key = {
		.host = event->class->trace->host,
		.pid = cp_event_pid(event),
		.tid = cp_event_tid(event),
	};
	cp_stack *stack = ensure_stack(stacks, &key);

	advance(stack, event->time_ns);
	return stack;
}

cp_address_space *cp_stack_space(const cp_stack *stack)
{
	return stack->space;
}

static guint depth_of(const cp_stack *stack, guint32 routine)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(stack->depth_of_routine, GUINT_TO_POINTER(routine)));
}

static void set_depth(cp_stack *stack, guint32 routine, guint depth)
{
	g_hash_table_insert(stack->depth_of_routine, GUINT_TO_POINTER(routine),
			    GUINT_TO_POINTER(depth));
}

static void unwind_to(cp_stack *stack, size_t depth)
{
	while (stack->frames->len > depth) {
		const frame *top = top_frame(stack);

		for (size_t index = 0; index < stack->windows->len; index++) {
			charge_total_time(stack->windows->pdata[index], top, stack->time_ns);
		}
		set_depth(stack, top->routine, depth_of(stack, top->routine) - 1);
		g_array_set_size(stack->frames, stack->frames->len - 1);
	}
	stack->own_depth = MIN(stack->own_depth, depth);
}

void cp_stacks_empty(cp_stacks *stacks, int64_t pid, int64_t time_ns)
{
	GHashTableIter iterator;
	void *pointer;

	g_hash_table_iter_init(&iterator, stacks->threads);
	while (g_hash_table_iter_next(&iterator, &pointer, NULL)) {
		cp_stack *stack = pointer;

		if ((pid == CP_UNKNOWN || stack->pid == pid) && stack->frames->len > 0) {
			advance(stack, MAX(time_ns, stack->time_ns));
			unwind_to(stack, 0);
		}
	}
}

void cp_stacks_forget_threads(cp_stacks *stacks)
{
	stacks->latest = NULL;
	g_hash_table_remove_all(stacks->threads);
}

static const cp_routine *routine_of(const cp_stack *stack, const frame *call)
{
	return cp_call_tree_routine(stack->all->tree, call->routine);
}

/*
 * The depth of the frame that makes a call, by its return address; 0 if none is known to. An
 * inlined function reports the return address of the function that it lies in.
 */
static size_t find_caller(const cp_stack *stack, const cp_occurrence *call, const char *owner)
{
	const size_t count = stack->frames->len;
	const frame *top = top_frame(stack);

	if (!top || top->return_address == call->return_address) {
		return count;
	}
	for (size_t depth = count; depth > 0 && count - depth < MAX_UNWIND_SEARCH; depth--) {
		const frame *candidate = frame_at(stack, depth - 1);

		if (routine_of(stack, candidate)->name != owner &&
		    (candidate->return_address != call->return_address ||
		     candidate->routine == call->routine)) {
			continue;
		}
		while (depth < count &&
		       frame_at(stack, depth)->return_address == candidate->return_address) {
			depth++;
		}
		return depth;
	}
	return 0;
}

/* Where the running function makes this call, after dropping what cannot be running. */
static cp_location locate_call(cp_stack *stack, const cp_occurrence *call)
{
	cp_return_place place;
	size_t depth;

	if (call->return_address == 0) {
		return (cp_location){0};
	}
	place = cp_symbols_return_place(stack->all->symbols, stack->space, call->return_address);
	if (call->address == 0) {
		return place.location;
	}
	depth = find_caller(stack, call, place.owner);
	if (depth == 0) {
		return stack->frames->len == 0 ? place.location : (cp_location){0};
	}
	unwind_to(stack, depth);
	if (top_frame(stack)->return_address == call->return_address &&
	    top_frame(stack)->routine != call->routine) {
		return (cp_location){0};
	}
	return place.location;
}

static void count_call(cp_stack *stack, guint32 node, double weight)
{
	for (size_t index = 0; index < stack->windows->len; index++) {
		open_window *open = stack->windows->pdata[index];
		cp_call_tally *tally = tally_of(&open->nodes, node);

		tally->calls++;
		tally->amount += weight;
	}
}

static guint32 count_occurrence(cp_stack *stack, const cp_occurrence *call)
{
	const cp_location location = locate_call(stack, call);
	const frame *top = top_frame(stack);
	const gboolean is_handed_over = stack->employer && stack->frames->len <= stack->own_depth;
	const cp_call_node step = {
		.parent = is_handed_over ? stack->employer
			  : top          ? top->node
					 : CP_ROOT,
		.routine = call->routine,
		.caller = top ? top->routine : CP_ROOT,
	};
	const guint32 node = cp_call_tree_step(stack->all->tree, &step);

	count_call(stack, node, call->weight);
	if (location.file) {
		const cp_call_site site = {step.caller, call->routine, location};
		const guint32 site_index = cp_call_tree_ensure_site(stack->all->tree, &site);

		for (size_t index = 0; index < stack->windows->len; index++) {
			open_window *open = stack->windows->pdata[index];

			tally_of(&open->sites, site_index)->calls++;
		}
	}
	return node;
}

void cp_stack_enter(cp_stack *stack, const cp_occurrence *call)
{
	frame entered = {
		.routine = call->routine,
		.return_address = call->address ? call->return_address : 0,
		.entry_ns = stack->time_ns,
	};

	if (stack->frames->len >= CP_STACK_MAX_DEPTH) {
		stack->all->has_overflowed = TRUE;
		unwind_to(stack, 0);
	}
	entered.node = count_occurrence(stack, call);
	entered.is_outermost = depth_of(stack, call->routine) == 0;
	set_depth(stack, call->routine, depth_of(stack, call->routine) + 1);
	g_array_append_val(stack->frames, entered);
	stack->last_event = CP_ROOT;
}

void cp_stack_leave(cp_stack *stack, guint32 routine)
{
	if (routine != CP_ROOT && depth_of(stack, routine) == 0) {
		return;
	}
	for (size_t depth = stack->frames->len; depth > 0; depth--) {
		const frame *call = frame_at(stack, depth - 1);

		if (routine == CP_ROOT ? routine_of(stack, call)->kind == CP_ROUTINE_FUNCTION
				       : call->routine == routine) {
			unwind_to(stack, depth - 1);
			return;
		}
	}
}

guint32 cp_stack_note(cp_stack *stack, const cp_occurrence *event)
{
	const guint32 node = count_occurrence(stack, event);

	stack->last_event = stack->frames->len == 0 ? node : CP_ROOT;
	return node;
}

guint32 cp_stack_link(cp_stack *stack, const cp_call_node *link, double weight)
{
	const guint32 node = cp_call_tree_step(stack->all->tree, link);

	count_call(stack, node, weight);
	stack->last_event = stack->frames->len == 0 ? node : CP_ROOT;
	return node;
}

void cp_stack_work_for(cp_stack *stack, guint32 node)
{
	stack->employer = node;
	stack->own_depth = stack->frames->len;
}

guint32 cp_stack_employer(const cp_stack *stack)
{
	return stack->employer;
}

void cp_stacks_warn(const cp_stacks *stacks, cp_warnings *warnings)
{
	if (stacks->has_overflowed) {
		cp_warn(warnings, "deep-stack",
			"A call stack grew past %d frames and was emptied, so its exits are probably "
			"not recorded. Times and callers on that thread are wrong.",
			CP_STACK_MAX_DEPTH);
	}
	if (cp_call_tree_node_count(stacks->tree) >= CP_TREE_MAX_NODES) {
		cp_warn(warnings, "many-call-paths",
			"There are over %d call paths; the later ones lost their callers. Trace fewer "
			"functions: `causalperf prune` says which.",
			CP_TREE_MAX_NODES);
	}
}
