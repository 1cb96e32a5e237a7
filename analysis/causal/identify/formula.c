/* SPDX-License-Identifier: MIT */
#include "analysis/causal/identify/formula.h"

#include <string.h>

#define MAX_BYTES (64 << 20)
#define MAX_DEPTH 500
#define MAX_TEXT_LENGTH 100000

struct cp_algebra {
	const cp_diagram *diagram;
	GPtrArray *formulas;
	GPtrArray *terms;
	size_t bytes;
	size_t depth;
};

typedef struct {
	const cp_diagram *diagram;
	GString *text;
	/* How many variables of each node are in scope. Each but the first gets a prime. */
	size_t *uses;
} writer;

static void free_formula(void *data)
{
	cp_formula *formula = data;

	g_ptr_array_unref(formula->above);
	g_ptr_array_unref(formula->below);
	g_free(formula);
}

static void free_term(void *data)
{
	cp_term *term = data;

	g_free(term->summed);
	g_free(term->mentions);
	g_free(term);
}

cp_algebra *cp_algebra_new(const cp_diagram *diagram)
{
	cp_algebra *algebra = g_new0(cp_algebra, 1);

	algebra->diagram = diagram;
	algebra->formulas = g_ptr_array_new_with_free_func(free_formula);
	algebra->terms = g_ptr_array_new_with_free_func(free_term);
	cp_formula_one(algebra);
	return algebra;
}

void cp_algebra_free(cp_algebra *algebra)
{
	if (algebra) {
		g_ptr_array_unref(algebra->formulas);
		g_ptr_array_unref(algebra->terms);
		g_free(algebra);
	}
}

gboolean cp_algebra_is_exhausted(const cp_algebra *algebra)
{
	return algebra->bytes > MAX_BYTES || algebra->depth > MAX_DEPTH;
}

static cp_formula *new_formula(cp_algebra *algebra)
{
	cp_formula *formula = g_new(cp_formula, 1);

	formula->above = g_ptr_array_new();
	formula->below = g_ptr_array_new();
	g_ptr_array_add(algebra->formulas, formula);
	algebra->bytes += 4 * sizeof(cp_formula);
	return formula;
}

static cp_term *new_term(cp_algebra *algebra, cp_members *mentions)
{
	cp_term *term = g_new0(cp_term, 1);

	term->mentions = mentions;
	g_ptr_array_add(algebra->terms, term);
	algebra->bytes += 2 * cp_diagram_count(algebra->diagram);
	return term;
}

const cp_formula *cp_formula_one(cp_algebra *algebra)
{
	return algebra->formulas->len > 0 ? algebra->formulas->pdata[0] : new_formula(algebra);
}

const cp_formula *cp_formula_conditional(cp_algebra *algebra, size_t node, const cp_members *given)
{
	cp_formula *formula = new_formula(algebra);
	cp_term *term = new_term(algebra, cp_members_copy(algebra->diagram, given));

	term->node = node;
	term->mentions[node] = TRUE;
	g_ptr_array_add(formula->above, term);
	return formula;
}

static void add_or_cancel(cp_algebra *algebra, const GPtrArray *terms, GPtrArray *side,
			  GPtrArray *other_side)
{
	algebra->bytes += terms->len * sizeof(void *);
	for (size_t index = 0; index < terms->len; index++) {
		if (!g_ptr_array_remove(other_side, terms->pdata[index])) {
			g_ptr_array_add(side, terms->pdata[index]);
		}
	}
}

const cp_formula *cp_formula_times(cp_algebra *algebra, const cp_formula *left,
				   const cp_formula *right)
{
	cp_formula *product;

	if (cp_algebra_is_exhausted(algebra)) {
		return cp_formula_one(algebra);
	}
	product = new_formula(algebra);
	add_or_cancel(algebra, left->above, product->above, product->below);
	add_or_cancel(algebra, left->below, product->below, product->above);
	add_or_cancel(algebra, right->above, product->above, product->below);
	add_or_cancel(algebra, right->below, product->below, product->above);
	return product;
}

const cp_formula *cp_formula_over(cp_algebra *algebra, const cp_formula *left,
				  const cp_formula *right)
{
	return cp_formula_times(algebra, left,
				&(cp_formula){.above = right->below, .below = right->above});
}

static const cp_term *term_at(const cp_formula *formula, size_t index)
{
	return index < formula->above->len ? formula->above->pdata[index]
					   : formula->below->pdata[index - formula->above->len];
}

static size_t term_count(const cp_formula *formula)
{
	return formula->above->len + formula->below->len;
}

cp_members *cp_formula_mentions(const cp_algebra *algebra, const cp_formula *formula)
{
	cp_members *mentions = cp_members_none(algebra->diagram);

	for (size_t index = 0; index < term_count(formula); index++) {
		cp_members_add(algebra->diagram, mentions, term_at(formula, index)->mentions);
	}
	return mentions;
}

static cp_term *new_sum(cp_algebra *algebra, const cp_formula *body, size_t node)
{
	cp_term *sum = new_term(algebra, cp_formula_mentions(algebra, body));
	const cp_term *inner = body->above->len == 1 ? body->above->pdata[0] : NULL;

	sum->mentions[node] = FALSE;
	sum->summed = cp_members_only(algebra->diagram, node);
	sum->body = body;
	if (inner && inner->body && body->below->len == 0) {
		cp_members_add(algebra->diagram, sum->summed, inner->summed);
		sum->body = inner->body;
	}
	for (size_t index = 0; index < term_count(sum->body); index++) {
		sum->depth = MAX(sum->depth, term_at(sum->body, index)->depth + 1);
	}
	algebra->depth = MAX(algebra->depth, sum->depth);
	return sum;
}

