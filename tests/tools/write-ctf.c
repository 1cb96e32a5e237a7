/* SPDX-License-Identifier: MIT */

/*
 * write-ctf FOLDER: writes a CTF 1.8 trace from the lines of standard input.
 *
 *   TIME NAME [cpu=N] [FIELD=VALUE]...      an event; the events of a CPU are in order of time
 *   @repeat COUNT STEP                      write the next event COUNT times, STEP ticks apart
 *   @lost TIME COUNT [until=TIME] [cpu=N]   events that the tracer dropped
 *   @packet TIME [cpu=N] [skip=COUNT]       end the packet at TIME, then lose COUNT packets
 *   @env NAME=VALUE...                      the trace's environment
 *   @clock [freq=HZ] [offset=TICKS] [absolute=no] [description=TEXT]
 *   @clock none                             no clock; times are ignored
 *
 * A value is 12, 0x10, 1.5, [1,2], an enumeration <label:3> or <:3>, a word or "some text".
 * `ctx.NAME` is a context field, and `outer.inner` a member of a structure.
 */
#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CPUS 1024
#define PACKET_BYTES (256 << 10)
#define CTF_MAGIC 0xC1FC1FC1

typedef struct {
	FILE *file;
	GByteArray *events;
	gboolean has_packet;
	uint64_t begin;
	uint64_t lost;
	uint64_t sequence;
} cpu_stream;

typedef struct {
	const char *folder;
	GString *environment;
	GString *clock;
	gboolean has_clock;
	/* The declaration of each event class, without its id, which is its position. */
	GPtrArray *classes;
	cpu_stream streams[MAX_CPUS];
	uint64_t repeats;
	uint64_t step;
} trace_writer;

G_GNUC_NORETURN static void die(const char *problem, const char *text)
{
	fprintf(stderr, "write-ctf: %s: %s\n", problem, text);
	exit(EXIT_FAILURE);
}

/* Splits at the spaces that are outside double quotes. */
static GStrv split_words(const char *line)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	while (*(line += strspn(line, " \t\n"))) {
		const char *start = line;
		gboolean is_quoted = FALSE;
		g_autofree char *word = NULL;

		for (; *line && (is_quoted || !g_ascii_isspace(*line)); line++) {
			is_quoted ^= *line == '"';
			line += line[0] == '\\' && line[1];
		}
		word = g_strndup(start, line - start);
		g_strv_builder_add(words, word);
	}
	return g_strv_builder_end(words);
}

static char *unquote(const char *value)
{
	g_autofree char *inside = NULL;

	if (*value != '"') {
		return g_strdup(value);
	}
	inside = g_strndup(value + 1, MAX(strlen(value), 2) - 2);
	return g_strcompress(inside);
}

static uint64_t number_of(const char *text)
{
	return g_ascii_strtoull(text, NULL, g_str_has_prefix(text, "0x") ? 16 : 10);
}

static uint64_t setting_of(char **words, const char *prefix, uint64_t fallback)
{
	for (; *words; words++) {
		if (g_str_has_prefix(*words, prefix)) {
			return number_of(*words + strlen(prefix));
		}
	}
	return fallback;
}

static void put_integer(GByteArray *bytes, uint64_t value)
{
	const uint64_t little_endian = GUINT64_TO_LE(value);

	g_byte_array_append(bytes, (const guint8 *)&little_endian, sizeof(little_endian));
}

static void put_list(GString *types, GByteArray *bytes, const char *name, const char *value)
{
	g_auto(GStrv) items = g_strsplit(g_str_equal(value, "[]") ? "" : value + 1, ",", -1);

	g_string_append_printf(types, "i64 _%s[%u]; ", name, g_strv_length(items));
	for (char **item = items; *item; item++) {
		put_integer(bytes, number_of(*item));
	}
}

static void put_enumeration(GString *types, GByteArray *bytes, const char *name, const char *value)
{
	const uint64_t number = number_of(strchr(value, ':') + 1);
	g_autofree char *label = g_strndup(value + 1, strcspn(value + 1, ":"));

	g_string_append_printf(types, "enum : u64 { \"%s\" = %" G_GUINT64_FORMAT " } _%s; ",
			       *label ? label : "other", *label ? number : number + 1, name);
	put_integer(bytes, number);
}

static void put_value(GString *types, GByteArray *bytes, const char *name, const char *value)
{
	const char *digits = value + (*value == '-');
	char *end = NULL;
	const union {
		double real;
		uint64_t bits;
	} number = {.real = g_ascii_strtod(value, &end)};

	if (*value == '[') {
		put_list(types, bytes, name, value);
	} else if (*value == '<' && strchr(value, ':')) {
		put_enumeration(types, bytes, name, value);
	} else if (!g_ascii_isdigit(*digits) || *end) {
		g_autofree char *text = unquote(value);

		g_string_append_printf(types, "string _%s; ", name);
		g_byte_array_append(bytes, (const guint8 *)text, strlen(text) + 1);
	} else if (g_str_has_prefix(value, "0x") || !digits[strspn(digits, "0123456789")]) {
		g_string_append_printf(types, "%s _%s; ", strchr(value, 'x') ? "x64" : "i64", name);
		put_integer(bytes, number_of(value));
	} else {
		g_string_append_printf(types, "f64 _%s; ", name);
		put_integer(bytes, number.bits);
	}
}

