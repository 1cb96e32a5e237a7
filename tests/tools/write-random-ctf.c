/* SPDX-License-Identifier: MIT */

/*
 * write-random-ctf FOLDER SEED VERSION [EVENTS]: writes a trace whose layout and content follow
 * from the seed. VERSION is 1 or 2, and changes only the metadata.
 */
#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MEMBERS 8
#define MAX_DEPTH 3
#define CLASS_COUNT 40

typedef enum {
	INTEGER,
	REAL,
	STRING,
	TEXT,
	ARRAY,
	STRUCTURE,
	VARIANT,
} field_kind;

typedef struct field field;
struct field {
	field_kind kind;
	unsigned size;
	unsigned alignment;
	gboolean is_big_endian;
	/* If not 0, its values are below this. It remembers the last. */
	unsigned limit;
	uint64_t value;
	/* Its length, or the field that has its length or selector. */
	unsigned length;
	const field *source;
	unsigned count;
	field *members[MAX_MEMBERS + 1];
	/* In TSDL, what comes before and after its name; and in CTF 2. */
	char *prefix;
	char *suffix;
	char *json;
};

static GRand *dice;
static gboolean is_big_endian;
static gboolean is_packed;
/* All that is freed at the end. */
static GPtrArray *owned;
static GByteArray *packet;
static uint64_t position;

static unsigned roll(unsigned count)
{
	return g_rand_int_range(dice, 0, (int)count);
}

static void *own(void *memory)
{
	g_ptr_array_add(owned, memory);
	return memory;
}

#define FORMAT(...) ((char *)own(g_strdup_printf(__VA_ARGS__)))

static field *new_field(field_kind kind, unsigned alignment)
{
	return own(g_memdup2(&(field){kind, .alignment = alignment, .suffix = ""}, sizeof(field)));
}

/* `tsdl` and `json` are further attributes. */
static field *new_integer(unsigned size, gboolean is_signed, gboolean is_foreign, const char *tsdl,
			  const char *json)
{
	const gboolean is_whole = size % 8 == 0 && (size & (size - 1)) == 0;
	field *self = new_field(INTEGER, !is_whole ? 1 : is_packed ? 8 : size);

	self->size = size;
	self->is_big_endian = is_big_endian != (is_foreign && is_whole);
	self->prefix =
		FORMAT("integer { size = %u; align = %u; signed = %d; byte_order = %s; %s}", size,
		       self->alignment, is_signed, self->is_big_endian ? "be" : "le", tsdl);
	self->json =
		FORMAT("{\"type\": \"fixed-length-%s-integer\", \"length\": %u, \"alignment\": "
		       "%u, \"byte-order\": \"%s-endian\"%s}",
		       is_signed ? "signed" : "unsigned", size, self->alignment,
		       self->is_big_endian ? "big" : "little", json);
	return self;
}

static field *new_role(unsigned size, const char *role)
{
	return new_integer(size, FALSE, FALSE, strstr(role, "clock") ? "map = clock.c.value; " : "",
			   FORMAT(", \"roles\": [\"%s\"]", role));
}

static field *new_small(unsigned limit, gboolean has_labels)
{
	field *self = new_integer(
		roll(2) ? 8 : 3, FALSE, FALSE, "",
		has_labels
			? ", \"mappings\": {\"m0\": [[0, 0]], \"m1\": [[1, 2], [4, 4]], \"m2\": [[3, 3]]}"
			: "");

	self->limit = limit;
	if (has_labels) {
		self->prefix = FORMAT("enum : %s { m0, m1 = 1 ... 2, \"m2\", m1 }", self->prefix);
	}
	return self;
}

static void add_member(field *self, const char *name, field *member, const char *ranges)
{
	const gboolean is_first = self->count == 0;

	self->members[self->count++] = member;
	self->alignment = self->kind == STRUCTURE ? MAX(self->alignment, member->alignment) : 1;
	self->prefix = FORMAT("%s\n%s %s%s;", is_first ? "" : self->prefix, member->prefix, name,
			      member->suffix);
	self->json =
		FORMAT("%s%s{\"name\": \"%s\", %s\"field-class\": %s}", is_first ? "" : self->json,
		       is_first ? "" : ", ", name + (*name == '_'), ranges, member->json);
}