/* Whether `node` is only the subject of one distribution, which may lie within a sum. */
static gboolean sums_to_one(const cp_formula *formula, size_t node)
{
	size_t count = 0;

	for (size_t index = 0; index < term_count(formula); index++) {
		const cp_term *term = term_at(formula, index);

		if (term->mentions[node] &&
		    (count++ > 0 || index >= formula->above->len ||
		     (term->body ? !sums_to_one(term->body, node) : term->node != node))) {
			return FALSE;
		}
	}
	return count == 1;
}

static const cp_formula *sum_within(cp_algebra *algebra, const cp_term *sum, size_t node)
{
	const cp_formula *formula = cp_formula_sum(algebra, sum->body, node);

	for (size_t place = cp_diagram_count(algebra->diagram); place-- > 0;) {
		const size_t summed = cp_diagram_order(algebra->diagram)[place];

		formula = sum->summed[summed] ? cp_formula_sum(algebra, formula, summed) : formula;
	}
	return formula;
}

const cp_formula *cp_formula_sum(cp_algebra *algebra, const cp_formula *formula, size_t node)
{
	cp_formula *inside;
	cp_formula *outside;

	if (cp_algebra_is_exhausted(algebra)) {
		return cp_formula_one(algebra);
	}
	inside = new_formula(algebra);
	outside = new_formula(algebra);
	algebra->bytes += term_count(formula) * sizeof(void *);
	for (size_t index = 0; index < term_count(formula); index++) {
		const cp_term *term = term_at(formula, index);
		const cp_formula *part = term->mentions[node] ? inside : outside;

		g_ptr_array_add(index < formula->above->len ? part->above : part->below,
				(void *)term);
	}
	if (!sums_to_one(inside, node)) {
		g_ptr_array_add(outside->above, new_sum(algebra, inside, node));
	} else if (term_at(inside, 0)->body) {
		return cp_formula_times(algebra, outside,
					sum_within(algebra, term_at(inside, 0), node));
	}
	return outside;
}

static void write_variable(const writer *state, size_t node)
{
	const char *name = cp_graph_name(cp_diagram_graph(state->diagram), node);

	g_string_append_printf(state->text, strpbrk(name, " ,|()[]{}'") ? "\"%s\"" : "%s", name);
	for (size_t use = 1; use < state->uses[node]; use++) {
		g_string_append_c(state->text, '\'');
	}
}

static void write_variables(const writer *state, const cp_members *nodes, size_t except,
			    const char *before_first)
{
	const char *separator = before_first;

	for (size_t place = 0; place < cp_diagram_count(state->diagram); place++) {
		const size_t node = cp_diagram_order(state->diagram)[place];

		if (nodes[node] && node != except) {
			g_string_append(state->text, separator);
			write_variable(state, node);
			separator = ", ";
		}
	}
}

static void write_formula(const writer *state, const cp_formula *formula);

static void write_term(const writer *state, const cp_term *term)
{
	if (!term->body) {
		g_string_append(state->text, "P(");
		write_variable(state, term->node);
		write_variables(state, term->mentions, term->node, " | ");
		g_string_append_c(state->text, ')');
		return;
	}
	for (size_t node = 0; node < cp_diagram_count(state->diagram); node++) {
		state->uses[node] += term->summed[node];
	}
	write_variables(state, term->summed, CP_NO_NODE, "sum_{");
	g_string_append(state->text, "} [");
	write_formula(state, term->body);
	g_string_append_c(state->text, ']');
	for (size_t node = 0; node < cp_diagram_count(state->diagram); node++) {
		state->uses[node] -= term->summed[node];
	}
}

static void write_product(const writer *state, const GPtrArray *terms)
{
	g_string_append(state->text, terms->len == 0 ? "1" : "");
	for (size_t index = 0; index < terms->len && state->text->len <= MAX_TEXT_LENGTH; index++) {
		g_string_append(state->text, index > 0 ? " " : "");
		write_term(state, terms->pdata[index]);
	}
}

static void write_formula(const writer *state, const cp_formula *formula)
{
	write_product(state, formula->above);
	if (formula->below->len > 0) {
		g_string_append(state->text, formula->below->len > 1 ? " / (" : " / ");
		write_product(state, formula->below);
		g_string_append(state->text, formula->below->len > 1 ? ")" : "");
	}
}

char *cp_formula_text(const cp_algebra *algebra, const cp_formula *formula)
{
	g_autofree cp_members *free_nodes = cp_formula_mentions(algebra, formula);
	g_autofree size_t *uses = g_new(size_t, cp_diagram_count(algebra->diagram));
	const writer state = {algebra->diagram, g_string_new(NULL), uses};

	for (size_t node = 0; node < cp_diagram_count(algebra->diagram); node++) {
		uses[node] = free_nodes[node];
	}
	write_formula(&state, formula);
	return g_string_free(state.text,
			     state.text->len > MAX_TEXT_LENGTH || cp_algebra_is_exhausted(algebra));
}
