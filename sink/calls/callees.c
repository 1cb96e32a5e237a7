/* SPDX-License-Identifier: MIT */
#include "sink/calls/callees.h"

#include <dwarf.h>

#include "sink/calls/debug-info.h"
#include "sink/calls/filters.h"

/* No compiler nests blocks deeper. */
#define MAX_NESTING 512

typedef struct {
	const cp_call_tree *tree;
	/* From the name of each function of the binary to its address. */
	GHashTable *addresses;
	Dwarf_Addr entry;
	GPtrArray *names;
} callee_search;

static void add_callee(callee_search *search, Dwarf_Die *callee)
{
	Dwarf_Attribute attribute;
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(callee, DW_AT_linkage_name, &attribute));
	const char *symbol = linked ? linked : dwarf_diename(callee);
	g_autofree char *name = symbol && *symbol ? cp_readable_symbol(symbol) : NULL;

	if (name && g_hash_table_contains(search->addresses, name) &&
	    !g_str_has_prefix(name, "__cyg_profile_") &&
	    !cp_call_tree_find_routine(search->tree, name) &&
	    !g_ptr_array_find_with_equal_func(search->names, name, g_str_equal, NULL)) {
		g_ptr_array_add(search->names, g_steal_pointer(&name));
	}
}

static void search_scope(callee_search *search, Dwarf_Die *scope, size_t depth)
{
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child); status == 0;
	     status = dwarf_siblingof(&child, &child)) {
		const int tag = dwarf_tag(&child);
		const unsigned origin =
			tag == DW_TAG_call_site ? DW_AT_call_origin : DW_AT_abstract_origin;
		Dwarf_Attribute attribute;
		Dwarf_Die callee;

		if (tag == DW_TAG_lexical_block && depth < MAX_NESTING) {
			search_scope(search, &child, depth + 1);
		} else if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site ||
			    tag == DW_TAG_inlined_subroutine) &&
			   dwarf_formref_die(dwarf_attr(&child, origin, &attribute), &callee)) {
			add_callee(search, &callee);
		}
	}
}

static int search_function(Dwarf_Die *function, void *pointer)
{
	callee_search *search = pointer;

	if (dwarf_haspc(function, search->entry) <= 0) {
		return DWARF_CB_OK;
	}
	search_scope(search, function, 0);
	return DWARF_CB_ABORT;
}

GPtrArray *cp_list_untraced_callees(const cp_call_tree *tree, const char *function)
{
	const cp_routine *routine = cp_call_tree_find_routine(tree, function);
	g_autoptr(cp_binary) binary = routine ? cp_build_open(&routine->build) : NULL;
	g_autoptr(GHashTable) addresses = binary ? cp_binary_addresses(binary) : NULL;
	const uint64_t *address = addresses ? g_hash_table_lookup(addresses, function) : NULL;
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = address ? cp_binary_unit(binary, *address, &bias) : NULL;
	callee_search search = {tree, addresses, .names = g_ptr_array_new_with_free_func(g_free)};

	if (unit) {
		search.entry = *address - bias;
		dwarf_getfuncs(unit, search_function, &search, 0);
	}
	return search.names;
}