static field *end_structure(field *self, unsigned alignment)
{
	self->alignment = MAX(self->alignment, alignment);
	self->prefix = FORMAT("struct {%s } align(%u)", self->count ? self->prefix : "", alignment);
	self->json = FORMAT(
		"{\"type\": \"structure\", \"minimum-alignment\": %u, \"member-classes\": [%s]}",
		alignment, self->count ? self->json : "");
	return self;
}

static field *end_variant(field *self, const char *selector)
{
	self->prefix = FORMAT("variant <%s> {%s }", selector, self->prefix);
	self->json =
		FORMAT("{\"type\": \"variant\", \"selector-field-location\": {\"path\": [\"%s\"]}, "
		       "\"options\": [%s]}",
		       selector + (*selector == '_'), self->json);
	return self;
}

static field *new_any(field *parent, unsigned depth);

static field *new_structure(unsigned depth)
{
	field *self = new_field(STRUCTURE, 1);

	for (unsigned count = roll(MAX_MEMBERS - 2); self->count < count;) {
		field *member = new_any(self, depth + 1);

		add_member(self, FORMAT("_f%u", self->count), member, "");
	}
	return end_structure(self, roll(8) ? 1 : 32);
}

/* Adds a field for `self` to depend on, and returns its name. */
static const char *add_source(field *parent, field *self)
{
	const char *name = FORMAT("_f%u", parent->count);
	field *source = new_small(5, self->kind == VARIANT);

	add_member(parent, name, source, "");
	self->source = source;
	return name;
}

static field *new_sequence(field *parent, field_kind kind, unsigned depth)
{
	field *element = kind == ARRAY ? new_any(NULL, depth + 1) : NULL;
	field *self = new_field(kind, element ? element->alignment : 8);
	const char *source = parent && roll(2) ? add_source(parent, self) : NULL;

	self->length = roll(6);
	self->members[0] = element;
	self->prefix = element ? element->prefix : "integer { size = 8; encoding = UTF8; }";
	self->suffix = FORMAT("[%s]%s", source ? source : FORMAT("%u", self->length),
			      element ? element->suffix : "");
	self->json = FORMAT(
		"{\"type\": \"%s-length-%s\", %s%s%s}", source ? "dynamic" : "static",
		element ? "array" : "string",
		source ? FORMAT("\"length-field-location\": {\"path\": [\"%s\"]}", source + 1)
		       : FORMAT("\"length\": %u", self->length),
		element ? ", \"element-field-class\": " : "", element ? element->json : "");
	return self;
}

static field *new_variant(field *parent, unsigned depth)
{
	static const char *const ranges[] = {"[0, 0]", "[1, 2], [4, 4]", "[3, 3]"};
	field *self = new_field(VARIANT, 1);
	const char *selector = add_source(parent, self);

	for (unsigned index = 0; index < G_N_ELEMENTS(ranges); index++) {
		add_member(self, FORMAT("m%u", index), new_any(NULL, depth + 1),
			   FORMAT("\"selector-field-ranges\": [%s], ", ranges[index]));
	}
	return end_variant(self, selector);
}

static field *new_real(void)
{
	field *self = new_integer(roll(2) ? 32 : 64, FALSE, FALSE, "", "");

	self->kind = REAL;
	self->prefix = FORMAT("floating_point { %s align = %u; }",
			      self->size == 32 ? "exp_dig = 8; mant_dig = 24;"
					       : "exp_dig = 11; mant_dig = 53;",
			      self->alignment);
	self->json = FORMAT("{\"type\": \"fixed-length-floating-point-number\"%s",
			    strchr(self->json, ','));
	return self;
}

/* With a `parent`, it may add the field that has its length or selector. */
static field *new_any(field *parent, unsigned depth)
{
	const unsigned choice = roll(depth < MAX_DEPTH ? 20 : 15);
	const gboolean is_hexadecimal = roll(4) == 0;
	const unsigned size = choice < 9 ? 8U << roll(4) : 1 + roll(64);
	const gboolean is_signed = roll(2);
	field *self;

	if (choice < 11) {
		return new_integer(size, is_signed, roll(6) == 0,
				   is_hexadecimal ? "base = 16; " : "",
				   is_hexadecimal ? ", \"preferred-display-base\": 16" : "");
	}
	if (choice == 11 || choice == 12) {
		return choice == 11 ? new_small(8, TRUE) : new_real();
	}
	if (choice == 13) {
		self = new_field(STRING, 8);
		self->prefix = "string";
		self->json = "{\"type\": \"null-terminated-string\"}";
		return self;
	}
	if (choice < 17) {
		return new_sequence(parent, choice == 14 ? TEXT : ARRAY, depth);
	}
	return choice < 19 && parent ? new_variant(parent, depth) : new_structure(depth);
}

