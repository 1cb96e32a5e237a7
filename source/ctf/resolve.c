/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "source/ctf/parsers.h"

/* Aliases of aliases can make a short text stand for any number of fields. */
#define MAX_FIELDS 1000000
/* Finding names and labels takes a step for each one that is passed. */
#define MAX_STEPS 100000000
/* Classes are found by id in arrays, of this size in all. */
#define MAX_IDS 1000000
#define MAX_STREAM_CLASSES 1000
#define MAX_ALIGNMENT 32768

/* A compound field, and which of its members is being resolved. */
typedef struct {
	cp_ctf_type *type;
	size_t position;
} open_field;

typedef struct {
	cp_ctf_metadata *metadata;
	cp_ctf_stream_class *stream_class;
	cp_ctf_scope scope;
	cp_ctf_type *roots[CP_CTF_RELATIVE];
	open_field stack[CP_CTF_MAX_DEPTH];
	size_t depth;
	/* The registers of an event class are used again by the next, so they are numbered apart.
	 */
	size_t shared_register_count;
	size_t own_register_count;
	size_t field_count;
	size_t step_count;
	size_t id_count;
	/* Of cp_ctf_type. TSDL's names lose an underscore, once no location can name them. */
	GPtrArray *structures;
	GError *error;
} ctf_resolver;

static const struct {
	const char *name;
	cp_ctf_scope scope;
	cp_ctf_role role;
} tsdl_roles[] = {
	{"magic", CP_CTF_PACKET_HEADER, CP_CTF_MAGIC},
	{"stream_id", CP_CTF_PACKET_HEADER, CP_CTF_STREAM_CLASS},
	{"stream_instance_id", CP_CTF_PACKET_HEADER, CP_CTF_STREAM_ID},
	{"packet_size", CP_CTF_PACKET_CONTEXT, CP_CTF_PACKET_SIZE},
	{"content_size", CP_CTF_PACKET_CONTEXT, CP_CTF_CONTENT_SIZE},
	{"timestamp_begin", CP_CTF_PACKET_CONTEXT, CP_CTF_TIME},
	{"timestamp_end", CP_CTF_PACKET_CONTEXT, CP_CTF_END_TIME},
	{"events_discarded", CP_CTF_PACKET_CONTEXT, CP_CTF_LOST_EVENTS},
	{"packet_seq_num", CP_CTF_PACKET_CONTEXT, CP_CTF_SEQUENCE_NUMBER},
	{"id", CP_CTF_EVENT_HEADER, CP_CTF_EVENT_CLASS},
	{"timestamp", CP_CTF_EVENT_HEADER, CP_CTF_TIME},
};

#define TIME_ROLES (CP_CTF_BIT(CP_CTF_TIME) | CP_CTF_BIT(CP_CTF_END_TIME))

static gboolean require(ctf_resolver *resolver, gboolean condition, const char *fault)
{
	return condition || cp_ctf_refuse(&resolver->error, "its metadata has %s", fault);
}

static gboolean take_step(ctf_resolver *resolver)
{
	return require(resolver, ++resolver->step_count <= MAX_STEPS, "too many names to search");
}

/* The member or option of a field around the present one that leads to it; else NULL. */
static cp_ctf_type *open_member(const ctf_resolver *resolver, const cp_ctf_type *type)
{
	for (size_t level = 0; level < resolver->depth; level++) {
		if (resolver->stack[level].type == type) {
			return type->members[resolver->stack[level].position];
		}
	}
	return NULL;
}

/* Members that come later are not there yet. */
static cp_ctf_type *member_named(ctf_resolver *resolver, const cp_ctf_type *type, const char *name)
{
	while (type && (type->kind == CP_CTF_ARRAY ||
			(type->kind == CP_CTF_VARIANT && !resolver->metadata->is_tsdl))) {
		type = open_member(resolver, type);
	}
	for (size_t index = 0; type && name && index < type->count && take_step(resolver);
	     index++) {
		if (type->members[index] && g_str_equal(type->names[index], name)) {
			return type->kind == CP_CTF_STRUCTURE ? type->members[index]
			       : type->members[index] == open_member(resolver, type)
				       ? type->members[index]
				       : NULL;
		}
	}
	return NULL;
}

