/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

/* A source component class, as the methods that Babeltrace calls. It has one port, "out". */
typedef struct {
	const char *name;
	const char *description;
	const char *help;
	bt_component_class_source_initialize_method initialize;
	bt_component_class_source_finalize_method finalize;
	bt_component_class_source_get_supported_mip_versions_method get_supported_mip_versions;
	bt_message_iterator_class_initialize_method iterator_initialize;
	bt_message_iterator_class_next_method iterator_next;
	/* --begin and --end need this. */
	bt_message_iterator_class_seek_beginning_method iterator_seek_beginning;
	bt_message_iterator_class_finalize_method iterator_finalize;
} cp_source_class;

/* "perf" and "ftrace", then NULL. */
const cp_source_class *const *cp_source_classes(void);

/* The class that reads this file, by its first bytes; NULL if neither does. */
const cp_source_class *cp_source_class_for_file(const char *path);

/* The class itself, for a graph that loads no plugin. The caller owns the reference. */
bt_component_class_source *cp_source_class_create(const cp_source_class *source);