/* Writes the run of `words` that start with `prefix`, and returns the word after it. */
static char **put_members(GString *types, GByteArray *bytes, char **words, const char *prefix)
{
	g_string_append(types, "struct { ");
	while (*words && g_str_has_prefix(*words, prefix)) {
		const char *path = *words + strlen(prefix);
		g_autofree char *name = g_strndup(path, strcspn(path, ".="));
		g_autofree char *inner = g_strconcat(prefix, name, ".", NULL);

		if (path[strlen(name)] == '.') {
			words = put_members(types, bytes, words, inner);
			g_string_append_printf(types, " _%s; ", name);
		} else if (path[strlen(name)] == '=') {
			put_value(types, bytes, name, path + strlen(name) + 1);
			words++;
		} else {
			die("expected FIELD=VALUE", *words);
		}
	}
	g_string_append(types, "}");
	return words;
}

static void put_scope(GString *types, GByteArray *bytes, char **words, gboolean is_context)
{
	g_autofree char **chosen = g_new0(char *, g_strv_length(words) + 1);
	size_t count = 0;

	for (; *words; words++) {
		if (g_str_has_prefix(*words, "ctx.") == is_context &&
		    !g_str_has_prefix(*words, "cpu=")) {
			chosen[count++] = *words;
		}
	}
	if (count > 0) {
		g_string_append(types, is_context ? "context := " : "fields := ");
		put_members(types, bytes, chosen, is_context ? "ctx." : "");
		g_string_append(types, "; ");
	}
}

static cpu_stream *open_packet(trace_writer *writer, uint64_t cpu, uint64_t time)
{
	cpu_stream *stream = &writer->streams[cpu % MAX_CPUS];

	if (!stream->file) {
		g_autofree char *path = g_strdup_printf("%s/stream_%u", writer->folder, (int)cpu);

		stream->file = fopen(path, "wb");
		stream->events = g_byte_array_new();
		if (!stream->file) {
			die("cannot write", path);
		}
	}
	if (!stream->has_packet) {
		stream->has_packet = TRUE;
		stream->begin = time;
	}
	return stream;
}

static void close_packet(trace_writer *writer, uint64_t cpu, uint64_t time)
{
	cpu_stream *stream = open_packet(writer, cpu, time);
	const uint32_t magic = GUINT32_TO_LE(CTF_MAGIC);
	const uint64_t bits = 8 * (sizeof(magic) + 8 * sizeof(uint64_t) + stream->events->len);
	const uint64_t header[] = {
		cpu, stream->begin, time, bits, bits, stream->sequence++, stream->lost, cpu,
	};
	g_autoptr(GByteArray) packet = g_byte_array_new();

	g_byte_array_append(packet, (const guint8 *)&magic, sizeof(magic));
	for (size_t index = 0; index < G_N_ELEMENTS(header); index++) {
		put_integer(packet, header[index]);
	}
	g_byte_array_append(packet, stream->events->data, stream->events->len);
	if (fwrite(packet->data, packet->len, 1, stream->file) != 1) {
		die("cannot write in", writer->folder);
	}
	g_byte_array_set_size(stream->events, 0);
	stream->has_packet = FALSE;
}

/* Returns the time of the last event written. */
static uint64_t write_event(trace_writer *writer, char **words)
{
	const uint64_t cpu = setting_of(words, "cpu=", 0);
	g_autoptr(GString) class = g_string_new(NULL);
	g_autoptr(GByteArray) fields = g_byte_array_new();
	uint64_t time = number_of(words[0]);
	guint id;

	g_string_printf(class, "name = \"%s\"; ", words[1]);
	put_scope(class, fields, words + 2, TRUE);
	put_scope(class, fields, words + 2, FALSE);
	if (!g_ptr_array_find_with_equal_func(writer->classes, class->str, g_str_equal, &id)) {
		id = writer->classes->len;
		g_ptr_array_add(writer->classes, g_strdup(class->str));
	}
	for (uint64_t count = 0; count < writer->repeats; count++) {
		cpu_stream *stream;

		time += count ? writer->step : 0;
		stream = open_packet(writer, cpu, time);
		put_integer(stream->events, id);
		put_integer(stream->events, time);
		g_byte_array_append(stream->events, fields->data, fields->len);
		if (stream->events->len > PACKET_BYTES) {
			close_packet(writer, cpu, time);
		}
	}
	writer->repeats = 1;
	return time;
}

