/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/pag.h"

/* Paths can be exponentially many. Giving up on a search only leaves a circle in place. */
#define MAX_PATH_STEPS 5000

typedef enum {
	SEPARATOR_UNKNOWN,
	SEPARATOR_HAS_IT,
	SEPARATOR_LACKS_IT,
} membership;

/* A search for an uncovered path: one on which no node touches the next but one. */
typedef struct {
	const cp_pag *pag;
	/* Whether each edge must be o-o; otherwise it must only be able to point forwards. */
	gboolean needs_circles;
	size_t goal;
	size_t *nodes;
	size_t length;
	size_t steps;
} path_search;

/* A rule looks at the circle at `near`, on its edge with `far`. */
typedef gboolean (*orientation_rule)(cp_pag *pag, size_t near, size_t far);

cp_pag *cp_pag_new(size_t count)
{
	cp_pag *pag = g_new(cp_pag, 1);

	pag->count = count;
	pag->marks = g_new(guint8, count * count);
	pag->separators = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (size_t cell = 0; cell < count * count; cell++) {
		pag->marks[cell] = cell / count == cell % count ? CP_MARK_NONE : CP_MARK_CIRCLE;
	}
	return pag;
}

void cp_pag_free(cp_pag *pag)
{
	if (pag) {
		g_hash_table_unref(pag->separators);
		g_free(pag->marks);
		g_free(pag);
	}
}

gboolean cp_pag_decide(cp_pag *pag, size_t from, size_t to, cp_mark mark)
{
	if (cp_pag_mark(pag, from, to) != CP_MARK_CIRCLE) {
		return FALSE;
	}
	pag->marks[from * pag->count + to] = mark;
	return TRUE;
}

void cp_pag_forget_marks(cp_pag *pag)
{
	for (size_t cell = 0; cell < pag->count * pag->count; cell++) {
		pag->marks[cell] = pag->marks[cell] == CP_MARK_NONE ? CP_MARK_NONE : CP_MARK_CIRCLE;
	}
}

static void *pair_key(const cp_pag *pag, size_t left, size_t right)
{
	return GSIZE_TO_POINTER(MIN(left, right) * pag->count + MAX(left, right));
}

void cp_pag_cut(cp_pag *pag, size_t left, size_t right)
{
	pag->marks[left * pag->count + right] = CP_MARK_NONE;
	pag->marks[right * pag->count + left] = CP_MARK_NONE;
}

void cp_pag_separate(cp_pag *pag, size_t left, size_t right, const size_t *separator, size_t count)
{
	size_t *list = g_new(size_t, count + 1);

	for (size_t index = 0; index <= count; index++) {
		list[index] = index < count ? separator[index] : CP_NO_NODE;
	}
	g_hash_table_insert(pag->separators, pair_key(pag, left, right), list);
	cp_pag_cut(pag, left, right);
}

static membership look_in_separator(const cp_pag *pag, size_t left, size_t right, size_t node)
{
	const size_t *list = g_hash_table_lookup(pag->separators, pair_key(pag, left, right));

	if (!list) {
		return SEPARATOR_UNKNOWN;
	}
	while (*list != CP_NO_NODE && *list != node) {
		list++;
	}
	return *list == node ? SEPARATOR_HAS_IT : SEPARATOR_LACKS_IT;
}

static gboolean has_arrow(const cp_pag *pag, size_t from, size_t to)
{
	return cp_pag_mark(pag, from, to) == CP_MARK_ARROW;
}

static gboolean has_circle(const cp_pag *pag, size_t from, size_t to)
{
	return cp_pag_mark(pag, from, to) == CP_MARK_CIRCLE;
}

static gboolean has_tail(const cp_pag *pag, size_t from, size_t to)
{
	return cp_pag_mark(pag, from, to) == CP_MARK_TAIL;
}

/* Whether the data make `middle` no collider between two nodes that do not touch. */
static gboolean is_passage(const cp_pag *pag, size_t left, size_t middle, size_t right)
{
	return left != right && !cp_pag_joins(pag, left, right) &&
	       look_in_separator(pag, left, right, middle) == SEPARATOR_HAS_IT;
}

void cp_pag_orient_colliders(cp_pag *pag)
{
	for (size_t middle = 0; middle < pag->count; middle++) {
		for (size_t left = 0; left < pag->count; left++) {
			for (size_t right = 0; cp_pag_joins(pag, left, middle) && right < left;
			     right++) {
				if (cp_pag_joins(pag, right, middle) &&
				    look_in_separator(pag, left, right, middle) ==
					    SEPARATOR_LACKS_IT) {
					cp_pag_decide(pag, left, middle, CP_MARK_ARROW);
					cp_pag_decide(pag, right, middle, CP_MARK_ARROW);
				}
			}
		}
	}
}

