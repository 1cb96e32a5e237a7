/* SPDX-License-Identifier: MIT */
#include "sink/samples/inlines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "sink/calls/debug-info.h"

/* No compiler nests blocks and inlined calls deeper. */
#define MAX_NESTING 512
/* Of lambdas within lambdas. A damaged file could make a circle of them. */
#define MAX_LOCAL_DEPTH 4

typedef struct {
	Dwarf_Addr start;
	Dwarf_Addr end;
	Dwarf_Die function;
} code_range;

/* A part of a block or of an inlined call. */
typedef struct {
	code_range range;
	gboolean is_described;
	/* A block has no name. */
	cp_source_function inlined;
} inner_range;

struct cp_inlines {
	cp_binary *binary;
	/* By compilation unit: of code_range, sorted. dwarf_getscopes() walks the unit each time.
	 */
	GHashTable *ranges_of_unit;
	/* By function, block or inlined call: of inner_range, what is directly inside it. */
	GHashTable *ranges_of_scope;
	/* By the entry that declares a function: the name that was put together here. */
	GHashTable *names;
};

cp_inlines *cp_inlines_new(cp_binary *binary)
{
	cp_inlines *inlines = g_new0(cp_inlines, 1);

	inlines->binary = binary;
	inlines->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	inlines->ranges_of_unit =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	inlines->ranges_of_scope =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return inlines;
}

void cp_inlines_free(cp_inlines *inlines)
{
	if (inlines) {
		g_hash_table_unref(inlines->ranges_of_unit);
		g_hash_table_unref(inlines->ranges_of_scope);
		g_hash_table_unref(inlines->names);
		g_free(inlines);
	}
}

static int add_ranges(Dwarf_Die *function, void *ranges)
{
	code_range range = {.function = *function};
	Dwarf_Addr base;

	for (ptrdiff_t offset = 0;
	     (offset = dwarf_ranges(function, offset, &base, &range.start, &range.end)) > 0;) {
		/* The linker leaves the functions that it dropped at 0. */
		if (range.start != 0) {
			g_array_append_val(ranges, range);
		}
	}
	return DWARF_CB_OK;
}

static int compare_ranges(const void *left_pointer, const void *right_pointer)
{
	const code_range *left = left_pointer;
	const code_range *right = right_pointer;

	return (left->start > right->start) - (left->start < right->start);
}

static int compare_to_range(const void *address_pointer, const void *range_pointer)
{
	const Dwarf_Addr address = *(const Dwarf_Addr *)address_pointer;
	const code_range *range = range_pointer;

	return (address >= range->end) - (address < range->start);
}

static const code_range *find_function(cp_inlines *inlines, Dwarf_Die *unit, Dwarf_Addr address)
{
	GArray *ranges = g_hash_table_lookup(inlines->ranges_of_unit, unit->addr);

	if (!ranges) {
		ranges = g_array_new(FALSE, FALSE, sizeof(code_range));
		dwarf_getfuncs(unit, add_ranges, ranges, 0);
		g_array_sort(ranges, compare_ranges);
		g_hash_table_insert(inlines->ranges_of_unit, unit->addr, ranges);
	}
	return ranges->len > 0 ? bsearch(&address, ranges->data, ranges->len, sizeof(code_range),
					 compare_to_range)
			       : NULL;
}

/* dwarf_decl_file() of elfutils 0.188 refuses file 0, which Clang uses in DWARF 5. */
static cp_location find_declaration(Dwarf_Die *function)
{
	cp_location location = {0};
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ==
		    0 &&
	    dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
	    dwarf_getsrcfiles(&unit, &files, NULL) == 0 &&
	    dwarf_decl_line(function, &location.line) == 0) {
		location.file = dwarf_filesrc(files, index, NULL, NULL);
	}
	return location;
}

/* A mangled name has the function's class and namespace. In C it is only some alias. */
static const char *find_mangled_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return linked && g_str_has_prefix(linked, "_Z") ? linked : NULL;
}

/* The entry that declares a function, inside those of its class and namespace. */
static Dwarf_Die find_origin(Dwarf_Die function)
{
	Dwarf_Attribute attribute;

	for (size_t step = 0; step < MAX_NESTING &&
			      (dwarf_attr(&function, DW_AT_abstract_origin, &attribute) ||
			       dwarf_attr(&function, DW_AT_specification, &attribute)) &&
			      dwarf_formref_die(&attribute, &function);
	     step++) {
	}
	return function;
}

/* Moves to the child of `scope` that is or holds the entry at this offset. */
static gboolean approach(Dwarf_Die *scope, Dwarf_Off offset)
{
	gboolean is_found = FALSE;
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child);
	     status == 0 && dwarf_dieoffset(&child) <= offset;
	     status = dwarf_siblingof(&child, &child)) {
		*scope = child;
		is_found = TRUE;
	}
	return is_found;
}

