/* SPDX-License-Identifier: MIT */
#include "sink/samples/inlines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "sink/calls/debug-info.h"

/* No compiler nests blocks and inlined calls deeper. */
#define MAX_NESTING 512

typedef struct {
	Dwarf_Addr start;
	Dwarf_Addr end;
	Dwarf_Die function;
} code_range;

struct cp_inlines {
	cp_binary *binary;
	/* By compilation unit: of code_range, sorted. dwarf_getscopes() walks the unit each time.
	 */
	GHashTable *ranges_of_unit;
};

cp_inlines *cp_inlines_new(cp_binary *binary)
{
	cp_inlines *inlines = g_new0(cp_inlines, 1);

	inlines->binary = binary;
	inlines->ranges_of_unit =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return inlines;
}

void cp_inlines_free(cp_inlines *inlines)
{
	if (inlines) {
		g_hash_table_unref(inlines->ranges_of_unit);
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
static cp_source_function describe(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return (cp_source_function){
		linked && g_str_has_prefix(linked, "_Z") ? linked : dwarf_diename(function),
		find_declaration(function),
	};
}

/* Moves to the block or inlined call inside `scope` that holds the address, if there is one. */
static gboolean descend(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child); status == 0;
	     status = dwarf_siblingof(&child, &child)) {
		const int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return TRUE;
		}
	}
	return FALSE;
}

static void add_inlined(GArray *functions, Dwarf_Die scope, Dwarf_Addr address)
{
	for (size_t depth = 0; depth < MAX_NESTING && descend(&scope, address); depth++) {
		const cp_source_function inlined = dwarf_tag(&scope) == DW_TAG_inlined_subroutine
							   ? describe(&scope)
							   : (cp_source_function){0};

		if (inlined.name && *inlined.name) {
			g_array_append_val(functions, inlined);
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
	cp_source_function outermost = range ? describe(&scope) : (cp_source_function){0};

	outermost.name = symbol ? symbol : outermost.name;
	if (outermost.name && *outermost.name) {
		g_array_append_val(functions, outermost);
	}
	if (range) {
		add_inlined(functions, scope, address - bias);
	}
	return functions;
}