static cp_ctf_type *descend(ctf_resolver *resolver, cp_ctf_type *type,
			    const cp_ctf_location *location, size_t first)
{
	for (size_t index = first; type && index < location->count; index++) {
		type = member_named(resolver, type, location->names[index]);
	}
	return type;
}

/* TSDL searches the structures around a field in turn; CTF 2 says how many to leave. */
static cp_ctf_type *find_nearby(ctf_resolver *resolver, const cp_ctf_location *location)
{
	size_t first = 0;

	for (size_t level = resolver->depth; level-- > 0;) {
		cp_ctf_type *around = resolver->stack[level].type;
		cp_ctf_type *found;

		if (around->kind != CP_CTF_STRUCTURE) {
			continue;
		}
		if (first < location->count && !location->names[first]) {
			first++;
			continue;
		}
		found = descend(resolver, around, location, first);
		if (found || !resolver->metadata->is_tsdl) {
			return found;
		}
	}
	return NULL;
}

/* The integer that holds a field's length or selector, now in a register; or NULL. */
static const cp_ctf_type *connect_source(ctf_resolver *resolver, cp_ctf_type *type)
{
	const cp_ctf_location *location = type->location;
	const cp_ctf_scope scope = location && location->origin != CP_CTF_RELATIVE
					   ? location->origin
					   : resolver->scope;
	cp_ctf_type *source = NULL;

	if (location && scope <= resolver->scope) {
		source = location->origin == CP_CTF_RELATIVE
				 ? find_nearby(resolver, location)
				 : descend(resolver, resolver->roots[scope], location, 0);
	}
	if (!source || source->kind > CP_CTF_VARIABLE_INTEGER) {
		require(resolver, FALSE, "a length or a selector that is no earlier integer");
		return NULL;
	}
	if (!source->store) {
		source->store = scope >= CP_CTF_SPECIFIC_CONTEXT
					? 2 * ++resolver->own_register_count
					: 2 * ++resolver->shared_register_count - 1;
	}
	if (scope == CP_CTF_EVENT_HEADER && resolver->scope != scope) {
		resolver->stream_class->shares_header = TRUE;
	}
	resolver->metadata->register_count =
		MAX(resolver->metadata->register_count, source->store + 1);
	type->source = source->store;
	return source;
}

static void check_ranges(ctf_resolver *resolver, const cp_ctf_type *type, gboolean is_signed)
{
	for (size_t index = 0; index < type->range_count && take_step(resolver); index++) {
		const cp_ctf_range *range = &type->ranges[index];

		require(resolver,
			is_signed ? (int64_t)range->low <= (int64_t)range->high
				  : range->low <= range->high,
			"a range that ends before it begins");
	}
}

/* TSDL chooses the option that is named like the selector's label. */
static void match_labels(ctf_resolver *resolver, cp_ctf_type *variant, const cp_ctf_type *selector)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(cp_ctf_range));

	for (size_t option = 0; option < variant->count && !resolver->error; option++) {
		const size_t before = ranges->len;

		for (size_t index = 0; index < selector->range_count && take_step(resolver);
		     index++) {
			cp_ctf_range range = selector->ranges[index];

			if (g_str_equal(range.label, variant->names[option])) {
				range.option = option;
				g_array_append_val(ranges, range);
			}
		}
		resolver->field_count += ranges->len - before;
		require(resolver, ranges->len > before && resolver->field_count <= MAX_FIELDS,
			"a variant whose options are not its selector's labels");
	}
	variant->range_count = ranges->len;
	variant->ranges =
		cp_ctf_keep(resolver->metadata, ranges->data, ranges->len * sizeof(cp_ctf_range));
}

static void connect_selector(ctf_resolver *resolver, cp_ctf_type *variant)
{
	const cp_ctf_type *selector = connect_source(resolver, variant);

	if (selector && resolver->metadata->is_tsdl) {
		match_labels(resolver, variant, selector);
	} else if (selector) {
		check_ranges(resolver, variant, selector->value_type == CP_FIELD_SIGNED);
	}
}

