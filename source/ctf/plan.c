/* SPDX-License-Identifier: MIT */
#include "source/ctf/plan.h"

/* Keeps sums of sizes within 32 bits. Longer fields are walked. */
#define MAX_STEP_BITS (1 << 24)
#define NO_SIZE UINT64_MAX

typedef struct {
	GArray *steps;
	GArray *loads;
	GArray *copies;
	/* The step that is being written. Its first bit is known to be at a multiple of `known`. */
	cp_ctf_step step;
	uint32_t known;
} plan_compiler;

/* FALSE if one load cannot reach all its bits. */
static gboolean locate(const cp_ctf_type *integer, uint32_t position, cp_ctf_load *load)
{
	const gboolean is_big_endian = integer->order == CP_CTF_BIG_ENDIAN;

	*load = (cp_ctf_load){
		.value_type = integer->value_type,
		.is_big_endian = is_big_endian,
		.shift = is_big_endian ? 64 - position % 8 - integer->size : position % 8,
		.offset = position / 8,
		.mask = cp_ctf_mask(integer->size),
		.sign = (uint64_t)(integer->value_type == CP_FIELD_SIGNED) << (integer->size - 1),
	};
	return position % 8 + integer->size <= 64;
}

/* `id_store` is the register of the id, once that has been met. */
static gboolean lay_out_header(cp_ctf_quick_header *header, const cp_ctf_type *type,
			       uint32_t *id_store)
{
	gboolean fits = type->alignment <= header->alignment && header->size < MAX_STEP_BITS;

	header->size = cp_ctf_align(header->size, type->alignment);
	if (type->kind == CP_CTF_STRUCTURE) {
		for (size_t index = 0; fits && index < type->count; index++) {
			fits = lay_out_header(header, type->members[index], id_store);
		}
		return fits;
	}
	if (type->kind == CP_CTF_VARIANT && type->source == *id_store && type->range_count > 0 &&
	    type->ranges[0].low == 0) {
		header->max_id = MIN(header->max_id, type->ranges[0].high);
		return fits &&
		       lay_out_header(header, type->members[type->ranges[0].option], id_store);
	}
	if (type->kind != CP_CTF_INTEGER) {
		return FALSE;
	}
	if (type->roles & CP_CTF_BIT(CP_CTF_EVENT_CLASS)) {
		fits &= !header->id.mask && locate(type, header->size, &header->id);
		*id_store = type->store;
	}
	if (type->roles & CP_CTF_BIT(CP_CTF_TIME)) {
		fits &= !header->time.mask && locate(type, header->size, &header->time);
	}
	header->size += type->size;
	return fits;
}

static cp_ctf_quick_header find_quick_header(const cp_ctf_stream_class *class)
{
	cp_ctf_quick_header header = {.max_id = class->event_of_id->len - 1};
	uint32_t id_store = 0;

	if (!class->event_header || class->shares_header || class->events->len == 0) {
		return (cp_ctf_quick_header){0};
	}
	header.alignment = class->event_header->alignment;
	return header.alignment >= 8 && lay_out_header(&header, class->event_header, &id_store) &&
			       header.id.mask && header.time.mask
		       ? header
		       : (cp_ctf_quick_header){0};
}

static gboolean is_same_place(const cp_ctf_load *left, const cp_ctf_load *right)
{
	return left->offset == right->offset && left->shift == right->shift &&
	       left->mask == right->mask && left->is_big_endian == right->is_big_endian;
}

static gboolean is_same_header(const cp_ctf_quick_header *left, const cp_ctf_quick_header *right)
{
	return left->size == right->size && is_same_place(&left->id, &right->id) &&
	       is_same_place(&left->time, &right->time);
}

static cp_flat_form form_of(const cp_ctf_quick_header *header, const cp_ctf_clock *clock)
{
	if (header->size == 0 || header->size % 8 != 0 || header->alignment != 8 ||
	    clock->frequency != CP_CTF_NS_PER_S) {
		return CP_FLAT_NEVER;
	}
	if (is_same_header(header, &CP_COMPACT_HEADER)) {
		return CP_FLAT_COMPACT;
	}
	return is_same_header(header, &CP_LARGE_HEADER) ? CP_FLAT_LARGE : CP_FLAT_OTHER;
}

cp_ctf_plans *cp_ctf_plans_new(const cp_ctf_stream_class *class)
{
	cp_ctf_plans *plans = g_new0(cp_ctf_plans, 1);
	const cp_ctf_quick_header header = find_quick_header(class);

	plans->class = class;
	plans->header = header;
	plans->form = form_of(&header, class->clock);
	plans->by_id = g_new0(cp_ctf_plan, class->event_of_id->len);
	plans->flat_by_id = g_new0(cp_ctf_flat_plan, class->event_of_id->len);
	return plans;
}

