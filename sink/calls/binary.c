/* SPDX-License-Identifier: MIT */
#include "sink/calls/binary.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "sink/calls/debug-info.h"

#define DEBUG_FOLDER "/usr/lib/debug"

typedef struct {
	uint64_t address;
	uint64_t size;
	const char *name;
} symbol;

struct cp_binary {
	Dwfl *session;
	Dwfl_Module *module;
	GString *build_id;
	/* Sorted by address, and read at the first look-up: libdwfl's own search is linear. */
	GArray *symbols;
};

typedef char *(*demangler)(const char *name, char *buffer, size_t *length, int *status);

static gboolean has_file(const char *root, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(root, folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Whether there is a file in any place where libdwfl looks for a debug file by its name. */
static gboolean has_named_debug_file(const char *path, const char *link)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *own = g_path_get_basename(path);
	g_autofree char *name = link ? g_strdup(link) : g_strconcat(own, ".debug", NULL);
	gboolean is_found = has_file(folder, "", name) || has_file(folder, ".debug", name) ||
			    has_file(folder, ".debug", own);

	for (const char *rest = folder; !is_found && rest;
	     rest = *rest ? strchrnul(rest + 1, '/') : NULL) {
		is_found = has_file(DEBUG_FOLDER, rest, name) || has_file(DEBUG_FOLDER, rest, own);
	}
	return is_found;
}

/*
 * When the standard search finds nothing it loads debuginfod's client, even if no server is named.
 * With curl and TLS, that takes as long as to read 20,000 samples.
 */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word checksum, char **found)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	char *real = path ? realpath(path, NULL) : NULL;
	/* A link without a checksum is to the file that dwz shares among debug files. */
	const gboolean may_succeed = (servers && *servers) || !real || (link && checksum == 0) ||
				     has_named_debug_file(path, link) ||
				     has_named_debug_file(real, link);

	free(real);
	return (may_succeed ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
		module, data, name, base, path, link, checksum, found);
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = dwfl_build_id_find_elf,
	.find_debuginfo = find_debug_file,
	.section_address = dwfl_offline_section_address,
};

cp_binary *cp_binary_open(const char *path)
{
	g_autoptr(cp_binary) binary = NULL;
	const unsigned char *bits = NULL;
	GElf_Addr note_address;
	int length;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
		return NULL;
	}
	binary = g_new0(cp_binary, 1);
	binary->build_id = g_string_new(NULL);
	binary->session = dwfl_begin(&callbacks);
	binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
	if (!binary->module || dwfl_report_end(binary->session, NULL, NULL) != 0) {
		return NULL;
	}
	length = dwfl_module_build_id(binary->module, &bits, &note_address);
	for (int index = 0; index < length; index++) {
		g_string_append_printf(binary->build_id, "%02x", bits[index]);
	}
	return g_steal_pointer(&binary);
}

void cp_binary_free(cp_binary *binary)
{
	if (binary) {
		g_clear_pointer(&binary->symbols, g_array_unref);
		g_string_free(binary->build_id, TRUE);
		dwfl_end(binary->session);
		g_free(binary);
	}
}

const char *cp_binary_build_id(const cp_binary *binary)
{
	return binary->build_id->str;
}

/* Aliases are ordered by name, so that every build picks the same one. */
static int compare_symbols(const void *left_pointer, const void *right_pointer)
{
	const symbol *left = left_pointer;
	const symbol *right = right_pointer;

	if (left->address != right->address) {
		return left->address < right->address ? -1 : 1;
	}
	return strcmp(left->name, right->name);
}

static GArray *read_symbols(Dwfl_Module *module)
{
	GArray *symbols = g_array_new(FALSE, FALSE, sizeof(symbol));
	const int count = dwfl_module_getsymtab(module);

	for (int index = 1; index < count; index++) {
		GElf_Sym entry;
		GElf_Addr address;
		const char *name =
			dwfl_module_getsym_info(module, index, &entry, &address, NULL, NULL, NULL);

		if (name && *name && GELF_ST_TYPE(entry.st_info) == STT_FUNC && address != 0) {
			const symbol function = {address, MAX(entry.st_size, 1), name};

			g_array_append_val(symbols, function);
		}
	}
	g_array_sort(symbols, compare_symbols);
	return symbols;
}

