/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/record.h"

/* What the metadata of a CTF 1.8 or CTF 2 trace says, in one form. Sizes are in bits. */

#define CP_CTF_ERROR (cp_ctf_error_quark())

typedef enum {
	/* No reader could use it. The message is a whole sentence. */
	CP_CTF_ERROR_CUT,
	/* It is wrong, or only unknown here, so Babeltrace may read it. The message is a clause. */
	CP_CTF_ERROR_UNSUPPORTED,
} cp_ctf_error_code;

GQuark cp_ctf_error_quark(void);

/* Real traces nest five deep. */
#define CP_CTF_MAX_DEPTH 32
#define CP_CTF_NS_PER_S UINT64_C(1000000000)

typedef enum {
	CP_CTF_INTEGER,
	/* LEB128. */
	CP_CTF_VARIABLE_INTEGER,
	CP_CTF_REAL,
	/* Up to a NUL. */
	CP_CTF_STRING,
	/* These three have a `length`, or a `location` that holds it. */
	CP_CTF_TEXT,
	CP_CTF_BLOB,
	CP_CTF_ARRAY,
	CP_CTF_STRUCTURE,
	CP_CTF_VARIANT,
} cp_ctf_kind;

typedef enum {
	CP_CTF_MAGIC,
	CP_CTF_STREAM_CLASS,
	CP_CTF_STREAM_ID,
	CP_CTF_PACKET_SIZE,
	CP_CTF_CONTENT_SIZE,
	CP_CTF_END_TIME,
	CP_CTF_LOST_EVENTS,
	CP_CTF_SEQUENCE_NUMBER,
	CP_CTF_EVENT_CLASS,
	CP_CTF_TIME,
	CP_CTF_ROLE_COUNT,
} cp_ctf_role;

#define CP_CTF_BIT(role) (1U << (role))

/* In the order of the data. */
typedef enum {
	CP_CTF_PACKET_HEADER,
	CP_CTF_PACKET_CONTEXT,
	CP_CTF_EVENT_HEADER,
	CP_CTF_COMMON_CONTEXT,
	CP_CTF_SPECIFIC_CONTEXT,
	CP_CTF_PAYLOAD,
	/* A location may also start at its own field, or name an entry of the environment. */
	CP_CTF_RELATIVE,
	CP_CTF_ENVIRONMENT,
} cp_ctf_scope;

typedef enum {
	CP_CTF_ORDER_OF_TRACE,
	CP_CTF_LITTLE_ENDIAN,
	CP_CTF_BIG_ENDIAN,
} cp_ctf_order;

typedef struct {
	cp_ctf_scope origin;
	/* NULL stands for the parent. */
	const char **names;
	size_t count;
} cp_ctf_location;

/* Signed bounds keep their bits. */
typedef struct {
	uint64_t low;
	uint64_t high;
	union {
		const char *label;
		size_t option;
	};
} cp_ctf_range;

typedef struct cp_ctf_type cp_ctf_type;
struct cp_ctf_type {
	cp_ctf_kind kind : 8;
	cp_field_type value_type : 8;
	cp_ctf_order order : 2;
	unsigned is_hexadecimal : 1;
	unsigned is_boolean : 1;
	/* An integer of which an array is text. */
	unsigned is_character : 1;
	/* A variant that may choose nothing. */
	unsigned is_optional : 1;
	uint32_t alignment;
	uint32_t size;
	unsigned roles;
	/* The register that later fields find this value in, and the one with its own length or
	 * selector. 0 is none. */
	uint32_t store;
	uint32_t source;

	/* An integer's labels, or what a variant chooses. The first that holds a value counts. */
	const cp_ctf_range *ranges;
	uint32_t range_count;
	/* A structure's members, a variant's options, or an array's one element. */
	uint32_t count;
	cp_ctf_type **members;
	const char **names;

	uint64_t length;
	const cp_ctf_location *location;
	/* The clock that TSDL maps an integer to, or NULL. */
	const char *clock;
};

typedef struct {
	/* What classes call it. The next two may be NULL. */
	const char *id;
	const char *name;
	const char *description;
	uint64_t frequency;
	int64_t offset_s;
	uint64_t offset_cycles;
	gboolean counts_from_epoch;
	/* Both offsets together, and the last value whose time fits 64 bits. */
	int64_t offset_ns;
	uint64_t max_cycles;
} cp_ctf_clock;

/* Each scope of these classes is a structure, or NULL. */
typedef struct {
	uint64_t id;
	uint64_t stream_class_id;
	gboolean names_stream_class;
	const char *name;
	cp_ctf_type *context;
	cp_ctf_type *payload;
} cp_ctf_event_class;

typedef struct {
	uint64_t id;
	const char *clock_id;
	/* NULL if it has none. */
	const cp_ctf_clock *clock;
	cp_ctf_type *packet_context;
	cp_ctf_type *event_header;
	cp_ctf_type *event_context;
	/* Whether the length or the selector of another scope is in the event's header. */
	gboolean shares_header;
	/* Of cp_ctf_event_class: as declared, and by id with NULL in the gaps. */
	GPtrArray *events;
	GPtrArray *event_of_id;
} cp_ctf_stream_class;

typedef struct {
	/* Holds the types, the classes and all text. */
	cp_batch *memory;
	gboolean is_tsdl;
	cp_ctf_order order;
	/* From a name to text, and to an int64_t. */
	GHashTable *texts;
	GHashTable *numbers;
	cp_ctf_type *packet_header;
	GPtrArray *clocks;
	GPtrArray *stream_classes;
	GPtrArray *events;
	size_t register_count;
	/* Counting from 8. */
	uint32_t max_alignment;
} cp_ctf_metadata;

cp_ctf_metadata *cp_ctf_metadata_new(void);
void cp_ctf_metadata_free(cp_ctf_metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_ctf_metadata, cp_ctf_metadata_free)

/* These live as long as the metadata. NULL `bytes` give zeros. */
void *cp_ctf_keep(cp_ctf_metadata *metadata, const void *bytes, size_t size);
const char *cp_ctf_keep_text(cp_ctf_metadata *metadata, const char *text, size_t length);
#define CP_CTF_NEW(metadata, type, ...)                                                            \
	((type *)cp_ctf_keep(metadata, &(type){__VA_ARGS__}, sizeof(type)))

/* Sets CP_CTF_ERROR_UNSUPPORTED unless there is an error already, and returns FALSE. */
gboolean cp_ctf_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

cp_ctf_stream_class *cp_ctf_add_stream_class(cp_ctf_metadata *metadata);
/* NULL if there is none. */
cp_ctf_stream_class *cp_ctf_find_stream_class(const cp_ctf_metadata *metadata, uint64_t id);

/* The first of a type's ranges that holds the value, or NULL. */
const cp_ctf_range *cp_ctf_find_range(const cp_ctf_type *type, uint64_t value);

/* Rounds as Babeltrace does. */
static inline uint64_t cp_ctf_cycles_to_ns(uint64_t frequency, uint64_t cycles)
{
	return frequency == CP_CTF_NS_PER_S ? cycles
					    : (uint64_t)(1e9 * (double)cycles / (double)frequency);
}

/* `cycles` is at most `max_cycles`. */
static inline int64_t cp_ctf_time_ns(const cp_ctf_clock *clock, uint64_t cycles)
{
	return clock->offset_ns + (int64_t)cp_ctf_cycles_to_ns(clock->frequency, cycles);
}

static inline uint64_t cp_ctf_align(uint64_t position, uint64_t alignment)
{
	return (position + alignment - 1) & -alignment;
}
