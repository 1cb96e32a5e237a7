/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * A calling-context tree: a node for each path of calls, and for each window what happened at each
 * node. A function that calls itself, or a pair of caller and callee that is on the path three
 * times already, leads back to the latest such node. So recursion does not make the tree grow.
 */
typedef struct cp_call_tree cp_call_tree;

/* The node and the routine that stand for the window itself. A parent comes before its children. */
#define CP_ROOT 0
/* New paths past this many nodes hang from the root. */
#define CP_TREE_MAX_NODES 2000000

typedef enum {
	/* Instrumented by the compiler. */
	CP_ROUTINE_FUNCTION,
	/* The time between an entry event and its exit event. */
	CP_ROUTINE_SPAN,
	/* Any other event. */
	CP_ROUTINE_EVENT,
} cp_routine_kind;

/* A place in the source. The file is NULL where there is no debug information. */
typedef struct {
	const char *file;
	int line;
} cp_location;

/* A binary as it was traced. */
typedef struct {
	const char *path;
	/* Its build ID in hexadecimal, or NULL if that is unknown. */
	const char *id;
} cp_build;

/* Whatever can be called or can happen. Routines of one name are one, in any build. */
typedef struct {
	const char *name;
	cp_routine_kind kind;
	cp_location location;
	/* Whether a function's name is a symbol, and not an address. */
	gboolean is_named;
	gboolean is_kernel;
	/* For a span: the event that ends it, or NULL if none was seen. */
	const char *exit;
	/* Roughly what one call or occurrence adds to the trace. */
	double bytes;
	/* The events that record it (names), and a function's addresses modulo 4096 (guint). */
	GPtrArray *events;
	GArray *page_offsets;
	/* Where a traced function lies. */
	cp_build build;
} cp_routine;

typedef struct {
	guint32 parent;
	guint32 routine;
	/* The routine that was running. Only keys make it differ from the parent's. */
	guint32 caller;
	/* Whether this event is here because it has the key of its parent. */
	gboolean is_link;
	/* For a link, the node of the same event on its own stack; CP_ROOT if that is not kept. */
	guint32 twin;
	/* Whether calls from further down lead back to it, and so count among its own. */
	gboolean is_reentered;
} cp_call_node;

/* One place from which a routine is called. */
typedef struct {
	guint32 caller;
	guint32 callee;
	cp_location location;
} cp_call_site;

/* What one window saw of a node or a site. */
typedef struct {
	guint32 index;
	double calls;
	/* The calls that began before the window, and were still running in it. */
	double carried;
	/* The calls, or the sum of their weights; an event with a link counts there alone. */
	double amount;
	double self_ns;
	/* Recursion counts once, at the outermost call. */
	double total_ns;
	/* In a tree of sampled stacks: the samples that those times come from. */
	double self_samples;
	double total_samples;
} cp_call_tally;

/* Arrays of cp_call_tally. */
typedef struct {
	GArray *nodes;
	GArray *sites;
} cp_call_sample;

void cp_call_sample_clear(cp_call_sample *sample);

cp_call_tree *cp_call_tree_new(void);
void cp_call_tree_free(cp_call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_call_tree, cp_call_tree_free)

/* A copy of the text that lives as long as the tree; equal texts have one address. NULL stays. */
const char *cp_call_tree_intern(cp_call_tree *tree, const char *text);

guint32 cp_call_tree_ensure_routine(cp_call_tree *tree, const char *name, cp_routine_kind kind);
size_t cp_call_tree_routine_count(const cp_call_tree *tree);
cp_routine *cp_call_tree_routine(const cp_call_tree *tree, guint32 routine);
/* NULL if there is none. */
const cp_routine *cp_call_tree_find_routine(const cp_call_tree *tree, const char *name);

gboolean cp_call_tree_has_functions(const cp_call_tree *tree);

/* Of cp_build, which the tree owns: the known builds that its functions lie in, each once. */
GPtrArray *cp_call_tree_list_builds(const cp_call_tree *tree);
gboolean cp_builds_are_equal(const void *left, const void *right);

/* The node for a step from `step->parent`: a child, added if it is new, or an ancestor. */
guint32 cp_call_tree_step(cp_call_tree *tree, const cp_call_node *step);
size_t cp_call_tree_node_count(const cp_call_tree *tree);
const cp_call_node *cp_call_tree_node(const cp_call_tree *tree, guint32 node);

/* The site's file must be interned. */
guint32 cp_call_tree_ensure_site(cp_call_tree *tree, const cp_call_site *site);
size_t cp_call_tree_site_count(const cp_call_tree *tree);
const cp_call_site *cp_call_tree_site(const cp_call_tree *tree, guint32 site);

/* Takes the arrays. */
void cp_call_tree_set_sample(cp_call_tree *tree, size_t row, cp_call_sample sample);
/* NULL for a row that came from a table. */
const cp_call_sample *cp_call_tree_sample(const cp_call_tree *tree, size_t row);

/* Adds the routines and nodes of `other`, matched by name. Returns where each node went. */
guint32 *cp_call_tree_import(cp_call_tree *tree, const cp_call_tree *other);
