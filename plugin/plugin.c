/* SPDX-License-Identifier: MIT */

/* Registers the component classes, and forwards to the engine (see plugin/engine.h). */
#include "config.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "catalogue.h"
#include "plugin/engine.h"
#include "source/registry.h"

#define UNUSED __attribute__((unused))
#define ENGINE_FILE "causalperf-engine.so"
/* Above the CTF source's 0 for a file, below a class that is surer still. */
#define DISCOVERY_WEIGHT 0.75

static const cp_engine_interface *engine;

/* Seen from the plugin's folder: in a build tree, and installed under any prefix. */
static void find_engine(char path[PATH_MAX])
{
	static const char *const folders[] = {"../../.libs", "../../" PACKAGE};
	char plugin[PATH_MAX];
	Dl_info self;

	if (dladdr((const void *)&engine, &self) && realpath(self.dli_fname, plugin)) {
		*strrchr(plugin, '/') = '\0';
		for (size_t index = 0; index < sizeof(folders) / sizeof(*folders); index++) {
			if (snprintf(path, PATH_MAX, "%s/%s/" ENGINE_FILE, plugin, folders[index]) <
				    PATH_MAX &&
			    access(path, R_OK) == 0) {
				return;
			}
		}
	}
	snprintf(path, PATH_MAX, "%s/" ENGINE_FILE, CP_PKGLIBDIR);
}

static bt_bool load_engine(bt_self_component *component)
{
	const cp_engine_interface *loaded;
	char path[PATH_MAX];
	void *library;

	if (engine) {
		return BT_TRUE;
	}
	find_engine(path);
	/* Left alone, OpenBLAS starts a thread for each core as it loads. We use none of them. */
	setenv("OPENBLAS_NUM_THREADS", "1", 0);
	library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
	loaded = library ? dlsym(library, "cp_engine") : NULL;
	if (!loaded || strcmp(loaded->version, PACKAGE_VERSION) != 0) {
		BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
			component, "Cannot load %s: %s. Install causalperf again.", path,
			loaded ? "it is of another release" : dlerror());
		return BT_FALSE;
	}
	engine = loaded;
	return BT_TRUE;
}

/* Version 1 is needed for CTF 2. Nothing that we call differs between the two. */
static bt_component_class_get_supported_mip_versions_method_status
support_both_versions(bt_integer_range_set_unsigned *versions)
{
	return bt_integer_range_set_unsigned_add_range(versions, 0, 1) ==
			       BT_INTEGER_RANGE_SET_ADD_RANGE_STATUS_OK
		       ? BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_OK
		       : BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_MEMORY_ERROR;
}

static bt_component_class_get_supported_mip_versions_method_status
sink_versions(UNUSED bt_self_component_class_sink *class, UNUSED const bt_value *parameters,
	      UNUSED void *data, UNUSED bt_logging_level level,
	      bt_integer_range_set_unsigned *versions)
{
	return support_both_versions(versions);
}

static bt_component_class_initialize_method_status
sink_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
		const bt_value *parameters, void *data)
{
	if (!load_engine(bt_self_component_sink_as_self_component(self))) {
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return engine->sink_initialize(self, configuration, parameters, data);
}

static bt_component_class_sink_consume_method_status sink_consume(bt_self_component_sink *self)
{
	return engine->sink_consume(self);
}

static void sink_finalize(bt_self_component_sink *self)
{
	engine->sink_finalize(self);
}

static bt_component_class_get_supported_mip_versions_method_status
source_versions(UNUSED bt_self_component_class_source *class, UNUSED const bt_value *parameters,
		UNUSED void *data, UNUSED bt_logging_level level,
		bt_integer_range_set_unsigned *versions)
{
	return support_both_versions(versions);
}

static bt_component_class_initialize_method_status
source_initialize(bt_self_component_source *self,
		  bt_self_component_source_configuration *configuration, const bt_value *parameters,
		  void *data)
{
	if (!load_engine(bt_self_component_source_as_self_component(self))) {
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return engine->source->initialize(self, configuration, parameters, data);
}

static void source_finalize(bt_self_component_source *self)
{
	engine->source->finalize(self);
}

static bt_message_iterator_class_initialize_method_status
iterator_initialize(bt_self_message_iterator *self,
		    bt_self_message_iterator_configuration *configuration,
		    bt_self_component_port_output *port)
{
	return engine->source->iterator_initialize(self, configuration, port);
}

static bt_message_iterator_class_next_method_status iterator_next(bt_self_message_iterator *self,
								  bt_message_array_const messages,
								  uint64_t capacity,
								  uint64_t *count)
{
	return engine->source->iterator_next(self, messages, capacity, count);
}

static bt_message_iterator_class_seek_beginning_method_status
iterator_seek_beginning(bt_self_message_iterator *self)
{
	return engine->source->iterator_seek_beginning(self);
}

static void iterator_finalize(bt_self_message_iterator *self)
{
	engine->source->iterator_finalize(self);
}

static const char *text_entry(const bt_value *map, const char *key)
{
	const bt_value *value =
		bt_value_is_map(map) ? bt_value_map_borrow_entry_value_const(map, key) : NULL;

	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

/* Babeltrace asks this of every file that it is given, so the engine stays unloaded. */
static bt_component_class_query_method_status
source_query(bt_self_component_class_source *class, UNUSED bt_private_query_executor *executor,
	     const char *object, const bt_value *parameters, UNUSED void *data,
	     const bt_value **result)
{
	const char *name = bt_component_class_get_name(bt_self_component_class_as_component_class(
		bt_self_component_class_source_as_self_component_class(class)));
	const char *reader = NULL;

	if (strcmp(object, "babeltrace.support-info") != 0) {
		return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_UNKNOWN_OBJECT;
	}
	if (strcmp(text_entry(parameters, "type"), "file") == 0) {
		reader = cp_format_of_file(text_entry(parameters, "input"));
	}
	*result = bt_value_real_create_init(reader && strcmp(reader, name) == 0 ? DISCOVERY_WEIGHT
										: 0);
	return *result ? BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_OK
		       : BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_MEMORY_ERROR;
}

BT_PLUGIN_MODULE();
BT_PLUGIN(causalperf);
BT_PLUGIN_DESCRIPTION(
	"Which setting to change, by how much it will help, how sure that is, and why");
BT_PLUGIN_LICENSE("MIT");

/* The build writes each sink's texts from its parameters: see plugin/write-texts.c. */
#define REGISTER_SINK(name)                                                                        \
	extern const char cp_##name##_description[], cp_##name##_help[];                           \
	BT_PLUGIN_SINK_COMPONENT_CLASS(name, sink_consume);                                        \
	BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(name, cp_##name##_description);                 \
	BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(name, cp_##name##_help);                               \
	BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(name, sink_versions);     \
	BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(name, sink_initialize);                   \
	BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(name, sink_finalize);

#define REGISTER_SOURCE(name, description, ...)                                                    \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS(name, iterator_next);                                     \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_DESCRIPTION(name, description);                           \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_HELP(name, CP_SOURCE_HELP);                               \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(name, source_versions); \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_INITIALIZE_METHOD(name, source_initialize);               \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_FINALIZE_METHOD(name, source_finalize);                   \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_QUERY_METHOD(name, source_query);                         \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(                 \
		name, iterator_initialize);                                                        \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(            \
		name, iterator_seek_beginning, NULL);                                              \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(                   \
		name, iterator_finalize);

CP_EACH_JOB(REGISTER_SINK)
CP_EACH_FORMAT(REGISTER_SOURCE)
