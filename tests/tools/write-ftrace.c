/* SPDX-License-Identifier: MIT */
/*
 * Writes one small recording as a trace.dat of version 6, from any kind of machine.
 * tests/commands/ftrace.bats checks that trace-cmd reads it, and has it make version 7.
 */
#include <string.h>

#include "tests/tools/kernel-data.h"

#define PAGE_BYTES 4096
#define MISSED_EVENTS_COUNTED (3U << 30)

enum {
	OPTION_DATE = 1,
	OPTION_BUFFER = 3,
	OPTION_TRACE_CLOCK = 4,
	OPTION_UNAME = 5
};

/* Adds an event to a page, a microsecond after the one before. */
static void put_event(writer *page, const writer *event)
{
	const uint32_t words = event->bytes->len / 4;

	put(page, 4, page->from.is_big_endian ? words << 27 | 1000 : 1000 << 5 | words);
	put_all(page, event);
}

static void add_request(writer *page, int number)
{
	g_auto(writer) event = writer_new(page->from);

	put_request(&event, number);
	put_event(page, &event);
}

static void add_marker(writer *page, const char *text)
{
	g_auto(writer) event = writer_new(page->from);

	put(&event, 2, PRINT_ID);
	put(&event, 2, 0);
	put(&event, 4, SERVER_TID);
	put(&event, 8, 0x1000);
	put_text(&event, text, 4);
	put_event(page, &event);
}

/* Writes and empties a page whose first event is `number` microseconds after the start. */
static void put_page(writer *out, writer *page, int number, uint64_t missed)
{
	put(out, 8, START_NS + 1000 * (number - 1));
	put(out, long_size(out), page->bytes->len | (missed ? MISSED_EVENTS_COUNTED : 0));
	put_all(out, page);
	put(out, long_size(out), missed);
	pad(out, PAGE_BYTES);
	g_string_truncate(page->bytes, 0);
}

/* Describes a buffer whose two CPUs have these numbers of pages, which must follow. */
static void put_buffer(writer *out, const char *clock, size_t first_pages, size_t second_pages)
{
	const size_t start = (out->bytes->len + 256) / PAGE_BYTES * PAGE_BYTES + PAGE_BYTES;
	g_autofree char *clocks = g_strdup_printf("global [%s] boot\n", clock);

	put_text(out, "flyrecord", 1);
	put(out, 8, start);
	put(out, 8, first_pages * PAGE_BYTES);
	put(out, 8, start + first_pages * PAGE_BYTES);
	put(out, 8, second_pages * PAGE_BYTES);
	put_counted(out, 8, clocks);
	pad(out, start);
}

static void put_option(writer *out, unsigned kind, const char *text)
{
	put(out, 2, kind);
	put(out, 4, strlen(text) + 1);
	put_text(out, text, 1);
}

/* CPU 0 loses 5 events inside the first window. An instance holds the last request. */
static void put_buffers(writer *out, const char *clock, size_t instance_offset_place)
{
	g_auto(writer) page = writer_new(out->from);

	put_buffer(out, clock, 2, 1);
	add_marker(&page, "causalperf: begin id=1 threads=4\n");
	add_request(&page, 2);
	put_page(out, &page, 1, 0);
	add_request(&page, 4);
	add_marker(&page, "causalperf: end id=1\n");
	put_page(out, &page, 4, 5);
	add_request(&page, 3);
	put_page(out, &page, 3, 0);

	patch(out, instance_offset_place, 8, out->bytes->len);
	put_buffer(out, clock, 0, 1);
	add_request(&page, 6);
	put_page(out, &page, 6, 0);
}

int main(int argc, char **argv)
{
	g_autofree char *clock = NULL;
	gboolean has_date = FALSE;
	const GOptionEntry flags[] = {
		{.long_name = "clock", .arg = G_OPTION_ARG_STRING, .arg_data = &clock},
		{.long_name = "date", .arg_data = &has_date},
		{0},
	};
	g_auto(writer) out = writer_new((machine){0});
	size_t instance_offset_place;

	parse_flags(argc, argv, flags, &out.from);
	put_tracing_data(&out, "6");
	put(&out, 4, 2);
	put_text(&out, "options  ", 1);
	put_option(&out, OPTION_UNAME, "Linux bench 6.1.0 any");
	put_option(&out, OPTION_TRACE_CLOCK, "");
	if (has_date) {
		put_option(&out, OPTION_DATE, "0x60a24180efdc0");
	}
	put(&out, 2, OPTION_BUFFER);
	put(&out, 4, 16);
	instance_offset_place = out.bytes->len;
	put(&out, 8, 0);
	put_text(&out, "side", 8);
	put(&out, 2, 0);
	put_buffers(&out, clock ? clock : "mono", instance_offset_place);
	return finish(&out);
}