static void put_bits(uint64_t value, unsigned size, gboolean is_big)
{
	static const guint8 zeros[16];

	while (packet->len < (position + size + 7) / 8) {
		g_byte_array_append(packet, zeros, sizeof(zeros));
	}
	for (unsigned index = 0; index < size; index++, position++) {
		const unsigned bit = value >> (is_big ? size - 1 - index : index) & 1;

		packet->data[position / 8] |= bit << (is_big ? 7 - position % 8 : position % 8);
	}
}

static void align(const field *self)
{
	put_bits(0, (unsigned)(-position % self->alignment), FALSE);
}

static void put_integer(const field *self, uint64_t value)
{
	align(self);
	put_bits(value, self->size, self->is_big_endian);
}

static void put_field(field *self)
{
	const unsigned length = self->source ? self->source->value : self->length;

	align(self);
	if (self->kind == INTEGER || self->kind == REAL) {
		self->value = (uint64_t)g_rand_int(dice) << 32;
		self->value = self->limit ? roll(self->limit) : self->value | g_rand_int(dice);
		put_integer(self, self->value);
	} else if (self->kind == STRING) {
		for (unsigned left = roll(50) ? roll(9) : 300; left > 0; left--) {
			put_bits('a' + roll(26), 8, FALSE);
		}
		put_bits(0, 8, FALSE);
	} else if (self->kind == VARIANT) {
		put_field(self->members[length == 0 ? 0 : length == 3 ? 2 : 1]);
	}
	for (unsigned index = 0; self->kind == TEXT && index < length; index++) {
		put_bits(roll(5) ? 'A' + roll(26) : 0, 8, FALSE);
	}
	for (unsigned index = 0; self->kind == ARRAY && index < length; index++) {
		put_field(self->members[0]);
	}
	for (unsigned index = 0; self->kind == STRUCTURE && index < self->count; index++) {
		put_field(self->members[index]);
	}
}

/* LTTng's compact and large headers, and a plain one. */
static field *new_event_header(unsigned form)
{
	const unsigned last = form == 0 ? 31 : 65535;
	field *self = new_field(STRUCTURE, 1);
	field *id = new_role(form == 0 ? 5 : 16, "event-record-class-id");
	field *choice = new_field(VARIANT, 1);

	if (form == 2) {
		add_member(self, "id", id, "");
		add_member(self, "timestamp", new_role(64, "default-clock-timestamp"), "");
		return end_structure(self, 8);
	}
	id->prefix = FORMAT("enum : %s { compact = 0 ... %u, extended }", id->prefix, last - 1);
	id->limit = last;
	add_member(self, "id", id, "");
	for (unsigned is_long = 0; is_long < 2; is_long++) {
		field *option = new_field(STRUCTURE, 1);

		if (is_long) {
			add_member(option, "id", new_role(32, "event-record-class-id"), "");
		}
		add_member(option, "timestamp",
			   new_role(is_long     ? 64
				    : form == 0 ? 27
						: 32,
				    "default-clock-timestamp"),
			   "");
		add_member(choice, is_long ? "extended" : "compact", end_structure(option, 1),
			   FORMAT("\"selector-field-ranges\": [[%u, %u]], ", is_long ? last : 0,
				  last - !is_long));
	}
	add_member(self, "v", end_variant(choice, "id"), "");
	return end_structure(self, 8);
}

static void put_event_header(const field *header, unsigned id, uint64_t time, uint64_t step)
{
	const unsigned last = header->members[0]->limit;
	const gboolean is_long = last && (id >= last || step >> 27);
	const field *rest = last ? header->members[1]->members[is_long] : header;

	align(header);
	put_integer(header->members[0], is_long ? last : id);
	if (last) {
		align(rest);
	}
	if (is_long) {
		put_integer(rest->members[0], id);
	}
	put_integer(rest->members[rest->count - 1], time);
}

