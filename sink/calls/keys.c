/* SPDX-License-Identifier: MIT */
#include "sink/calls/keys.h"

#include <string.h>

#include "base/text.h"

typedef struct {
	char *declaration;
	GStrv names;
	gboolean is_used;
	/* Of origin, by value. Values move to the older table, and are then forgotten. */
	GHashTable *recent;
	GHashTable *older;
} declared_key;

typedef struct {
	uint64_t value;
	guint32 node;
	guint32 routine;
	const cp_stack *stack;
	/* The last thread that took it over, and the node that it got. */
	const cp_stack *worker;
	guint32 handover;
} origin;

/* What the events of one class do with a key. */
typedef struct {
	declared_key *key;
	cp_slot slot;
	/* An allocation always starts afresh, and a release ends it all: addresses are reused. */
	gboolean allocates;
	gboolean releases;
} key_use;

struct cp_keys {
	GPtrArray *keys;
	GArray *uses;
};

static GHashTable *new_generation(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void free_key(void *pointer)
{
	declared_key *key = pointer;

	g_free(key->declaration);
	g_strfreev(key->names);
	g_hash_table_unref(key->recent);
	g_hash_table_unref(key->older);
	g_free(key);
}

cp_keys *cp_keys_new(const char *const *declarations)
{
	cp_keys *keys = g_new(cp_keys, 1);

	keys->keys = g_ptr_array_new_with_free_func(free_key);
	keys->uses = g_array_new(FALSE, TRUE, sizeof(key_use));
	for (; declarations && *declarations; declarations++) {
		declared_key *key = g_new(declared_key, 1);

		*key = (declared_key){g_strdup(*declarations), cp_split_list(*declarations), FALSE,
				      new_generation(), new_generation()};
		g_ptr_array_add(keys->keys, key);
	}
	return keys;
}

void cp_keys_free(cp_keys *keys)
{
	if (keys) {
		g_ptr_array_unref(keys->keys);
		g_array_unref(keys->uses);
		g_free(keys);
	}
}

/* The slot of the field that a name means in this class, if there is one. */
static cp_slot request_key(cp_event_class *class, const char *name)
{
	const char *dot = strrchr(name, '.');
	g_autofree char *pattern = dot ? g_strndup(name, dot - name) : g_strdup("*");

	return g_pattern_match_simple(pattern, class->name)
		       ? cp_event_class_request(class, dot ? dot + 1 : name)
		       : CP_NO_SLOT;
}

void cp_keys_declare(cp_keys *keys, cp_event_class *class)
{
	key_use use = {.releases = g_str_equal(class->name, "lttng_ust_libc:free")};

	use.allocates = !use.releases && g_str_has_prefix(class->name, "lttng_ust_libc:");
	for (size_t index = 0; index < keys->keys->len && !use.slot; index++) {
		declared_key *key = keys->keys->pdata[index];

		for (char **name = key->names; *name && !use.slot; name++) {
			use.slot = request_key(class, *name);
		}
		use.key = use.slot ? key : NULL;
	}
	g_array_append_val(keys->uses, use);
}

static const key_use *use_of(cp_keys *keys, const cp_event *event)
{
	const key_use *use = &g_array_index(keys->uses, key_use, event->class->index);

	if (use->key) {
		use->key->is_used = TRUE;
	}
	return use;
}

gboolean cp_keys_apply_to(cp_keys *keys, const cp_event *event)
{
	return use_of(keys, event)->key != NULL;
}

static void remember(declared_key *key, const origin *first)
{
	if (g_hash_table_size(key->recent) >= CP_KEY_GENERATION) {
		g_hash_table_unref(key->older);
		key->older = key->recent;
		key->recent = new_generation();
	}
	g_hash_table_add(key->recent, g_memdup2(first, sizeof(*first)));
}

static void follow(origin *first, const key_use *use, cp_stack *stack,
		   const cp_occurrence *occurrence)
{
	const gboolean takes_over = stack != first->stack && !use->releases;
	cp_occurrence weightless = *occurrence;
	cp_call_node link = {
		.parent = first->node,
		.routine = occurrence->routine,
		.caller = first->routine,
		.is_link = TRUE,
	};
	guint32 twin;
	guint32 node;

	if (takes_over) {
		cp_stack_work_for(stack, CP_ROOT);
	}
	weightless.weight = 0;
	twin = cp_stack_note(stack, &weightless);
	link.twin = takes_over ? CP_ROOT : twin;
	node = cp_stack_link(stack, &link, occurrence->weight);
	if (takes_over) {
		cp_stack_work_for(stack, node);
		first->worker = stack;
		first->handover = node;
	}
}

void cp_keys_note(cp_keys *keys, cp_stack *stack, const cp_event *event,
		  const cp_occurrence *occurrence)
{
	const key_use *use = use_of(keys, event);
	const uint64_t value = cp_field_key(cp_event_field(event, use->slot));
	origin *first;

	if (!use->key || (value == 0 && (use->allocates || use->releases))) {
		cp_stack_note(stack, occurrence);
		return;
	}
	first = g_hash_table_lookup(use->key->recent, &value);
	first = first ? first : g_hash_table_lookup(use->key->older, &value);
	if (!first || use->allocates || first->routine == occurrence->routine) {
		const guint32 node = cp_stack_note(stack, occurrence);

		if (!use->releases) {
			remember(use->key,
				 &(origin){value, node, occurrence->routine, stack, NULL, 0});
		}
	} else if (first->worker == stack && first->handover == cp_stack_employer(stack)) {
		/* The whole thread already hangs from this origin. */
		cp_stack_note(stack, occurrence);
	} else {
		follow(first, use, stack, occurrence);
	}
	if (use->releases) {
		g_hash_table_remove(use->key->recent, &value);
		g_hash_table_remove(use->key->older, &value);
	}
}

void cp_keys_end_timeline(cp_keys *keys)
{
	g_array_set_size(keys->uses, 0);
	for (size_t index = 0; index < keys->keys->len; index++) {
		declared_key *key = keys->keys->pdata[index];

		g_hash_table_remove_all(key->recent);
		g_hash_table_remove_all(key->older);
	}
}

const char *cp_keys_find_unused(const cp_keys *keys)
{
	for (size_t index = 0; index < keys->keys->len; index++) {
		const declared_key *key = keys->keys->pdata[index];

		if (!key->is_used) {
			return key->declaration;
		}
	}
	return NULL;
}