static void declare_settings(GString *block, char **words)
{
	for (; *words; words++) {
		g_auto(GStrv) pair = g_strsplit(*words, "=", 2);

		if (!pair[1]) {
			die("expected NAME=VALUE", *words);
		} else if (g_str_equal(pair[0], "absolute")) {
			g_string_replace(block, "true",
					 g_str_equal(pair[1], "no") ? "false" : "true", 1);
		} else if (*pair[1] == '"' || g_ascii_isdigit(*pair[1])) {
			g_string_append_printf(block, "%s = %s; ", pair[0], pair[1]);
		} else {
			g_string_append_printf(block, "%s = \"%s\"; ", pair[0], pair[1]);
		}
	}
}

static void obey_directive(trace_writer *writer, char **words)
{
	const uint64_t cpu = setting_of(words, "cpu=", 0);
	const uint64_t time = number_of(words[1]);
	cpu_stream *stream = &writer->streams[cpu % MAX_CPUS];

	if (g_str_equal(words[0], "@env")) {
		declare_settings(writer->environment, words + 1);
	} else if (g_str_equal(words[0], "@clock") && g_str_equal(words[1], "none")) {
		writer->has_clock = FALSE;
	} else if (g_str_equal(words[0], "@clock")) {
		declare_settings(writer->clock, words + 1);
	} else if (g_str_equal(words[0], "@repeat") && words[2]) {
		writer->repeats = number_of(words[1]);
		writer->step = number_of(words[2]);
	} else if (g_str_equal(words[0], "@packet")) {
		close_packet(writer, cpu, time);
		stream->sequence += setting_of(words, "skip=", 0);
	} else if (g_str_equal(words[0], "@lost") && words[2]) {
		/* A reader puts a loss between the ends of two packets. */
		close_packet(writer, cpu, time);
		open_packet(writer, cpu, time);
		stream->lost += number_of(words[2]);
		close_packet(writer, cpu, setting_of(words, "until=", time));
	} else {
		die("unknown directive", words[0]);
	}
}

static const char metadata_types[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
	"typealias integer { size = 64; align = 8; signed = false; base = 16; } := x64;\n"
	"typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"
	"trace { major = 1; minor = 8; byte_order = le;\n"
	"  packet.header := struct { u32 magic; u64 stream_instance_id; }; };\n";

static const char metadata_stream[] =
	"stream { event.header := struct { u64 id; tick timestamp; };\n"
	"  packet.context := struct { tick timestamp_begin; tick timestamp_end; u64 content_size;\n"
	"    u64 packet_size; u64 packet_seq_num; u64 events_discarded; u64 cpu_id; }; };\n";

static void write_metadata(const trace_writer *writer)
{
	g_autoptr(GString) text = g_string_new(metadata_types);
	g_autofree char *path = g_build_filename(writer->folder, "metadata", NULL);

	g_string_append_printf(text, "env { %s};\n", writer->environment->str);
	if (writer->has_clock) {
		g_string_append_printf(
			text, "clock { name = monotonic; %s%s};\n", writer->clock->str,
			strstr(writer->clock->str, "freq") ? "" : "freq = 1000000000; ");
		g_string_append(text, "typealias integer { size = 64; align = 8; signed = false; "
				      "map = clock.monotonic.value; } := tick;\n");
	}
	g_string_append(text, metadata_stream);
	if (!writer->has_clock) {
		g_string_replace(text, "tick timestamp", "u64 unused", 0);
	}
	for (guint id = 0; id < writer->classes->len; id++) {
		g_string_append_printf(text, "event { id = %u; %s};\n", id,
				       (const char *)writer->classes->pdata[id]);
	}
	if (!g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL)) {
		die("cannot write", path);
	}
}

int main(int argc, char **argv)
{
	static trace_writer writer = {.has_clock = TRUE, .repeats = 1};
	g_autofree char *line = NULL;
	size_t capacity = 0;
	uint64_t last_time = 0;

	if (argc != 2 || g_mkdir_with_parents(argv[1], 0777) != 0) {
		die("usage", "write-ctf FOLDER <EVENTS");
	}
	writer.folder = argv[1];
	writer.environment = g_string_new(NULL);
	writer.clock = g_string_new("absolute = true; ");
	writer.classes = g_ptr_array_new();
	while (getline(&line, &capacity, stdin) >= 0) {
		g_auto(GStrv) words = split_words(line);

		if (!words[0] || *words[0] == '#') {
			continue;
		}
		if (!words[1]) {
			die("expected TIME NAME", line);
		} else if (*words[0] == '@') {
			obey_directive(&writer, words);
		} else {
			const uint64_t time = write_event(&writer, words);

			last_time = MAX(last_time, time);
		}
	}
	for (uint64_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (writer.streams[cpu].has_packet) {
			close_packet(&writer, cpu, last_time);
		}
		if (writer.streams[cpu].file && fclose(writer.streams[cpu].file) != 0) {
			die("cannot write in", writer.folder);
		}
	}
	write_metadata(&writer);
	return EXIT_SUCCESS;
}