typedef struct {
	field *packet_header;
	field *packet_context;
	field *event_header;
	field *event_context;
	field *payloads[CLASS_COUNT];
	unsigned class_count;
	uint64_t frequency;
} layout;

static void choose_layout(layout *trace)
{
	static const char *const context[][2] = {
		{"timestamp_begin", "default-clock-timestamp"},
		{"timestamp_end", "packet-end-default-clock-timestamp"},
		{"content_size", "packet-content-length"},
		{"packet_size", "packet-total-length"},
		{"packet_seq_num", "packet-sequence-number"},
		{"events_discarded", "discarded-event-record-counter-snapshot"},
	};
	field *thread = new_integer(32, TRUE, FALSE, "", "");

	trace->packet_header = new_field(STRUCTURE, 1);
	add_member(trace->packet_header, "magic", new_role(32, "packet-magic-number"), "");
	add_member(trace->packet_header, "stream_instance_id", new_role(64, "data-stream-id"), "");
	end_structure(trace->packet_header, 8);
	trace->packet_context = new_field(STRUCTURE, 1);
	for (size_t index = 0; index < G_N_ELEMENTS(context); index++) {
		add_member(trace->packet_context, context[index][0],
			   new_role(64, context[index][1]), "");
	}
	add_member(trace->packet_context, "cpu_id", new_integer(32, FALSE, FALSE, "", ""), "");
	end_structure(trace->packet_context, 8);
	trace->event_header = new_event_header(roll(3));
	trace->event_context = new_field(STRUCTURE, 1);
	thread->limit = 3;
	add_member(trace->event_context, "_vtid", thread, "");
	end_structure(trace->event_context, 1);
	trace->class_count = roll(2) ? 6 : CLASS_COUNT;
	for (unsigned id = 0; id < trace->class_count; id++) {
		trace->payloads[id] = new_structure(0);
	}
	trace->frequency = roll(4) ? 1000000000 : 2400000007;
}

/* The first two make pairs. */
static const char *name_of(unsigned id)
{
	return id < 2 ? FORMAT("job_%s", id == 0 ? "entry" : "exit") : FORMAT("e%u", id);
}

static GString *write_tsdl(const layout *trace)
{
	GString *text = g_string_new(NULL);

	g_string_printf(
		text,
		"/* CTF 1.8 */\ntrace { major = 1; minor = 8; byte_order = %s; packet.header := %s; };\n"
		"env { hostname = \"host\"; };\n"
		"clock { name = c; freq = %" G_GUINT64_FORMAT
		"; offset_s = 9; offset = 77; absolute = true; };\n"
		"stream { packet.context := %s;\nevent.header := %s;\nevent.context := %s; };\n",
		is_big_endian ? "be" : "le", trace->packet_header->prefix, trace->frequency,
		trace->packet_context->prefix, trace->event_header->prefix,
		trace->event_context->prefix);
	for (unsigned id = 0; id < trace->class_count; id++) {
		g_string_append_printf(text, "event { name = \"%s\"; id = %u; fields := %s; };\n",
				       name_of(id), id, trace->payloads[id]->prefix);
	}
	return text;
}

static GString *write_fragments(const layout *trace)
{
	GString *text = g_string_new(NULL);

	g_string_printf(
		text,
		"\036{\"type\": \"preamble\", \"version\": 2}\n"
		"\036{\"type\": \"trace-class\", \"environment\": {\"hostname\": \"host\"}, "
		"\"packet-header-field-class\": %s}\n"
		"\036{\"type\": \"clock-class\", \"id\": \"c\", \"name\": \"c\", \"origin\": \"unix-epoch\", "
		"\"frequency\": %" G_GUINT64_FORMAT
		", \"offset-from-origin\": {\"seconds\": 9, \"cycles\": 77}}\n"
		"\036{\"type\": \"field-class-alias\", \"name\": \"header\", \"field-class\": %s}\n"
		"\036{\"type\": \"data-stream-class\", \"default-clock-class-id\": \"c\", "
		"\"packet-context-field-class\": %s, \"event-record-header-field-class\": \"header\", "
		"\"event-record-common-context-field-class\": %s}\n",
		trace->packet_header->json, trace->frequency, trace->event_header->json,
		trace->packet_context->json, trace->event_context->json);
	for (unsigned id = 0; id < trace->class_count; id++) {
		g_string_append_printf(
			text,
			"\036{\"type\": \"event-record-class\", \"name\": \"%s\", \"id\": %u, "
			"\"payload-field-class\": %s}\n",
			name_of(id), id, trace->payloads[id]->json);
	}
	return text;
}

