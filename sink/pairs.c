/* SPDX-License-Identifier: MIT */
#include "sink/pairs.h"

#include <string.h>

/* Entries whose exits never come must not fill the memory. A power of two, as capacities are. */
#define MAX_DEPTH 1024
#define MAX_STACKS 65536
#define RECENT_COUNT 512

typedef struct {
	const char *word;
	cp_pair_side side;
} pair_word;

static const pair_word families[][6] = {
	{{"entry", CP_PAIR_ENTRY},
	 {"enter", CP_PAIR_ENTRY},
	 {"exit", CP_PAIR_EXIT},
	 {"leave", CP_PAIR_EXIT}},
	{{"begin", CP_PAIR_ENTRY},
	 {"start", CP_PAIR_ENTRY},
	 {"end", CP_PAIR_EXIT},
	 {"stop", CP_PAIR_EXIT},
	 {"done", CP_PAIR_EXIT}},
};

static cp_pair_side side_of_word(const pair_word *family, const char *word, size_t length)
{
	for (; family->word; family++) {
		if (strlen(family->word) == length &&
		    g_ascii_strncasecmp(word, family->word, length) == 0) {
			return family->side;
		}
	}
	return CP_PAIR_NONE;
}

cp_pair_side cp_pair_side_of(const char *event_name, char **stem)
{
	const char *colon = strrchr(event_name, ':');

	for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
		/* The first such word counts: syscall_entry_exit is an entry. */
		for (const char *word = colon ? colon + 1 : event_name; *word;) {
			const size_t length = strcspn(word, "_.-");
			const cp_pair_side side = side_of_word(families[family], word, length);

			if (side != CP_PAIR_NONE) {
				*stem = g_strdup_printf("%.*s%s%s", (int)(word - event_name),
							event_name, families[family][0].word,
							word + length);
				return side;
			}
			word += length + (word[length] != '\0');
		}
	}
	return CP_PAIR_NONE;
}

typedef struct {
	size_t kind;
	size_t host;
	int64_t thread;
	cp_pair *entries;
	size_t depth;
	size_t capacity;
} pair_stack;

struct cp_pairs {
	GHashTable *stacks;
	/* By the low bits of its hash, the stack that was used last, or NULL. */
	pair_stack *recent[RECENT_COUNT];
	size_t next_sweep_size;
};

static guint hash_stack(const void *data)
{
	const pair_stack *stack = data;

	return (guint)stack->thread * 1021 + (guint)stack->kind + (guint)stack->host * 65599;
}

static gboolean equal_stacks(const void *left_stack, const void *right_stack)
{
	const pair_stack *left = left_stack;
	const pair_stack *right = right_stack;

	return left->thread == right->thread && left->kind == right->kind &&
	       left->host == right->host;
}

static void free_stack(void *data)
{
	g_free(((pair_stack *)data)->entries);
	g_free(data);
}

cp_pair_side cp_pair_side_of_class(const cp_event_class *class, char **stem)
{
	if (!cp_event_class_is_edge(class)) {
		return cp_pair_side_of(class->name, stem);
	}
	*stem = g_strdup(class->name);
	return class->kind == CP_EVENT_BEGIN ? CP_PAIR_ENTRY : CP_PAIR_EXIT;
}

cp_pairs *cp_pairs_new(void)
{
	cp_pairs *pairs = g_new0(cp_pairs, 1);

	pairs->stacks = g_hash_table_new_full(hash_stack, equal_stacks, free_stack, NULL);
	pairs->next_sweep_size = MAX_STACKS;
	return pairs;
}

void cp_pairs_free(cp_pairs *pairs)
{
	g_hash_table_unref(pairs->stacks);
	g_free(pairs);
}