static gboolean make_parent(cp_pag *pag, size_t from, size_t to)
{
	cp_pag_decide(pag, from, to, CP_MARK_ARROW);
	return cp_pag_decide(pag, to, from, CP_MARK_TAIL);
}

/* Rule 1: other *-> near o-* far, unshielded. */
static gboolean avoid_new_collider(cp_pag *pag, size_t near, size_t far)
{
	for (size_t other = 0; other < pag->count; other++) {
		if (has_arrow(pag, other, near) && is_passage(pag, other, near, far)) {
			return make_parent(pag, near, far);
		}
	}
	return FALSE;
}

/* Rule 2: far --> other *-> near, or far *-> other --> near. */
static gboolean avoid_cycle(cp_pag *pag, size_t near, size_t far)
{
	for (size_t other = 0; other < pag->count; other++) {
		if (has_arrow(pag, far, other) && has_arrow(pag, other, near) &&
		    (has_tail(pag, other, far) || has_tail(pag, near, other))) {
			return cp_pag_decide(pag, far, near, CP_MARK_ARROW);
		}
	}
	return FALSE;
}

/* Rule 3: left *-> near <-* right, and left *-o far o-* right, unshielded. */
static gboolean complete_diamond(cp_pag *pag, size_t near, size_t far)
{
	for (size_t left = 0; left < pag->count; left++) {
		if (!has_arrow(pag, left, near) || !has_circle(pag, left, far)) {
			continue;
		}
		for (size_t right = 0; right < left; right++) {
			if (has_arrow(pag, right, near) && has_circle(pag, right, far) &&
			    is_passage(pag, left, far, right)) {
				return cp_pag_decide(pag, far, near, CP_MARK_ARROW);
			}
		}
	}
	return FALSE;
}

/* Rule 4: a path to `near` of colliders that are parents of `far`, from a node that is apart. */
static gboolean discriminate(cp_pag *pag, size_t near, size_t far)
{
	g_autofree size_t *queue = g_new(size_t, pag->count);
	/* For each node reached, the neighbour of `near` that the path goes through, plus one. */
	g_autofree size_t *gate = g_new0(size_t, pag->count);
	size_t length = 0;

	for (size_t node = 0; node < pag->count; node++) {
		if (has_arrow(pag, near, node) && cp_pag_is_parent(pag, node, far)) {
			queue[length++] = node;
			gate[node] = node + 1;
		}
	}
	for (size_t next = 0; next < length; next++) {
		const size_t collider = queue[next];

		for (size_t node = 0; node < pag->count; node++) {
			if (node == near || gate[node] || !has_arrow(pag, node, collider)) {
				continue;
			}
			if (look_in_separator(pag, node, far, near) == SEPARATOR_HAS_IT) {
				return make_parent(pag, near, far);
			}
			if (look_in_separator(pag, node, far, near) == SEPARATOR_LACKS_IT) {
				cp_pag_decide(pag, gate[collider] - 1, near, CP_MARK_ARROW);
				cp_pag_decide(pag, near, far, CP_MARK_ARROW);
				return cp_pag_decide(pag, far, near, CP_MARK_ARROW);
			}
			if (has_arrow(pag, collider, node) && cp_pag_is_parent(pag, node, far)) {
				queue[length++] = node;
				gate[node] = gate[collider];
			}
		}
	}
	return FALSE;
}

