/* SPDX-License-Identifier: MIT */
#include "sink/samples/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "sink/calls/debug-info.h"

#define WORD 8
#define MAX_SAVED 12
#define MAX_OPERANDS 8
#define NONE (-1)

struct cp_architecture {
	const char *machine;
	/* By perf's number of a register (asm/perf_regs.h), DWARF's. */
	int numbers[CP_MAX_REGISTERS];
	int perf_count;
	int program_counter;
	int stack_pointer;
	int frame_pointer;
	/* The return address, then the registers that a callee must keep. */
	int saved[MAX_SAVED];
	size_t saved_count;
	/* arm64 signs return addresses in their upper bits. */
	uint64_t address_mask;
};

static const cp_architecture architectures[] = {
	{
		.machine = "x86_64",
		.numbers = {0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
			    NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15},
		.perf_count = 24,
		.program_counter = 16,
		.stack_pointer = 7,
		.frame_pointer = 6,
		.saved = {16, 3, 6, 12, 13, 14, 15},
		.saved_count = 7,
		.address_mask = UINT64_MAX,
	},
	{
		.machine = "aarch64",
		.numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
		.perf_count = 33,
		.program_counter = 32,
		.stack_pointer = 31,
		.frame_pointer = 29,
		.saved = {30, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29},
		.saved_count = 12,
		.address_mask = (UINT64_C(1) << 48) - 1,
	},
};

typedef struct {
	Dwarf_Op *operations;
	size_t count;
	/* libdw writes short expressions here. */
	Dwarf_Op room[3];
} dwarf_expression;

struct cp_unwind_rule {
	/* The expressions point into it. */
	Dwarf_Frame *frame;
	bool is_signal;
	dwarf_expression frame_address;
	/* An empty one leaves its register as it is, or says that there is no caller. */
	dwarf_expression saved[MAX_SAVED];
};

const cp_architecture *cp_architecture_find(const char *machine)
{
	struct utsname own = {0};

	if (!machine) {
		uname(&own);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(architectures); index++) {
		if (g_str_equal(architectures[index].machine, machine ? machine : own.machine)) {
			return &architectures[index];
		}
	}
	return NULL;
}

static Dwarf_Frame *find_frame(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Addr bias = 0;
	Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);
	Dwarf_Frame *frame = NULL;

	if (table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0) {
		return frame;
	}
	table = dwfl_module_dwarf_cfi(module, &bias);
	return table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0 ? frame : NULL;
}

cp_unwind_rule *cp_unwind_rule_new(cp_binary *binary, uint64_t address,
				   const cp_architecture *architecture)
{
	cp_unwind_rule *rule = g_new0(cp_unwind_rule, 1);
	gboolean is_whole;

	rule->frame = find_frame(cp_binary_module(binary), address);
	is_whole = rule->frame &&
		   dwarf_frame_info(rule->frame, NULL, NULL, &rule->is_signal) >= 0 &&
		   dwarf_frame_cfa(rule->frame, &rule->frame_address.operations,
				   &rule->frame_address.count) == 0;
	for (size_t index = 0; is_whole && index < architecture->saved_count; index++) {
		dwarf_expression *saved = &rule->saved[index];

		is_whole =
			dwarf_frame_register(rule->frame, architecture->saved[index], saved->room,
					     &saved->operations, &saved->count) == 0;
	}
	if (!is_whole) {
		g_clear_pointer(&rule, cp_unwind_rule_free);
	}
	return rule;
}

void cp_unwind_rule_free(cp_unwind_rule *rule)
{
	if (rule) {
		free(rule->frame);
		g_free(rule);
	}
}

gboolean cp_unwinder_start(cp_unwinder *unwinder, const cp_architecture *architecture,
			   const cp_perf_chain *chain)
{
	cp_bytes words = chain->registers;

	if (!architecture || words.size == 0) {
		return FALSE;
	}
	*unwinder = (cp_unwinder){architecture, .is_interrupted = TRUE, .stack = chain->stack};
	for (int bit = 0; bit < architecture->perf_count; bit++) {
		const uint64_t value =
			(chain->register_mask >> bit) & 1 ? cp_bytes_read(&words, WORD) : 0;

		if (architecture->numbers[bit] != NONE) {
			unwinder->registers[architecture->numbers[bit]] = value;
		}
	}
	unwinder->address = unwinder->registers[architecture->program_counter];
	unwinder->stack_address = unwinder->registers[architecture->stack_pointer];
	return unwinder->address != 0 && unwinder->stack_address != 0;
}

/* FALSE if the word is not in the copy of the stack. */
static gboolean load(const cp_unwinder *unwinder, uint64_t address, uint64_t *word)
{
	const cp_bytes bytes =
		cp_bytes_slice(&unwinder->stack, address - unwinder->stack_address, WORD);

	if (!bytes.is_overrun) {
		*word = cp_bytes_peek(&bytes, 0, WORD);
	}
	return !bytes.is_overrun;
}