void cp_ctf_plans_free(cp_ctf_plans *plans)
{
	for (size_t index = 0; index < plans->class->events->len; index++) {
		const cp_ctf_event_class *event = plans->class->events->pdata[index];
		cp_ctf_plan *plan = &plans->by_id[event->id];

		g_free(plan->loads);
		g_free(plan->steps);
		g_free(plan->copies);
	}
	g_free(plans->by_id);
	g_free(plans->flat_by_id);
	g_free(plans);
}

static void end_step(plan_compiler *compiler)
{
	g_array_append_val(compiler->steps, compiler->step);
	compiler->step = (cp_ctf_step){.alignment = 1, .first_load = compiler->loads->len};
}

static void add_alignment(plan_compiler *compiler, uint32_t alignment)
{
	if (alignment <= compiler->known && compiler->step.size < MAX_STEP_BITS) {
		compiler->step.size = cp_ctf_align(compiler->step.size, alignment);
		return;
	}
	if (compiler->step.size > 0 || compiler->step.load_count > 0) {
		end_step(compiler);
	}
	compiler->step.alignment = compiler->known = alignment;
}

static void add_load(plan_compiler *compiler, cp_ctf_load load, cp_load_kind kind, uint32_t target)
{
	load.kind = kind;
	load.target = target;
	g_array_append_val(compiler->loads, load);
	compiler->step.load_count++;
}

static uint64_t fixed_size(const cp_ctf_type *type)
{
	const cp_ctf_type *element = type->kind == CP_CTF_ARRAY ? type->members[0] : NULL;

	if (type->kind == CP_CTF_INTEGER || type->kind == CP_CTF_REAL) {
		return type->size;
	}
	if (type->source || type->length > MAX_STEP_BITS) {
		return NO_SIZE;
	}
	if (type->kind == CP_CTF_TEXT || type->kind == CP_CTF_BLOB) {
		return 8 * type->length;
	}
	if (element && (element->kind == CP_CTF_INTEGER || element->kind == CP_CTF_REAL) &&
	    type->length > 0) {
		return (type->length - 1) * cp_ctf_align(element->size, element->alignment) +
		       element->size;
	}
	return NO_SIZE;
}

/* FALSE if the field has to be walked. */
static gboolean add_loads(plan_compiler *compiler, const cp_ctf_type *type, cp_slot slot,
			  gboolean as_text)
{
	const uint32_t position = compiler->step.size;
	cp_ctf_load load;

	if (!slot && !type->store) {
		return TRUE;
	}
	if (compiler->known < 8) {
		return FALSE;
	}
	if (type->kind == CP_CTF_TEXT) {
		add_load(compiler, (cp_ctf_load){.offset = position / 8, .length = type->length},
			 CP_LOAD_TEXT, slot - 1);
		return TRUE;
	}
	if (type->kind != CP_CTF_INTEGER || type->is_boolean || !locate(type, position, &load) ||
	    (as_text && (type->range_count > 0 || type->is_hexadecimal))) {
		return FALSE;
	}
	if (slot) {
		add_load(compiler, load, CP_LOAD_INTEGER, slot - 1);
	}
	if (type->store) {
		add_load(compiler, load, CP_LOAD_REGISTER, type->store);
	}
	return TRUE;
}

static void add_field(plan_compiler *compiler, const cp_ctf_type *type, cp_slot slot,
		      gboolean as_text)
{
	const uint64_t size = fixed_size(type);

	add_alignment(compiler, type->alignment);
	if (type->kind == CP_CTF_STRUCTURE && !slot) {
		for (size_t index = 0; index < type->count; index++) {
			add_field(compiler, type->members[index], CP_NO_SLOT, FALSE);
		}
	} else if (size <= MAX_STEP_BITS && add_loads(compiler, type, slot, as_text)) {
		compiler->step.size += size;
	} else {
		compiler->step.tail = type;
		compiler->step.tail_slot = slot;
		compiler->step.is_tail_text = as_text;
		end_step(compiler);
		compiler->known = 1;
	}
}

/* `first` is the position of its first member among the class's fields. */
static void add_scope(plan_compiler *compiler, const cp_ctf_type *scope,
		      const cp_event_class *class, size_t first)
{
	if (scope) {
		add_alignment(compiler, scope->alignment);
	}
	for (size_t index = 0; scope && index < scope->count; index++) {
		const cp_field_class *field = cp_event_class_field(class, first + index);

		add_field(compiler, scope->members[index], field->slot, field->is_wanted_as_text);
	}
}

static cp_shape shape_of(const cp_ctf_type *type)
{
	switch (type->kind) {
	case CP_CTF_INTEGER:
	case CP_CTF_VARIABLE_INTEGER:
		return type->value_type == CP_FIELD_BITS ? CP_SHAPE_OTHER : CP_SHAPE_INTEGER;
	case CP_CTF_STRING:
	case CP_CTF_TEXT:
		return CP_SHAPE_STRING;
	case CP_CTF_ARRAY:
		return CP_SHAPE_ARRAY;
	case CP_CTF_VARIANT:
		return CP_SHAPE_VARIANT;
	default:
		return CP_SHAPE_OTHER;
	}
}