static gboolean can_extend(const path_search *search, size_t next)
{
	const cp_pag *pag = search->pag;
	const size_t last = search->nodes[search->length - 1];

	if (!cp_pag_joins(pag, last, next) || has_arrow(pag, next, last) ||
	    has_tail(pag, last, next) ||
	    (search->needs_circles &&
	     !(has_circle(pag, last, next) && has_circle(pag, next, last))) ||
	    (search->length > 1 &&
	     !is_passage(pag, search->nodes[search->length - 2], last, next))) {
		return FALSE;
	}
	for (size_t index = 0; index < search->length; index++) {
		if (search->nodes[index] == next) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Tries to reach the goal by way of `next`. On success the path is left in the search. */
static gboolean extend(path_search *search, size_t next)
{
	if (!can_extend(search, next) || search->steps++ > MAX_PATH_STEPS) {
		return FALSE;
	}
	if (next == search->goal && search->needs_circles &&
	    !is_passage(search->pag, search->nodes[search->length - 1], next, search->nodes[0])) {
		return FALSE;
	}
	search->nodes[search->length++] = next;
	if (next == search->goal || extend(search, search->goal)) {
		return TRUE;
	}
	for (size_t node = 0; node < search->pag->count; node++) {
		if (extend(search, node)) {
			return TRUE;
		}
	}
	search->length--;
	return FALSE;
}

static gboolean has_forward_path(const cp_pag *pag, size_t start, size_t second, size_t goal)
{
	g_autofree size_t *nodes = g_new(size_t, pag->count);
	path_search search = {.pag = pag, .goal = goal, .nodes = nodes, .length = 1};

	nodes[0] = start;
	return extend(&search, second);
}

/* Rule 5: a cycle of o-o edges without a chord can only come from selection. */
static gboolean flatten_circle_cycle(cp_pag *pag, size_t near, size_t far)
{
	g_autofree size_t *nodes = g_new(size_t, pag->count);

	nodes[0] = near;
	for (size_t second = 0; has_circle(pag, near, far) && second < pag->count; second++) {
		path_search search = {pag, TRUE, far, nodes, 1, 0};

		if (!is_passage(pag, second, near, far) || !extend(&search, second)) {
			continue;
		}
		for (size_t index = 0; index < search.length; index++) {
			const size_t next = nodes[(index + 1) % search.length];

			cp_pag_decide(pag, nodes[index], next, CP_MARK_TAIL);
			cp_pag_decide(pag, next, nodes[index], CP_MARK_TAIL);
		}
		return TRUE;
	}
	return FALSE;
}

/* Rule 6: other --- near o-* far. Rule 7: other --o near o-* far, unshielded. */
static gboolean spread_tail(cp_pag *pag, size_t near, size_t far)
{
	for (size_t other = 0; other < pag->count; other++) {
		if (other != far && has_tail(pag, near, other) &&
		    (has_tail(pag, other, near) ||
		     (has_circle(pag, other, near) && is_passage(pag, other, near, far)))) {
			return cp_pag_decide(pag, far, near, CP_MARK_TAIL);
		}
	}
	return FALSE;
}

/* Rule 8: near o-> far, and near --> other --> far or near --o other --> far. */
static gboolean follow_chain(cp_pag *pag, size_t near, size_t far)
{
	for (size_t other = 0; has_arrow(pag, near, far) && other < pag->count; other++) {
		if (has_tail(pag, other, near) && !has_tail(pag, near, other) &&
		    cp_pag_is_parent(pag, other, far)) {
			return make_parent(pag, near, far);
		}
	}
	return FALSE;
}

/* Rule 9: near o-> far, and an uncovered path between them that starts away from `far`. */
static gboolean follow_detour(cp_pag *pag, size_t near, size_t far)
{
	for (size_t second = 0; has_arrow(pag, near, far) && second < pag->count; second++) {
		if (is_passage(pag, second, near, far) &&
		    has_forward_path(pag, near, second, far)) {
			return make_parent(pag, near, far);
		}
	}
	return FALSE;
}

/* Rule 10: near o-> far, and uncovered paths to two parents of `far` that start apart. */
static gboolean follow_fork(cp_pag *pag, size_t near, size_t far)
{
	typedef struct {
		size_t second;
		size_t parent;
	} route;
	g_autoptr(GArray) routes = g_array_new(FALSE, FALSE, sizeof(route));

	for (size_t parent = 0; has_arrow(pag, near, far) && parent < pag->count; parent++) {
		for (size_t second = 0; cp_pag_is_parent(pag, parent, far) && second < pag->count;
		     second++) {
			const route found = {second, parent};

			if (second == far || !cp_pag_joins(pag, near, second) ||
			    !has_forward_path(pag, near, second, parent)) {
				continue;
			}
			for (size_t index = 0; index < routes->len; index++) {
				const route other = g_array_index(routes, route, index);

				if (other.parent != parent &&
				    is_passage(pag, other.second, near, second)) {
					return make_parent(pag, near, far);
				}
			}
			g_array_append_val(routes, found);
		}
	}
	return FALSE;
}

static gboolean apply_everywhere(cp_pag *pag, orientation_rule apply)
{
	gboolean has_changed = FALSE;

	for (size_t near = 0; near < pag->count; near++) {
		for (size_t far = 0; far < pag->count; far++) {
			has_changed |= has_circle(pag, far, near) && apply(pag, near, far);
		}
	}
	return has_changed;
}

void cp_pag_apply_rules(cp_pag *pag)
{
	static const orientation_rule rules[] = {
		avoid_new_collider, avoid_cycle,          complete_diamond,
		discriminate,       flatten_circle_cycle, spread_tail,
		follow_chain,       follow_detour,        follow_fork,
	};

	/* A later rule is sound only once the earlier ones have nothing left to do. */
	for (size_t index = 0; index < G_N_ELEMENTS(rules);) {
		index = apply_everywhere(pag, rules[index]) ? 0 : index + 1;
	}
}