/* Whether the operation pushes a value. */
static gboolean find_operand(const cp_unwinder *unwinder, const Dwarf_Op *operation,
			     uint64_t frame_address, uint64_t *value)
{
	const uint8_t atom = operation->atom;

	if (atom == DW_OP_call_frame_cfa) {
		*value = frame_address;
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		*value = unwinder->registers[atom - DW_OP_breg0] + operation->number;
	} else if ((atom == DW_OP_bregx || atom == DW_OP_regx) &&
		   operation->number < CP_MAX_REGISTERS) {
		*value = unwinder->registers[operation->number] +
			 (atom == DW_OP_bregx ? operation->number2 : 0);
	} else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		*value = atom - DW_OP_lit0;
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		*value = operation->number;
	} else {
		return FALSE;
	}
	return TRUE;
}

/* The operators that linkers write for a procedure linkage table. */
static gboolean combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return TRUE;
	case DW_OP_and:
		*left &= right;
		return TRUE;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return TRUE;
	case DW_OP_shl:
		*left <<= right % 64;
		return TRUE;
	default:
		return FALSE;
	}
}

static gboolean evaluate(const cp_unwinder *unwinder, const dwarf_expression *expression,
			 uint64_t frame_address, uint64_t *result)
{
	uint64_t operands[MAX_OPERANDS] = {0};
	size_t count = 0;

	for (size_t index = 0; index < expression->count; index++) {
		const Dwarf_Op *operation = &expression->operations[index];
		gboolean is_done = count > 0;

		if (count < MAX_OPERANDS &&
		    find_operand(unwinder, operation, frame_address, &operands[count])) {
			count++;
			continue;
		}
		if (is_done && operation->atom == DW_OP_plus_uconst) {
			operands[count - 1] += operation->number;
		} else if (is_done && operation->atom == DW_OP_deref) {
			is_done = load(unwinder, operands[count - 1], &operands[count - 1]);
		} else if (is_done && operation->atom != DW_OP_stack_value) {
			count--;
			is_done = count > 0 &&
				  combine(operation->atom, &operands[count - 1], operands[count]);
		}
		if (!is_done) {
			return FALSE;
		}
	}
	*result = count > 0 ? operands[count - 1] : 0;
	return count > 0;
}

/* Leaves `value` as it is on failure. */
static gboolean restore(const cp_unwinder *unwinder, const dwarf_expression *expression,
			uint64_t frame_address, uint64_t *value)
{
	uint64_t result;
	uint8_t last;

	if (expression->count == 0) {
		return TRUE;
	}
	if (!evaluate(unwinder, expression, frame_address, &result)) {
		return FALSE;
	}
	last = expression->operations[expression->count - 1].atom;
	if (last == DW_OP_stack_value || last == DW_OP_regx) {
		*value = result;
		return TRUE;
	}
	return load(unwinder, result, value);
}

static cp_unwind_result follow_rule(cp_unwinder *unwinder, const cp_unwind_rule *rule)
{
	const cp_architecture *architecture = unwinder->architecture;
	uint64_t values[MAX_SAVED];
	uint64_t frame_address;

	/* For an undefined register, libdw gives an empty expression that is not NULL. */
	if (rule->saved[0].count == 0 && rule->saved[0].operations) {
		return CP_UNWIND_END;
	}
	if (!evaluate(unwinder, &rule->frame_address, 0, &frame_address)) {
		return CP_UNWIND_STUCK;
	}
	for (size_t index = 0; index < architecture->saved_count; index++) {
		values[index] = unwinder->registers[architecture->saved[index]];
		/* An epilogue has popped some registers already, which are then below the copy. */
		if (!restore(unwinder, &rule->saved[index], frame_address, &values[index]) &&
		    index == 0) {
			return CP_UNWIND_STUCK;
		}
	}
	for (size_t index = 0; index < architecture->saved_count; index++) {
		unwinder->registers[architecture->saved[index]] = values[index];
	}
	unwinder->registers[architecture->stack_pointer] = frame_address;
	return CP_UNWIND_CALLER;
}

/* On both architectures it points to the caller's frame pointer, and the return address follows. */
static cp_unwind_result follow_frame_pointer(cp_unwinder *unwinder)
{
	const cp_architecture *architecture = unwinder->architecture;
	uint64_t *registers = unwinder->registers;
	const uint64_t record = registers[architecture->frame_pointer];

	registers[architecture->stack_pointer] = record + WORD + WORD;
	return load(unwinder, record, &registers[architecture->frame_pointer]) &&
			       load(unwinder, record + WORD, &registers[architecture->saved[0]])
		       ? CP_UNWIND_CALLER
		       : CP_UNWIND_STUCK;
}

cp_unwind_result cp_unwinder_step(cp_unwinder *unwinder, const cp_unwind_rule *rule)
{
	const cp_architecture *architecture = unwinder->architecture;
	const uint64_t *stack_pointer = &unwinder->registers[architecture->stack_pointer];
	const uint64_t before = *stack_pointer;
	const cp_unwind_result result =
		rule ? follow_rule(unwinder, rule) : follow_frame_pointer(unwinder);

	/* Only a frame that was interrupted can have put nothing on the stack. */
	if (result == CP_UNWIND_CALLER &&
	    (*stack_pointer < before || (*stack_pointer == before && !unwinder->is_interrupted))) {
		return CP_UNWIND_STUCK;
	}
	unwinder->address =
		unwinder->registers[architecture->saved[0]] & architecture->address_mask;
	unwinder->is_interrupted = rule && rule->is_signal;
	return result == CP_UNWIND_CALLER && rule && unwinder->address == 0 ? CP_UNWIND_END
									    : result;
}