static void save(const char *folder, const char *name, const void *bytes, size_t size)
{
	if (!g_file_set_contents_full(FORMAT("%s/%s", folder, name), bytes, (gssize)size,
				      G_FILE_SET_CONTENTS_NONE, 0666, NULL)) {
		g_error("Cannot write %s/%s.", folder, name);
	}
}

static void start_packet(void)
{
	g_byte_array_set_size(packet, 0);
	position = 0;
}

/* What a stream has come to. */
typedef struct {
	unsigned cpu;
	uint64_t time;
	uint64_t sequence_number;
	uint64_t lost_count;
} stream;

static void put_packet_header(const layout *trace, const uint64_t *context, unsigned cpu)
{
	position = 0;
	put_integer(trace->packet_header->members[0], 0xC1FC1FC1);
	put_integer(trace->packet_header->members[1], cpu);
	for (unsigned index = 0; index < trace->packet_context->count; index++) {
		put_integer(trace->packet_context->members[index], context[index]);
	}
}

static void add_packet(const layout *trace, stream *self, unsigned event_count, GByteArray *file)
{
	uint64_t context[] = {self->time,       0,        0, 0, self->sequence_number,
			      self->lost_count, self->cpu};

	start_packet();
	put_packet_header(trace, context, self->cpu);
	while (event_count-- > 0) {
		const uint64_t step = roll(200) ? roll(4) * roll(100000) : 1U << 28;
		const unsigned id = roll(roll(2) ? 3 : trace->class_count);

		self->time += step;
		put_event_header(trace->event_header, id, self->time, step);
		put_field(trace->event_context);
		put_field(trace->payloads[id]);
	}
	self->time += roll(1000);
	context[1] = self->time;
	context[2] = position;
	put_bits(0, (unsigned)(-position % 64), FALSE);
	put_bits(0, 8 * roll(8), FALSE);
	context[3] = position;
	put_packet_header(trace, context, self->cpu);
	g_byte_array_append(file, packet->data, context[3] / 8);
	self->time++;
	self->sequence_number += roll(10) ? 1 : 3;
	self->lost_count += roll(10) ? 0 : 7;
}

/* In two files, as after a rotation. */
static void write_stream(const layout *trace, const char *folder, unsigned cpu,
			 unsigned event_count)
{
	stream self = {cpu, .time = roll(1000000)};

	for (unsigned part = 0; part < 2; part++) {
		g_autoptr(GByteArray) file = g_byte_array_new();

		for (unsigned count = 0; count < 3; count++) {
			add_packet(trace, &self, roll(6) ? roll(event_count / 3 + 1) : 0, file);
		}
		save(folder, FORMAT("stream_%u_%u", cpu, 1 - part), file->data, file->len);
	}
}

int main(int count, char **words)
{
	layout trace;
	g_autoptr(GString) metadata = NULL;

	if (count < 4) {
		g_printerr("Usage: write-random-ctf FOLDER SEED VERSION [EVENTS]\n");
		return EXIT_FAILURE;
	}
	owned = g_ptr_array_new_with_free_func(g_free);
	packet = g_byte_array_new();
	dice = g_rand_new_with_seed(strtoul(words[2], NULL, 10));
	is_big_endian = roll(3) == 0;
	is_packed = roll(3) > 0;
	choose_layout(&trace);
	metadata = g_str_equal(words[3], "2") ? write_fragments(&trace) : write_tsdl(&trace);
	g_mkdir_with_parents(words[1], 0777);
	save(words[1], "metadata", metadata->str, metadata->len);
	for (unsigned cpu = 1 + roll(3); cpu-- > 0;) {
		write_stream(&trace, words[1], cpu, words[4] ? strtoul(words[4], NULL, 10) : 300);
	}
	g_rand_free(dice);
	g_byte_array_unref(packet);
	g_ptr_array_unref(owned);
	return EXIT_SUCCESS;
}