static void connect_length(ctf_resolver *resolver, cp_ctf_type *type)
{
	const cp_ctf_type *source;

	if (type->location->origin == CP_CTF_ENVIRONMENT) {
		const uint64_t *length =
			g_hash_table_lookup(resolver->metadata->numbers, type->location->names[0]);

		require(resolver, length && type->location->count == 1,
			"a length that is not in its environment");
		type->length = length ? *length : 0;
		return;
	}
	source = connect_source(resolver, type);
	require(resolver, source && source->value_type == CP_FIELD_UNSIGNED, "a signed length");
}

/* A time that TSDL maps to no clock is on the only one, or on one that counts nanoseconds. */
static void adopt_clock(ctf_resolver *resolver, const char *id)
{
	cp_ctf_metadata *metadata = resolver->metadata;
	cp_ctf_stream_class *class = resolver->stream_class;

	if (!id && metadata->clocks->len == 0) {
		g_ptr_array_add(metadata->clocks,
				CP_CTF_NEW(metadata, cp_ctf_clock, .id = "default",
					   .name = "default", .frequency = CP_CTF_NS_PER_S));
	}
	if (!id && metadata->clocks->len == 1) {
		id = ((const cp_ctf_clock *)metadata->clocks->pdata[0])->id;
	}
	require(resolver, id && (!class->clock_id || g_str_equal(class->clock_id, id)),
		"a stream with several clocks");
	class->clock_id = id;
}

static void give_tsdl_role(ctf_resolver *resolver, cp_ctf_type *type)
{
	const open_field *parent = &resolver->stack[resolver->depth - 1];
	const char *name =
		parent->type->kind == CP_CTF_ARRAY ? "" : parent->type->names[parent->position];
	const gboolean is_in_header = resolver->scope == CP_CTF_EVENT_HEADER;

	for (size_t index = 0;
	     resolver->scope <= CP_CTF_EVENT_HEADER && index < G_N_ELEMENTS(tsdl_roles); index++) {
		if (tsdl_roles[index].scope == resolver->scope &&
		    g_str_equal(tsdl_roles[index].name, name + (*name == '_'))) {
			type->roles = CP_CTF_BIT(tsdl_roles[index].role);
			require(resolver,
				parent->type->kind == CP_CTF_STRUCTURE &&
					(is_in_header || resolver->depth == 1),
				"a header's field in an unusual place");
		}
	}
	if (type->clock && is_in_header) {
		type->roles |= CP_CTF_BIT(CP_CTF_TIME);
	}
	/* Babeltrace 2.0 and 2.1 disagree on what such a field means. */
	require(resolver, !type->clock || (type->roles & TIME_ROLES),
		"a clock's value outside the headers");
	if (type->roles & TIME_ROLES) {
		adopt_clock(resolver, type->clock);
	}
}

static void resolve_integer(ctf_resolver *resolver, cp_ctf_type *type)
{
	unsigned allowed = 0;

	if (resolver->metadata->is_tsdl) {
		give_tsdl_role(resolver, type);
	}
	for (size_t index = 0; type->roles && index < G_N_ELEMENTS(tsdl_roles); index++) {
		allowed |= tsdl_roles[index].scope == resolver->scope
				   ? CP_CTF_BIT(tsdl_roles[index].role)
				   : 0;
	}
	require(resolver, !(type->roles & ~allowed), "a role in the wrong scope");
	require(resolver, !type->roles || type->value_type == CP_FIELD_UNSIGNED,
		"a signed field in a header");
	require(resolver, type->kind != CP_CTF_INTEGER || (type->size >= 1 && type->size <= 64),
		"an integer of more than 64 bits, or of none");
	if (!resolver->error && (type->roles & TIME_ROLES)) {
		require(resolver, resolver->stream_class->clock_id != NULL,
			"a time without a clock");
		require(resolver, resolver->scope == CP_CTF_EVENT_HEADER || type->size == 64,
			"packets whose times have fewer than 64 bits");
	}
	check_ranges(resolver, type, type->value_type == CP_FIELD_SIGNED);
}

static void resolve_field(ctf_resolver *resolver, cp_ctf_type **place, const cp_ctf_type *model);