/* What is local to a file of C++, as a lambda is, has no mangled name to give its scopes. */
static void append_scoped_name(GString *name, Dwarf_Die function, size_t depth)
{
	Dwarf_Die origin = find_origin(function);
	const Dwarf_Off offset = dwarf_dieoffset(&origin);
	const size_t start = name->len;
	Dwarf_Die scope;
	gboolean is_open = dwarf_diecu(&origin, &scope, NULL, NULL) != NULL;

	while (is_open && approach(&scope, offset) && dwarf_dieoffset(&scope) < offset) {
		const int tag = dwarf_tag(&scope);
		const char *own = dwarf_diename(&scope);

		if (tag == DW_TAG_subprogram && depth < MAX_LOCAL_DEPTH) {
			append_scoped_name(g_string_truncate(name, start), scope, depth + 1);
			g_string_append(name, "::");
		} else if (own || tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
			g_string_append_printf(name, "%s::", own ? own : "{lambda}");
		}
	}
	g_string_append(name, dwarf_diename(&function) ? dwarf_diename(&function) : "");
}

static gboolean is_in_cxx(Dwarf_Die *function)
{
	Dwarf_Die unit;
	const int language = dwarf_diecu(function, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* `symbol` may be NULL. */
static cp_source_function describe(cp_inlines *inlines, Dwarf_Die *function, const char *symbol)
{
	const char *name = symbol ? symbol : find_mangled_name(function);

	if (!name && dwarf_diename(function) && is_in_cxx(function)) {
		const Dwarf_Die origin = find_origin(*function);

		if (!g_hash_table_contains(inlines->names, origin.addr)) {
			GString *scoped = g_string_new(NULL);

			append_scoped_name(scoped, origin, 0);
			g_hash_table_insert(inlines->names, origin.addr,
					    g_string_free(scoped, FALSE));
		}
		name = g_hash_table_lookup(inlines->names, origin.addr);
	}
	return (cp_source_function){name ? name : dwarf_diename(function),
				    find_declaration(function)};
}

static GArray *list_inner_ranges(Dwarf_Die *scope)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(inner_range));
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child); status == 0;
	     status = dwarf_siblingof(&child, &child)) {
		const int tag = dwarf_tag(&child);
		inner_range inner = {.range.function = child};
		ptrdiff_t offset = 0;
		Dwarf_Addr base;

		while ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		       (offset = dwarf_ranges(&child, offset, &base, &inner.range.start,
					      &inner.range.end)) > 0) {
			g_array_append_val(ranges, inner);
		}
	}
	return ranges;
}

/* The block or inlined call inside `scope` that holds the address, or NULL. */
static inner_range *descend(cp_inlines *inlines, Dwarf_Die *scope, Dwarf_Addr address)
{
	GArray *ranges = g_hash_table_lookup(inlines->ranges_of_scope, scope->addr);

	if (!ranges) {
		ranges = list_inner_ranges(scope);
		g_hash_table_insert(inlines->ranges_of_scope, scope->addr, ranges);
	}
	for (size_t index = 0; index < ranges->len; index++) {
		inner_range *inner = &g_array_index(ranges, inner_range, index);

		if (address >= inner->range.start && address < inner->range.end) {
			return inner;
		}
	}
	return NULL;
}

static void add_inlined(cp_inlines *inlines, GArray *functions, Dwarf_Die scope, Dwarf_Addr address)
{
	inner_range *inner;

	for (size_t depth = 0; depth < MAX_NESTING && (inner = descend(inlines, &scope, address));
	     depth++) {
		scope = inner->range.function;
		if (!inner->is_described && dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
			inner->inlined = describe(inlines, &scope, NULL);
		}
		inner->is_described = TRUE;
		if (inner->inlined.name && *inner->inlined.name) {
			g_array_append_val(functions, inner->inlined);
		}
	}
}

GArray *cp_inlines_at(cp_inlines *inlines, uint64_t address)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(cp_source_function));
	const char *symbol = cp_binary_symbol(inlines->binary, address);
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = cp_binary_unit(inlines->binary, address, &bias);
	const code_range *range = unit ? find_function(inlines, unit, address - bias) : NULL;
	Dwarf_Die scope = range ? range->function : (Dwarf_Die){0};
	const cp_source_function outermost =
		range ? describe(inlines, &scope, symbol) : (cp_source_function){.name = symbol};

	if (outermost.name && *outermost.name) {
		g_array_append_val(functions, outermost);
	}
	if (range) {
		add_inlined(inlines, functions, scope, address - bias);
	}
	return functions;
}
