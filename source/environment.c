/* SPDX-License-Identifier: MIT */
#include "source/environment.h"

static const char *text_of(const cp_environment *environment, const char *name)
{
	const char *text = environment->look_up(environment->entries, name);

	return text ? text : "";
}

static cp_tracer tracer_of(const cp_environment *environment)
{
	const char *name = text_of(environment, "tracer_name");
	const char *domain = text_of(environment, "domain");

	if (g_str_equal(name, "perf")) {
		return CP_TRACER_PERF;
	}
	if (g_str_equal(name, "ftrace")) {
		return CP_TRACER_FTRACE;
	}
	if (g_str_equal(domain, "kernel")) {
		return CP_TRACER_LTTNG_KERNEL;
	}
	return g_str_equal(domain, "ust") ? CP_TRACER_LTTNG_UST : CP_TRACER_OTHER;
}

/* perf's conversion to CTF names its clock only in the description, and only with --tod. */
static const char *clock_name_of(const cp_environment *environment, cp_tracer tracer)
{
	const char *name = text_of(environment, "trace_clock");

	if (!*name) {
		name = tracer == CP_TRACER_PERF ? environment->clock_description
						: environment->clock_name;
	}
	return !name || g_str_equal(name, "perf clock") ? "" : name;
}

cp_trace *cp_environment_add_trace(const cp_environment *environment, cp_consumer *consumer)
{
	const char *hostname = text_of(environment, "hostname");
	g_autofree char *session =
		g_strconcat(text_of(environment, "trace_name"),
			    text_of(environment, "trace_creation_datetime"), NULL);
	cp_trace trace = {
		.tracer = tracer_of(environment),
		.hostname = *hostname ? hostname : text_of(environment, "host"),
		.session = session,
		.location = environment->location,
	};

	if (environment->has_clock) {
		trace.clock_name = clock_name_of(environment, trace.tracer);
		trace.counts_from_epoch = environment->counts_from_epoch ||
					  trace.tracer == CP_TRACER_LTTNG_UST ||
					  trace.tracer == CP_TRACER_LTTNG_KERNEL;
		trace.offset_ns = environment->offset_ns;
	}
	return consumer->add_trace(consumer, &trace);
}