static const symbol *find_symbol(const GArray *symbols, uint64_t address)
{
	const symbol *all = (const symbol *)symbols->data;
	size_t low = 0;
	size_t high = symbols->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (all[middle].address <= address) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low > 0 && address - all[low - 1].address < all[low - 1].size ? &all[low - 1] : NULL;
}

/* Whoever traces C++ has its runtime, so the demangler there need not be a dependency. */
static void *load_demangler(G_GNUC_UNUSED void *unused)
{
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);

	return library ? dlsym(library, "__cxa_demangle") : NULL;
}

char *cp_readable_symbol(const char *symbol_name)
{
	static GOnce once = G_ONCE_INIT;
	g_autofree char *name = g_strndup(symbol_name, 1 + strcspn(symbol_name + 1, ".@"));
	const demangler demangle = g_str_has_prefix(name, "_Z")
					   ? (demangler)g_once(&once, load_demangler, NULL)
					   : NULL;
	int status;
	char *demangled = demangle ? demangle(name, NULL, NULL, &status) : NULL;
	char *result = g_utf8_make_valid(demangled ? demangled : name, -1);

	free(demangled);
	return result;
}

gboolean cp_binary_is_instrumented(const cp_binary *binary)
{
	for (int index = dwfl_module_getsymtab(binary->module) - 1; index > 0; index--) {
		GElf_Sym entry;
		const char *name = dwfl_module_getsym(binary->module, index, &entry, NULL);

		if (name && g_str_has_prefix(name, "__cyg_profile_func_enter") &&
		    entry.st_shndx == SHN_UNDEF) {
			return TRUE;
		}
	}
	return FALSE;
}

GHashTable *cp_binary_addresses(const cp_binary *binary)
{
	g_autoptr(GArray) symbols = read_symbols(binary->module);
	GHashTable *addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (size_t index = 0; index < symbols->len; index++) {
		const symbol *function = &g_array_index(symbols, symbol, index);

		g_hash_table_insert(addresses, cp_readable_symbol(function->name),
				    g_memdup2(&function->address, sizeof(function->address)));
	}
	return addresses;
}

const char *cp_binary_symbol(cp_binary *binary, uint64_t address)
{
	const symbol *function;

	if (!binary->symbols) {
		binary->symbols = read_symbols(binary->module);
	}
	function = find_symbol(binary->symbols, address);
	return function ? function->name : NULL;
}

char *cp_binary_function(cp_binary *binary, uint64_t address)
{
	const char *name = cp_binary_symbol(binary, address);

	return name ? cp_readable_symbol(name) : NULL;
}

uint64_t cp_binary_address(const cp_binary *binary, uint64_t offset)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(binary->module, &bias);
	GElf_Phdr segment;

	for (int index = 0; gelf_getphdr(elf, index, &segment); index++) {
		const uint64_t alignment = MAX(segment.p_align, 1);

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X)) {
			continue;
		}
		/* A debug file has the segment's address, but not its place in the binary. */
		if (segment.p_filesz < segment.p_memsz && !(segment.p_flags & PF_W)) {
			return segment.p_vaddr - (segment.p_vaddr - offset) % alignment;
		}
		if (offset < segment.p_offset + segment.p_filesz) {
			return segment.p_vaddr - segment.p_offset + offset;
		}
	}
	return offset;
}

Dwfl_Module *cp_binary_module(const cp_binary *binary)
{
	return binary->module;
}

Dwarf_Die *cp_binary_unit(cp_binary *binary, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(binary->module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0) {
		return unit;
	}
	/* Clang writes no index of the units' addresses. */
	unit = dwfl_module_nextcu(binary->module, NULL, bias);
	while (unit && dwarf_haspc(unit, address - *bias) <= 0) {
		unit = dwfl_module_nextcu(binary->module, unit, bias);
	}
	return unit;
}

cp_location cp_binary_location(cp_binary *binary, uint64_t address)
{
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = cp_binary_unit(binary, address, &bias);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
	cp_location location = {0};

	if (line && dwarf_lineno(line, &location.line) == 0) {
		location.file = dwarf_linesrc(line, NULL, NULL);
	}
	return location;
}