static void resolve_members(ctf_resolver *resolver, cp_ctf_type *type, const cp_ctf_type *model)
{
	open_field *field = &resolver->stack[resolver->depth++];

	*field = (open_field){type, 0};
	for (; field->position < type->count && !resolver->error; field->position++) {
		cp_ctf_type **member = &type->members[field->position];

		resolve_field(resolver, member, model->members[field->position]);
		if (type->kind != CP_CTF_VARIANT) {
			type->alignment = MAX(type->alignment, (*member)->alignment);
		}
	}
	resolver->depth--;
}

static gboolean is_tsdl_text(const cp_ctf_type *type)
{
	const cp_ctf_type *element = type->kind == CP_CTF_ARRAY ? type->members[0] : NULL;

	return element && element->kind == CP_CTF_INTEGER && element->is_character &&
	       element->size == 8 && element->alignment == 8 && !element->clock;
}

/* Puts a copy of `model` in place first, so that its members can find each other through it. */
static void resolve_field(ctf_resolver *resolver, cp_ctf_type **place, const cp_ctf_type *model)
{
	cp_ctf_metadata *metadata = resolver->metadata;
	cp_ctf_type *type = cp_ctf_keep(metadata, model, sizeof(*model));

	*place = type;
	if (is_tsdl_text(model)) {
		*type = (cp_ctf_type){CP_CTF_TEXT, .alignment = 8, .length = model->length,
				      .location = model->location};
	}
	resolver->field_count += type->count;
	type->members = cp_ctf_keep(metadata, NULL, type->count * sizeof(void *));
	type->order = type->order == CP_CTF_ORDER_OF_TRACE ? metadata->order : type->order;
	metadata->max_alignment = MAX(metadata->max_alignment, type->alignment);
	if (!require(resolver, resolver->field_count <= MAX_FIELDS, "more than a million fields") ||
	    !require(resolver, resolver->depth < CP_CTF_MAX_DEPTH, "types that nest too deep") ||
	    !require(resolver,
		     __builtin_popcount(type->alignment) == 1 && type->alignment <= MAX_ALIGNMENT,
		     "an odd alignment")) {
		return;
	}
	if (type->kind <= CP_CTF_VARIABLE_INTEGER) {
		resolve_integer(resolver, type);
	} else if (type->kind == CP_CTF_REAL) {
		require(resolver, type->size == 32 || type->size == 64, "an unusual real number");
	} else if (type->kind == CP_CTF_VARIANT) {
		connect_selector(resolver, type);
	} else if (type->kind == CP_CTF_STRUCTURE) {
		g_ptr_array_add(resolver->structures, type);
	} else if (type->location) {
		connect_length(resolver, type);
	}
	resolve_members(resolver, type, model);
}

static void resolve_scope(ctf_resolver *resolver, cp_ctf_scope scope, cp_ctf_type **root)
{
	resolver->scope = scope;
	resolver->roots[scope] = NULL;
	if (*root && !resolver->error &&
	    require(resolver, (*root)->kind == CP_CTF_STRUCTURE, "a scope that is no structure")) {
		resolve_field(resolver, &resolver->roots[scope], *root);
		*root = resolver->roots[scope];
	}
}

static void resolve_clock(ctf_resolver *resolver, cp_ctf_clock *clock)
{
	/* Within these, the arithmetic cannot overflow, however it rounds. */
	const double max_s = (double)INT64_MAX / CP_CTF_NS_PER_S - 2;
	const uint64_t frequency = MAX(clock->frequency, 1);
	const uint64_t whole_s = clock->offset_cycles / frequency;
	const double offset_s = (double)clock->offset_s + (double)whole_s;
	const double max_cycles = (max_s - MAX(offset_s, 0)) * (double)frequency;

	if (require(resolver,
		    clock->frequency > 0 && (double)whole_s < max_s && ABS(offset_s) < max_s,
		    "a clock whose offset or frequency is out of range")) {
		clock->offset_ns =
			(clock->offset_s + (int64_t)whole_s) * (int64_t)CP_CTF_NS_PER_S +
			(int64_t)cp_ctf_cycles_to_ns(frequency, clock->offset_cycles % frequency);
		clock->max_cycles = max_cycles < 0x1p64 ? (uint64_t)max_cycles : UINT64_MAX;
	}
}

