/* SPDX-License-Identifier: MIT */

/*
 * list-records TRACE SEED [PARAMETER=VALUE]...: prints all that a reader gives. With a seed of 0 it
 * requests every field with its label; otherwise some fields, and some of those with labels.
 */
#include <stdio.h>
#include <stdlib.h>

#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"

static guint seed;

static void on_class(G_GNUC_UNUSED cp_observer *observer, cp_event_class *class)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed + g_str_hash(class->name));

	for (size_t position = 0; position < class->fields->len; position++) {
		const int choice = seed ? g_rand_int_range(dice, 0, 5) : 0;

		if (choice < 2) {
			cp_event_class_request_at(class, position);
			g_array_index(class->fields, cp_field_class, position).is_wanted_as_text |=
				choice == 0;
		}
	}
}

static void print_field(const cp_field *field)
{
	g_autofree char *text = cp_field_to_text(field);

	if (field->type != CP_FIELD_ARRAY && field->type != CP_FIELD_STRUCTURE) {
		printf("%c:%s", "-sub?t"[field->type], text ? text : "");
		if (cp_field_label(field)) {
			printf("(%" G_GINT64_FORMAT ")", field->integer);
		}
		return;
	}
	putchar('[');
	for (size_t index = 0; index < field->length; index++) {
		printf("%s%s%s", index > 0 ? " " : "",
		       field->type == CP_FIELD_STRUCTURE ? field->member_names[index] : "",
		       field->type == CP_FIELD_STRUCTURE ? "=" : "");
		print_field(&field->elements[index]);
	}
	putchar(']');
}

static void on_event(G_GNUC_UNUSED cp_observer *observer, const cp_event *event)
{
	const cp_trace *trace = event->class->trace;

	printf("%" G_GINT64_FORMAT " %s %d/%s/%s/%s/%d CPU%d", event->time_ns, event->class->name,
	       trace->tracer, trace->hostname, trace->session, trace->clock_name ?: "-",
	       trace->counts_from_epoch, event->record->cpu);
	for (size_t position = 0; position < event->class->fields->len; position++) {
		const cp_field_class *field = cp_event_class_field(event->class, position);

		if (field->slot) {
			printf(" %d%d.%s=", field->scope, field->shape, field->name);
			print_field(&event->record->slots[field->slot - 1]);
		}
	}
	putchar('\n');
}

static void on_loss(G_GNUC_UNUSED cp_observer *observer, const cp_loss *loss)
{
	printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ": CPU %d lost %" G_GUINT64_FORMAT "\n",
	       loss->begin_ns, loss->end_ns, (int)loss->cpu, loss->count);
}

static void free_observer(cp_observer *observer)
{
	g_free(observer);
}

static cp_observer *observe(G_GNUC_UNUSED const cp_settings *settings, G_GNUC_UNUSED GError **error)
{
	const cp_observer observer = {.declare = on_class,
				      .event = on_event,
				      .loss = on_loss,
				      .free = free_observer,
				      .needs_no_windows = TRUE};

	return g_memdup2(&observer, sizeof(observer));
}

int main(int count, char **words)
{
	const cp_job job = {.observe = observe};
	const cp_parameter *const parameters[] = {CP_JOB_PARAMETERS, NULL};
	g_autoptr(cp_settings) settings = cp_settings_new(parameters);
	g_autoptr(GError) error = NULL;

	seed = count > 2 ? strtoul(words[2], NULL, 10) : 0;
	for (int index = 3; index < count && !error; index++) {
		g_auto(GStrv) pair = g_strsplit(words[index], "=", 2);

		cp_settings_set(settings, pair[0], pair[1], &error);
	}
	if (!error) {
		cp_recording_free(
			cp_inputs_read((const char *[]){words[1], NULL}, settings, &job, &error));
	}
	if (error) {
		g_printerr("%s\n", error->message);
	}
	return error != NULL;
}
