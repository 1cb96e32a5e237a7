/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/session.h"

#include <lttng/lttng.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/daemon.h"
#include "table/server.h"

#define CHANNEL "causalperf"
#define MARKER_EVENTS "causalperf:*"
#define SUBBUFFER_BYTES (1 << 20)
#define SUBBUFFER_COUNT 4
/* A program waits for room in the buffers rather than lose events, but not for ever. */
#define BLOCKING_TIMEOUT_US (10 * G_USEC_PER_SEC)

typedef struct lttng_handle lttng_handle;
typedef struct lttng_event lttng_event;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lttng_handle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lttng_event, lttng_event_destroy)

struct cp_session {
	cp_daemon daemon;
	char *name;
	cp_markers markers;
	gboolean traces_kernel;
	gboolean tells_server;
	/* What there is to undo. */
	gboolean was_created;
	gboolean was_started;
	char *marked_channel;
};

static gboolean check(int result, const char *action, const char *subject, GError **error)
{
	return result >= 0 ||
	       cp_fail_input(error, "LTTng cannot %s \"%s\": %s. Correct that, or use --no-trace.",
			     action, subject, lttng_strerror(result));
}

static lttng_handle *user_handle(const cp_session *session)
{
	struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};

	return lttng_create_handle(session->name, &domain);
}

static int enable_channel(lttng_handle *handle, const cp_profile *profile)
{
	static const struct {
		const char *name;
		enum lttng_event_context_type type;
		gboolean is_for_kernel;
	} contexts[] = {
		{"VPID", LTTNG_EVENT_CONTEXT_VPID, TRUE},
		{"VTID", LTTNG_EVENT_CONTEXT_VTID, TRUE},
		{"PROCNAME", LTTNG_EVENT_CONTEXT_PROCNAME, FALSE},
		{"IP", LTTNG_EVENT_CONTEXT_IP, FALSE},
	};
	const gboolean is_kernel = handle->domain.type == LTTNG_DOMAIN_KERNEL;
	struct lttng_channel *channel = lttng_channel_create(&handle->domain);
	int result;

	g_strlcpy(channel->name, CHANNEL, sizeof(channel->name));
	/* From 2.14, LTTng obeys this flag, which lttng_channel_create() leaves unset. */
	channel->enabled = 1;
	channel->attr.subbuf_size = SUBBUFFER_BYTES;
	channel->attr.num_subbuf = is_kernel ? 4 * SUBBUFFER_COUNT : SUBBUFFER_COUNT;
	if (!is_kernel) {
		lttng_channel_set_blocking_timeout(channel, BLOCKING_TIMEOUT_US);
	}
	result = lttng_enable_channel(handle, channel);
	lttng_channel_destroy(channel);
	for (size_t index = 0; result >= 0 && index < G_N_ELEMENTS(contexts); index++) {
		struct lttng_event_context context = {.ctx = contexts[index].type};

		/* The filter on markers and their pairing need the process. */
		if (context.ctx == LTTNG_EVENT_CONTEXT_VPID ||
		    (is_kernel ? contexts[index].is_for_kernel
			       : cp_profile_has_context(profile, contexts[index].name))) {
			result = lttng_add_context(handle, &context, NULL, CHANNEL);
		}
	}
	return result;
}

static lttng_event *event_new(const char *name, enum lttng_event_type type)
{
	lttng_event *event = lttng_event_create();

	g_strlcpy(event->name, name, sizeof(event->name));
	event->type = type;
	event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
	event->loglevel = -1;
	return event;
}

static gboolean enable_rule(lttng_handle *handle, const cp_rule *rule, GError **error)
{
	g_autoptr(lttng_event) event =
		event_new(rule->name, rule->kind == CP_RULE_SYSCALL ? LTTNG_EVENT_SYSCALL
								    : LTTNG_EVENT_TRACEPOINT);
	int result;

	/*
	 * This leaves out other processes' markers. An exclusion would too, but LTTng 2.13.9's
	 * daemon crashes when it lists one.
	 */
	if (rule->kind == CP_RULE_USER && g_str_equal(rule->name, "*")) {
		event->loglevel_type = LTTNG_EVENT_LOGLEVEL_RANGE;
		event->loglevel = LTTNG_LOGLEVEL_DEBUG_LINE;
	}
	result = lttng_enable_event_with_exclusions(handle, event, CHANNEL, rule->filter,
						    (int)rule->exclusions->len,
						    (char **)rule->exclusions->pdata);
	/* Profiles overlap, and kernels differ in their events. */
	return result == -LTTNG_ERR_UST_EVENT_ENABLED || result == -LTTNG_ERR_UST_EVENT_EXIST ||
	       result == -LTTNG_ERR_KERN_EVENT_EXIST ||
	       check(result, "enable the event", rule->name, error);
}