/* In the kernel, each CPU has its own idle thread 0, and its own unnamed one. */
G_GNUC_NO_INLINE static int64_t find_thread(const cp_event *event)
{
	const cp_tracer tracer = event->class->trace->tracer;
	const int64_t tid = cp_event_tid(event);

	/* Such a span is like a thread of its own, with a number that no thread has. */
	if (event->class->async_id) {
		return INT64_MIN + (cp_event_integer(event, event->class->span, 0) & INT64_MAX);
	}
	if (tid > 0 || tracer == CP_TRACER_LTTNG_UST || tracer == CP_TRACER_OTHER) {
		return tid;
	}
	return CP_UNKNOWN - 1 - (cp_event_cpu(event) & G_MAXINT32);
}

static inline int64_t thread_of(const cp_event *event)
{
	const cp_slot slot = event->class->async_id ? CP_NO_SLOT : event->class->tid;
	const cp_field *fields = event->record->slots;

	return slot && fields[slot - 1].type == CP_FIELD_SIGNED && fields[slot - 1].integer > 0
		       ? fields[slot - 1].integer
		       : find_thread(event);
}

static gboolean is_spent(void *data, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *unused)
{
	return ((const pair_stack *)data)->depth == 0;
}

static void sweep(cp_pairs *pairs)
{
	g_hash_table_foreach_remove(pairs->stacks, is_spent, NULL);
	memset(pairs->recent, 0, sizeof(pairs->recent));
	pairs->next_sweep_size = MAX(MAX_STACKS, 2 * g_hash_table_size(pairs->stacks));
}

G_GNUC_NO_INLINE static pair_stack *look_up_stack(cp_pairs *pairs, size_t kind, size_t host,
						  int64_t thread, gboolean create)
{
	const pair_stack key = {.kind = kind, .host = host, .thread = thread};
	pair_stack *stack = g_hash_table_lookup(pairs->stacks, &key);

	if (!stack && create) {
		if (g_hash_table_size(pairs->stacks) >= pairs->next_sweep_size) {
			sweep(pairs);
		}
		stack = g_memdup2(&key, sizeof(key));
		g_hash_table_add(pairs->stacks, stack);
	}
	pairs->recent[hash_stack(&key) % RECENT_COUNT] = stack;
	return stack;
}

static inline __attribute__((always_inline)) pair_stack *
find_stack(cp_pairs *pairs, const cp_event *event, size_t kind, gboolean create)
{
	const pair_stack key = {
		.kind = kind,
		.host = event->class->trace->host,
		.thread = thread_of(event),
	};
	pair_stack *stack = pairs->recent[hash_stack(&key) % RECENT_COUNT];

	return G_LIKELY(stack && equal_stacks(stack, &key))
		       ? stack
		       : look_up_stack(pairs, kind, key.host, key.thread, create);
}

G_GNUC_NO_INLINE static void make_room(pair_stack *stack)
{
	if (stack->depth == MAX_DEPTH) {
		stack->depth /= 2;
		memcpy(stack->entries, stack->entries + stack->depth,
		       stack->depth * sizeof(cp_pair));
	} else {
		stack->capacity = MAX(1, 2 * stack->capacity);
		stack->entries = g_renew(cp_pair, stack->entries, stack->capacity);
	}
}

void cp_pairs_enter(cp_pairs *pairs, const cp_event *event, size_t kind, size_t column, void *tag)
{
	pair_stack *stack = find_stack(pairs, event, kind, TRUE);

	if (G_UNLIKELY(stack->depth == stack->capacity)) {
		make_room(stack);
	}
	stack->entries[stack->depth++] =
		(cp_pair){.begin_ns = event->time_ns, .column = column, .tag = tag};
}

gboolean cp_pairs_leave(cp_pairs *pairs, const cp_event *event, size_t kind, cp_pair *pair)
{
	pair_stack *stack = find_stack(pairs, event, kind, FALSE);

	if (!stack || stack->depth == 0) {
		return FALSE;
	}
	*pair = stack->entries[--stack->depth];
	if (stack->depth > 0 && stack->entries[stack->depth - 1].column == pair->column) {
		stack->entries[stack->depth - 1].nested_ns += event->time_ns - pair->begin_ns;
	}
	return TRUE;
}
