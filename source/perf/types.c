/* SPDX-License-Identifier: MIT */
#include "source/perf/header.h"

#include <event-parse.h>
#include <linux/perf_event.h>

#include "source/formats.h"
#include "source/perf/sample.h"

/* The kernel's largest have a few dozen. */
#define MAX_FIELDS 256

static const char heading_pattern[] = "\\Aname: ([^\\n]+)\\nID: (\\d{1,9})\\n";
static const char field_pattern[] =
	"^\\tfield(?: special)?:(?<type>[^;\\n]{1,200}?) *\\b(?<name>[A-Za-z_]\\w*+)"
	"(?:(?<length>\\[\\d{1,5}\\])|(?<expression>\\[[^;\\n]*\\]))?"
	"(?<place>;\\toffset:\\d{1,5};\\tsize:\\d{1,5};(?:\\tsigned:[01];)?)";
static const char plain_type_pattern[] =
	"\\A(?:[A-Za-z_]\\w*(?: [A-Za-z_]\\w*)*|__(?:data|rel)_loc(?: [A-Za-z_]\\w*)+\\[\\])\\z";

typedef struct {
	char *name;
	/* NULL if libtraceevent could not parse it. */
	const struct tep_event *format;
} tracepoint;

typedef struct {
	struct tep_handle *parser;
	GRegex *heading;
	GRegex *field;
	GRegex *plain_type;
	GHashTable *tracepoint_of_id;
} catalogue;

static void free_tracepoint(void *data)
{
	g_free(((tracepoint *)data)->name);
	g_free(data);
}

/* libtraceevent trusts its input, so it gets each field in a plain form with the same meaning. */
static void append_field(const catalogue *known, GString *format, const GMatchInfo *match)
{
	g_autofree char *type = g_match_info_fetch_named(match, "type");
	g_autofree char *name = g_match_info_fetch_named(match, "name");
	g_autofree char *length = g_match_info_fetch_named(match, "length");
	g_autofree char *expression = g_match_info_fetch_named(match, "expression");
	g_autofree char *place = g_match_info_fetch_named(match, "place");
	const char *plain_type = type;

	if (strstr(type, "__attribute__") || !g_regex_match(known->plain_type, type, 0, NULL)) {
		plain_type = g_str_has_prefix(type, "__data_loc") ? "__data_loc u8[]"
			     : strchr(type, '*')                  ? "void *"
								  : "int";
	}
	g_string_append_printf(format, "\tfield:%s %s%s%s\n", plain_type, name,
			       *expression ? "[]" : length, place);
}

/* The format with only its fields. How to print it is of no use here, and often fails to parse. */
static char *fields_only(const catalogue *known, const char *text, unsigned id)
{
	GString *format = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;
	size_t count = 0;

	g_string_printf(format, "name: event\nID: %u\nformat:\n", id);
	g_regex_match(known->field, text, 0, &match);
	for (; g_match_info_matches(match) && count < MAX_FIELDS; g_match_info_next(match, NULL)) {
		append_field(known, format, match);
		/* An empty line must part the common fields from the rest; where is no matter. */
		g_string_append(format, count++ == 0 ? "\n" : "");
	}
	g_string_append(format, "\nprint fmt: \"\"\n");
	return g_string_free(format, count == 0);
}

static void add_format(const char *system, cp_bytes bytes, void *data)
{
	catalogue *known = data;
	g_autofree char *text = cp_bytes_to_text(&bytes);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *name = NULL;
	g_autofree char *id_text = NULL;
	g_autofree char *format = NULL;
	struct tep_event *parsed = NULL;
	tracepoint *found;
	unsigned id;

	if (!g_regex_match(known->heading, text, 0, &match)) {
		return;
	}
	name = g_match_info_fetch(match, 1);
	id_text = g_match_info_fetch(match, 2);
	id = g_ascii_strtoull(id_text, NULL, 10);
	format = fields_only(known, text, id);

	found = g_new0(tracepoint, 1);
	found->name = g_strconcat(system, ":", name, NULL);
	if (format &&
	    tep_parse_format(known->parser, &parsed, format, strlen(format), "perf") == 0) {
		found->format = parsed;
	}
	g_hash_table_insert(known->tracepoint_of_id, GUINT_TO_POINTER(id), found);
}

static char *name_of(const cp_perf_header *header, const cp_perf_attribute *attribute,
		     const tracepoint *traced)
{
	const char *old_name = g_hash_table_lookup(header->name_of_config, &attribute->config);

	if (attribute->name && *attribute->name) {
		return g_strdup(attribute->name);
	}
	if (attribute->type != PERF_TYPE_TRACEPOINT) {
		return cp_perf_attribute_default_name(attribute);
	}
	if (traced || old_name) {
		return g_strdup(traced ? traced->name : old_name);
	}
	return g_strdup_printf("tracepoint:%" G_GUINT64_FORMAT, attribute->config);
}

static cp_event_type *type_of(const cp_perf_header *header, const catalogue *known,
			      const cp_perf_attribute *attribute)
{
	const tracepoint *traced =
		attribute->type == PERF_TYPE_TRACEPOINT
			? g_hash_table_lookup(known->tracepoint_of_id,
					      GUINT_TO_POINTER((unsigned)attribute->config))
			: NULL;
	g_autofree char *name = name_of(header, attribute, traced);
	cp_event_type *type = cp_event_type_new(name, attribute->index);

	cp_perf_sample_describe(type, attribute->sample_type);
	if (traced && traced->format && (attribute->sample_type & PERF_SAMPLE_RAW)) {
		cp_event_type_add_tracepoint(type, traced->format);
	}
	return type;
}

GPtrArray *cp_perf_event_types(const cp_perf_header *header)
{
	const GRegexCompileFlags by_line = G_REGEX_RAW | G_REGEX_MULTILINE;
	g_autoptr(GRegex) heading = g_regex_new(heading_pattern, by_line, 0, NULL);
	g_autoptr(GRegex) field = g_regex_new(field_pattern, by_line, 0, NULL);
	g_autoptr(GRegex) plain_type = g_regex_new(plain_type_pattern, by_line, 0, NULL);
	g_autoptr(GHashTable) tracepoints =
		g_hash_table_new_full(NULL, NULL, NULL, free_tracepoint);
	catalogue known = {tep_alloc(), heading, field, plain_type, tracepoints};
	GPtrArray *types = g_ptr_array_new_with_free_func((GDestroyNotify)cp_event_type_free);
	cp_bytes tracing_data = header->tracing_data;
	cp_tracing_preamble preamble;

	tep_set_loglevel(TEP_LOG_NONE);
	if (cp_tracing_read_preamble(&tracing_data, &preamble)) {
		tep_set_long_size(known.parser, preamble.long_size);
		cp_tracing_read_formats(&tracing_data, add_format, &known);
	}
	for (size_t index = 0; index < header->attributes->len; index++) {
		g_ptr_array_add(types, type_of(header, &known, header->attributes->pdata[index]));
	}
	tep_free(known.parser);
	return types;
}