static gboolean enable_rules(lttng_handle *handle, const cp_profile *profile, GError **error)
{
	for (size_t index = 0; index < cp_profile_count(profile); index++) {
		const cp_rule *rule = cp_profile_rule(profile, index);
		const gboolean belongs =
			handle->domain.type == LTTNG_DOMAIN_KERNEL
				? rule->kind != CP_RULE_USER
				: rule->kind == CP_RULE_USER &&
					  !g_str_has_prefix(rule->name, "causalperf:");

		if (belongs && !enable_rule(handle, rule, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

/* The daemon may be shared, and other processes' markers would cut our windows up. */
static gboolean enable_user_events(const cp_session *session, const cp_profile *profile,
				   GError **error)
{
	g_autoptr(lttng_handle) handle = user_handle(session);
	g_autoptr(lttng_event) markers = event_new(MARKER_EVENTS, LTTNG_EVENT_TRACEPOINT);
	g_autofree char *only_ours = g_strdup_printf("$ctx.vpid == %d", getpid());

	return check(enable_channel(handle, profile), "make the channel", CHANNEL, error) &&
	       check(lttng_enable_event_with_filter(handle, markers, CHANNEL, only_ours),
		     "enable the event", MARKER_EVENTS, error) &&
	       enable_rules(handle, profile, error);
}

/* Whatever the profile says, since they tell the server's processes from the others. */
static gboolean enable_registrations(const cp_session *session, GError **error)
{
	g_autoptr(lttng_handle) handle = user_handle(session);
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	const cp_rule start = {
		.kind = CP_RULE_USER, .name = CP_REGISTRATION_EVENT, .exclusions = none};
	const cp_rule binary = {.kind = CP_RULE_USER, .name = CP_BINARY_EVENT, .exclusions = none};

	return enable_rule(handle, &start, error) && enable_rule(handle, &binary, error);
}

static gboolean enable_kernel_events(cp_session *session, const cp_profile *profile, GError **error)
{
	struct lttng_domain domain = {.type = LTTNG_DOMAIN_KERNEL, .buf_type = LTTNG_BUFFER_GLOBAL};
	g_autoptr(lttng_handle) handle = lttng_create_handle(session->name, &domain);

	session->traces_kernel =
		cp_profile_has_kernel_rules(profile) && enable_channel(handle, profile) >= 0;
	return !session->traces_kernel || enable_rules(handle, profile, error);
}

static gboolean start(cp_session *session, GError **error)
{
	const int result = lttng_start_tracing(session->name);

	session->was_started = result >= 0;
	/* Every program that registers reads these, this one included. */
	g_setenv("LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
	g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", FALSE);
	return (result == -LTTNG_ERR_TRACE_ALREADY_STARTED ||
		check(result, "start the session", session->name, error)) &&
	       cp_markers_load(&session->markers, error) && cp_session_check(session, error);
}

cp_session *cp_session_create(const char *folder, const cp_profile *profile, gboolean has_server,
			      GError **error)
{
	g_autoptr(cp_session) session = g_new0(cp_session, 1);
	g_autofree char *path = g_canonicalize_filename(folder, NULL);
	g_autofree char *series = g_strdup(path);
	g_autofree char *url = g_strconcat("file://", path, NULL);

	if (!cp_daemon_ensure(&session->daemon, error)) {
		return NULL;
	}
	/* Listing its libraries slows each run's start, and only reading addresses needs it. */
	if (!cp_profile_has_rule_starting(profile, "lttng_ust_statedump") &&
	    !cp_profile_has_rule_starting(profile, "lttng_ust_cyg") &&
	    !cp_profile_has_context(profile, "IP")) {
		g_setenv(CP_NO_BINARIES_VARIABLE, "1", TRUE);
		session->tells_server = has_server;
	}
	for (size_t length = strlen(series); g_ascii_isdigit(series[length - 1]); length--) {
		series[length - 1] = '\0';
	}
	session->name = g_strdup_printf(
		"%s%08x", session->tells_server ? CP_SERVER_SESSION_PREFIX : "causalperf-",
		g_str_hash(series));
	lttng_destroy_session(session->name);
	session->was_created =
		check(lttng_create_session(session->name, url), "record to", folder, error);
	if (!session->was_created || !enable_user_events(session, profile, error) ||
	    (session->tells_server && !enable_registrations(session, error)) ||
	    !enable_kernel_events(session, profile, error) || !start(session, error)) {
		return NULL;
	}
	return g_steal_pointer(&session);
}

static gboolean channel_has_markers(lttng_handle *handle, const char *channel)
{
	struct lttng_event *events = NULL;
	const int count = lttng_list_events(handle, channel, &events);
	gboolean has_markers = FALSE;

	for (int index = 0; index < count; index++) {
		has_markers |=
			events[index].enabled &&
			g_pattern_match_simple(events[index].name, "causalperf:window_begin");
	}
	free(events);
	return has_markers;
}

/* Enabled in two channels, each marker would be recorded twice. */
static gboolean ensure_markers(cp_session *session, GError **error)
{
	g_autoptr(lttng_handle) handle = user_handle(session);
	g_autoptr(lttng_event) markers = event_new(MARKER_EVENTS, LTTNG_EVENT_TRACEPOINT);
	g_autofree struct lttng_channel *channels = NULL;
	const int count = lttng_list_channels(handle, &channels);
	const char *first = count > 0 ? channels[0].name : "";

	for (int index = 0; index < count; index++) {
		if (channels[index].enabled && channel_has_markers(handle, channels[index].name)) {
			return TRUE;
		}
	}
	if (!check(lttng_enable_event(handle, markers, first), "enable causalperf:* in the session",
		   session->name, error)) {
		return FALSE;
	}
	session->marked_channel = g_strdup(first);
	return TRUE;
}

cp_session *cp_session_join(const char *name, GError **error)
{
	g_autoptr(cp_session) session = g_new0(cp_session, 1);
	struct lttng_domain *domains = NULL;
	const int result = lttng_list_domains(name, &domains);

	free(domains);
	session->name = g_strdup(name);
	if (result < 0) {
		cp_fail_input(error, "Cannot join the LTTng session \"%s\": %s. See `lttng list`.",
			      name, lttng_strerror(result));
		return NULL;
	}
	return ensure_markers(session, error) && start(session, error) ? g_steal_pointer(&session)
								       : NULL;
}

void cp_session_free(cp_session *session)
{
	if (!session) {
		return;
	}
	if (session->was_started) {
		lttng_stop_tracing(session->name);
	}
	if (session->marked_channel) {
		g_autoptr(lttng_handle) handle = user_handle(session);

		lttng_disable_event(handle, MARKER_EVENTS, session->marked_channel);
	}
	if (session->was_created) {
		lttng_destroy_session(session->name);
	}
	cp_daemon_clear(&session->daemon);
	g_free(session->marked_channel);
	g_free(session->name);
	g_free(session);
}

const cp_markers *cp_session_markers(const cp_session *session)
{
	return &session->markers;
}

gboolean cp_session_traces_kernel(const cp_session *session)
{
	return session->traces_kernel;
}

GStrv cp_session_mark_server(const cp_session *session, GStrv environment)
{
	return session && session->tells_server
		       ? g_environ_unsetenv(environment, CP_NO_BINARIES_VARIABLE)
		       : environment;
}

gboolean cp_session_check(const cp_session *session, GError **error)
{
	return session->markers.is_recording() ||
	       cp_fail_input(
		       error,
		       "The LTTng session \"%s\" is not recording the markers. Check that nothing "
		       "stopped it or its daemon, and run the command again.",
		       session->name);
}
