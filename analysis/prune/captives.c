/* SPDX-License-Identifier: MIT */
#include "analysis/prune/captives.h"

#include <limits.h>
#include <string.h>

char *cp_name_for_compiler(const char *name)
{
	g_autofree char *head = NULL;
	const char *space;

	if (strstr(name, "(anonymous namespace)::")) {
		name = g_strrstr(name, "(anonymous namespace)::") +
		       strlen("(anonymous namespace)::");
	}
	head = g_strndup(name, strcspn(name, "(<[,"));
	space = strstr(head, "operator") ? NULL : strrchr(head, ' ');
	return g_strdup(space ? space + 1 : head);
}

/* Probes by some key. An item is a GArray of their indexes (guint). */
static GHashTable *new_index(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static void add_to_index(GHashTable *index, size_t key, guint probe)
{
	GArray *listed = g_hash_table_lookup(index, GSIZE_TO_POINTER(key));

	if (!listed) {
		listed = g_array_new(FALSE, FALSE, sizeof(guint));
		g_hash_table_insert(index, GSIZE_TO_POINTER(key), listed);
	}
	g_array_append_val(listed, probe);
}

typedef struct {
	cp_probes *probes;
	GHashTable *index;
	/* For each probe, 1 plus the last that took it captive. */
	guint *captors;
} captive_search;

static void capture(const captive_search *search, guint captor, size_t key)
{
	const GArray *listed = g_hash_table_lookup(search->index, GSIZE_TO_POINTER(key));

	for (size_t place = 0; listed && place < listed->len; place++) {
		const guint captive = g_array_index(listed, guint, place);

		if (captive != captor && search->captors[captive] != captor + 1) {
			search->captors[captive] = captor + 1;
			g_array_append_val(search->probes->all[captor].captives, captive);
		}
	}
}

static size_t count_offsets(const cp_probe *probe)
{
	return probe->is_function && probe->routine ? probe->routine->page_offsets->len : 0;
}

static void match_page_offsets(const captive_search *search)
{
	const cp_probes *probes = search->probes;

	for (guint probe = 0; probe < probes->count; probe++) {
		for (size_t place = 0; place < count_offsets(&probes->all[probe]); place++) {
			add_to_index(search->index,
				     g_array_index(probes->all[probe].routine->page_offsets, guint,
						   place),
				     probe);
		}
	}
	for (guint probe = 0; probe < probes->count; probe++) {
		for (size_t place = 0; place < count_offsets(&probes->all[probe]); place++) {
			capture(search, probe,
				g_array_index(probes->all[probe].routine->page_offsets, guint,
					      place));
		}
	}
}

/* A trie is a table from each edge to its end. Nodes count from the root, 0. */
static void *edge_of(size_t node, char letter)
{
	return GSIZE_TO_POINTER(node << CHAR_BIT | (guchar)letter);
}

static size_t follow(GHashTable *trie, size_t node, char letter)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(trie, edge_of(node, letter)));
}

/* Returns the node at which it ends. */
static size_t add_to_trie(GHashTable *trie, const char *name)
{
	size_t node = 0;

	for (; *name; name++) {
		size_t next = follow(trie, node, *name);

		if (next == 0) {
			next = g_hash_table_size(trie) + 1;
			g_hash_table_insert(trie, edge_of(node, *name), GSIZE_TO_POINTER(next));
		}
		node = next;
	}
	return node;
}

static void match_names(const captive_search *search)
{
	const cp_probes *probes = search->probes;
	g_autoptr(GHashTable) trie = g_hash_table_new(NULL, NULL);

	for (guint probe = 0; probe < probes->count; probe++) {
		if (probes->all[probe].is_function) {
			g_autofree char *listed = cp_name_for_compiler(probes->all[probe].name);

			add_to_index(search->index, add_to_trie(trie, listed), probe);
		}
	}
	for (guint probe = 0; probe < probes->count; probe++) {
		if (!probes->all[probe].is_function) {
			continue;
		}
		capture(search, probe, 0);
		for (const char *start = probes->all[probe].name; *start; start++) {
			size_t node = follow(trie, 0, *start);

			for (const char *next = start + 1; node != 0; next++) {
				capture(search, probe, node);
				node = follow(trie, node, *next);
			}
		}
	}
}

void cp_find_captives(cp_probes *probes, cp_route route)
{
	g_autoptr(GHashTable) index = new_index();
	g_autofree guint *captors = g_new0(guint, probes->count);
	const captive_search search = {probes, index, captors};

	if (route == CP_ROUTE_FILTER) {
		match_page_offsets(&search);
	} else {
		match_names(&search);
	}
}