/* Returns the position of the first. As in Babeltrace, fields that have a role are not shown. */
static size_t describe(cp_event_class *class, const cp_ctf_type *structure, cp_field_scope scope)
{
	const size_t first = class->fields->len;

	for (size_t index = 0; structure && index < structure->count; index++) {
		if (!structure->members[index]->roles) {
			cp_event_class_add_field(
				class,
				(cp_field_class){.name = structure->names[index],
						 .scope = scope,
						 .shape = shape_of(structure->members[index])});
		}
	}
	return first;
}

static void add_copies(plan_compiler *compiler, const cp_ctf_type *context,
		       const cp_event_class *class, size_t position)
{
	for (uint32_t member = 0; context && member < context->count; member++) {
		if (!context->members[member]->roles) {
			const cp_field_class *field = cp_event_class_field(class, position++);
			const cp_ctf_copy copy = {member, field->slot, field->is_wanted_as_text};

			g_array_append_vals(compiler->copies, &copy, field->slot != CP_NO_SLOT);
		}
	}
}

static void publish_flat(const cp_ctf_plans *plans, const cp_ctf_plan *plan, uint32_t size)
{
	cp_ctf_flat_plan *flat = &plans->flat_by_id[plan - plans->by_id];
	const cp_ctf_load *load = plan->load_count == 1 ? plan->loads : NULL;
	const uint32_t offset = load ? plans->header.size / 8 + load->offset : 0;

	if (load && load->kind == CP_LOAD_INTEGER && load->sign == UINT64_C(1) << 31 &&
	    load->shift == 0 && !load->is_big_endian && offset <= UINT16_MAX) {
		flat->id_offset = offset;
		flat->slot_bytes = sizeof(cp_field);
	}
	flat->has_loads = plan->load_count > 0 && !flat->slot_bytes;
	flat->class = plan->class;
	flat->size = (plans->header.size + size) / 8;
}

static void publish(const cp_ctf_plans *plans, cp_ctf_plan *plan, plan_compiler *compiler)
{
	const cp_ctf_step last = compiler->step;
	const gboolean is_flat = plans->form != CP_FLAT_NEVER && compiler->steps->len == 0 &&
				 compiler->copies->len == 0 && last.alignment <= 8 &&
				 last.size % 8 == 0;

	if (last.size > 0 || last.load_count > 0 || last.alignment > 1) {
		end_step(compiler);
	}
	plan->slot_count = plan->class->requested->len;
	plan->load_count = compiler->loads->len;
	plan->step_count = compiler->steps->len;
	plan->copy_count = compiler->copies->len;
	plan->loads = (cp_ctf_load *)g_array_free(compiler->loads, FALSE);
	plan->steps = (cp_ctf_step *)g_array_free(compiler->steps, FALSE);
	plan->copies = (cp_ctf_copy *)g_array_free(compiler->copies, FALSE);
	plan->is_ready = TRUE;
	if (is_flat) {
		publish_flat(plans, plan, last.size);
	}
}

const cp_event_class *cp_ctf_plans_declare(cp_ctf_plans *plans, uint64_t id, cp_consumer *consumer,
					   cp_trace *trace)
{
	const cp_ctf_stream_class *stream = plans->class;
	const cp_ctf_event_class *event = stream->event_of_id->pdata[id];
	cp_ctf_plan *plan = &plans->by_id[id];
	plan_compiler compiler = {.step.alignment = 1, .known = 1};
	size_t payload;
	size_t specific;
	size_t common;
	size_t packet;
	cp_event_class *class;

	if (plan->is_ready) {
		return plan->class;
	}
	class = cp_event_class_new(event->name, trace);
	payload = describe(class, event->payload, CP_IN_PAYLOAD);
	specific = describe(class, event->context, CP_IN_CONTEXT);
	common = describe(class, stream->event_context, CP_IN_CONTEXT);
	packet = describe(class, stream->packet_context, CP_IN_PACKET);
	consumer->add_class(consumer, class);

	compiler.steps = g_array_new(FALSE, FALSE, sizeof(cp_ctf_step));
	compiler.loads = g_array_new(FALSE, FALSE, sizeof(cp_ctf_load));
	compiler.copies = g_array_new(FALSE, FALSE, sizeof(cp_ctf_copy));
	add_scope(&compiler, stream->event_context, class, common);
	add_scope(&compiler, event->context, class, specific);
	add_scope(&compiler, event->payload, class, payload);
	add_copies(&compiler, stream->packet_context, class, packet);
	plan->class = class;
	publish(plans, plan, &compiler);
	return class;
}