static void find_clock(ctf_resolver *resolver, cp_ctf_stream_class *class)
{
	const GPtrArray *clocks = resolver->metadata->clocks;

	for (size_t index = 0; class->clock_id && !class->clock && index < clocks->len; index++) {
		cp_ctf_clock *clock = clocks->pdata[index];

		if (g_strcmp0(clock->id, class->clock_id) == 0) {
			resolve_clock(resolver, clock);
			class->clock = clock;
		}
	}
	require(resolver, !class->clock_id || class->clock, "a clock that it does not declare");
}

static void assign_event(ctf_resolver *resolver, cp_ctf_event_class *event)
{
	const GPtrArray *classes = resolver->metadata->stream_classes;
	cp_ctf_stream_class *class =
		event->names_stream_class || classes->len != 1
			? cp_ctf_find_stream_class(resolver->metadata, event->stream_class_id)
			: classes->pdata[0];
	GPtrArray *by_id = class ? class->event_of_id : NULL;

	if (!by_id || (!event->names_stream_class && classes->len > 1)) {
		require(resolver, FALSE, "an event without a stream");
		return;
	}
	if (event->id >= by_id->len) {
		resolver->id_count += MIN(event->id, MAX_IDS) + 1 - by_id->len;
		if (!require(resolver, resolver->id_count <= MAX_IDS, "event ids past a million")) {
			return;
		}
		g_ptr_array_set_size(by_id, (int)event->id + 1);
	}
	require(resolver, !by_id->pdata[event->id], "two events with one id");
	event->name = event->name && *event->name ? event->name : "unnamed";
	by_id->pdata[event->id] = event;
	g_ptr_array_add(class->events, event);
}

static void resolve_stream_class(ctf_resolver *resolver, cp_ctf_stream_class *class)
{
	resolver->stream_class = class;
	require(resolver, cp_ctf_find_stream_class(resolver->metadata, class->id) == class,
		"two streams with one id");
	resolve_scope(resolver, CP_CTF_PACKET_CONTEXT, &class->packet_context);
	resolve_scope(resolver, CP_CTF_EVENT_HEADER, &class->event_header);
	resolve_scope(resolver, CP_CTF_COMMON_CONTEXT, &class->event_context);
	find_clock(resolver, class);
	for (size_t index = 0; index < class->events->len; index++) {
		cp_ctf_event_class *event = class->events->pdata[index];

		resolver->own_register_count = 0;
		resolve_scope(resolver, CP_CTF_SPECIFIC_CONTEXT, &event->context);
		resolve_scope(resolver, CP_CTF_PAYLOAD, &event->payload);
	}
}

static void drop_underscores(cp_ctf_metadata *metadata, cp_ctf_type *structure)
{
	structure->names =
		cp_ctf_keep(metadata, structure->names, structure->count * sizeof(char *));
	for (size_t index = 0; index < structure->count; index++) {
		structure->names[index] += *structure->names[index] == '_';
	}
}

gboolean cp_ctf_resolve(cp_ctf_metadata *metadata, GError **error)
{
	g_autoptr(GPtrArray) structures = g_ptr_array_new();
	ctf_resolver resolver = {.metadata = metadata, .structures = structures};

	require(&resolver, metadata->stream_classes->len <= MAX_STREAM_CLASSES,
		"more than a thousand kinds of stream");
	for (size_t index = 0; index < metadata->events->len && !resolver.error; index++) {
		assign_event(&resolver, metadata->events->pdata[index]);
	}
	resolve_scope(&resolver, CP_CTF_PACKET_HEADER, &metadata->packet_header);
	for (size_t index = 0; index < metadata->stream_classes->len && !resolver.error; index++) {
		resolve_stream_class(&resolver, metadata->stream_classes->pdata[index]);
	}
	if (resolver.error) {
		g_propagate_error(error, resolver.error);
		return FALSE;
	}
	for (size_t index = 0; metadata->is_tsdl && index < structures->len; index++) {
		drop_underscores(metadata, structures->pdata[index]);
	}
	return TRUE;
}
