// What the tests on the way to a block say about values, and which further tests that decides.
#include "opt/emitter.h"
#include "opt/fold_doubles.h"

// A value may have a fact for each of thousands of cases or loops, so a question reads only the newest.
enum { MOST_FACTS_READ = 128, MOST_TYPES_TRIED = 32 };

// A newer fact includes the older ones that dominate it, so the first that applies is the best.
Type type_in(const Node *node, const Block *block) {
    unsigned read = 0, tried = 0;
    for (const Fact *fact = node->facts; fact && read++ < MOST_FACTS_READ; fact = fact->next) {
        if (fact->other) continue;
        if (block_dominates(fact->block, block)) return fact->type;
        if (++tried == MOST_TYPES_TRIED) break;
    }
    return node->type;
}

Node *only_value_of(Emitter *emitter, Kind kind, Type type) {
    if (kind == KIND_REFERENCE) return type.always_null ? constant_null(emitter->graph) : NULL;
    return kind_is_integer(kind) && type.minimum == type.maximum ? constant_of(emitter->graph, kind, type.minimum)
                                                                 : NULL;
}

Node *sharpened(Emitter *emitter, Node *node) {
    Node *only = node->facts ? only_value_of(emitter, node->kind, type_here(emitter, node)) : NULL;
    return only ? only : node;
}

static void add_fact(Emitter *emitter, Node *node, Fact fact) {
    if (node_has(node, IS_CONSTANT) || is_unreachable(emitter)) return;
    fact.next = node->facts;
    fact.block = emitter->block;
    node->facts = arena_duplicate(emitter->graph->arena, &fact, sizeof fact);
}

void learn_type(Emitter *emitter, Node *node, Type type) {
    Type before = type_here(emitter, node), after = type_intersection(node->kind, before, type);
    if (!type_equals(node->kind, before, after)) add_fact(emitter, node, (Fact){.type = after});
}

static void learn_class(Emitter *emitter, Node *object, Type type) {
    type = type_intersection(KIND_REFERENCE, type_here(emitter, object), type);
    add_fact(emitter, object, (Fact){.type = type, .from_class_test = true});
}

static void learn_relation(Emitter *emitter, Test test) {
    add_fact(emitter, test.left, (Fact){.other = test.right, .relation = test.relation});
    add_fact(emitter, test.right, (Fact){.other = test.left, .relation = relation_swapped(test.relation)});
}

static void learn_of_references(Emitter *emitter, Test test) {
    if (test.relation == WHEN_EQUAL) {
        Type left = type_here(emitter, test.left), right = type_here(emitter, test.right);
        if (right.class)
            learn_class(emitter, test.left, right);
        else
            learn_type(emitter, test.left, right);
        if (left.class && !is_constant(test.right)) learn_class(emitter, test.right, left);
    } else if (is_constant(test.right)) {
        learn_type(emitter, test.left, type_non_null(type_of_class(NULL)));
    }
    if (!is_constant(test.right)) learn_relation(emitter, test);
}

// Class tests are comparisons of integers, which say something of the object behind them.
static void learn_of_classes(Emitter *emitter, Test test) {
    Node *left = test.left, *right = test.right;
    if (left->operation == IR_CLASS_OF && test.relation == WHEN_EQUAL) {
        learn_class(emitter, left->inputs[0],
                    right->operation == IR_CLASS ? type_exactly(right->class) : type_of_class(NULL));
        if (right->operation == IR_CLASS_OF) learn_class(emitter, right->inputs[0], type_of_class(NULL));
    }
    if (left->operation == IR_IS_SUBTYPE && left->inputs[0]->operation == IR_CLASS_OF &&
        type_here(emitter, left).minimum) {
        Node *super = left->inputs[1];
        learn_class(emitter, left->inputs[0]->inputs[0],
                    type_of_class(super->operation == IR_CLASS ? super->class : NULL));
    }
}

static void learn_at_most(Emitter *emitter, Node *small, Node *large, bool strictly) {
    Type low = type_here(emitter, small), high = type_here(emitter, large);
    if (low.minimum >= high.maximum && strictly) return;
    learn_type(emitter, small, type_range(low.minimum, high.maximum - strictly));
    learn_type(emitter, large, type_range(low.minimum + strictly, high.maximum));
}

static void learn_of_integers(Emitter *emitter, Test test) {
    if (test.relation & WHEN_UNSIGNED) {
        if (test.relation & WHEN_GREATER) test = test_swapped(test);
        Type bound = type_here(emitter, test.right);
        if (bound.minimum < 0) return learn_relation(emitter, test);
        learn_type(emitter, test.left, type_range(0, bound.maximum));
        test.relation &= ~WHEN_UNSIGNED;
    }
    bool strictly = !(test.relation & WHEN_EQUAL);
    if (!(test.relation & WHEN_GREATER)) learn_at_most(emitter, test.left, test.right, strictly);
    if (!(test.relation & WHEN_LESS)) learn_at_most(emitter, test.right, test.left, strictly);
    bool is_captured = is_constant(test.left) || is_constant(test.right);
    if (test.relation == WHEN_NOT_EQUAL && is_constant(test.right)) {
        Type range = type_here(emitter, test.left);
        int64_t excluded = test.right->bits;
        is_captured = range.minimum < range.maximum && (range.minimum == excluded || range.maximum == excluded);
        if (is_captured)
            learn_type(
                emitter, test.left,
                type_range(range.minimum + (range.minimum == excluded), range.maximum - (range.maximum == excluded)));
    }
    if (!is_captured) learn_relation(emitter, test);
}

void learn_test(Emitter *emitter, Test test) {
    if (test.left->kind == KIND_REFERENCE) {
        learn_of_references(emitter, test);
    } else if (kind_is_integer(test.left->kind)) {
        learn_of_integers(emitter, test);
        learn_of_classes(emitter, test);
    }
}

// The functions below give the outcomes that are still possible, as the bits of a Relation.

static unsigned outcomes_by_facts(const Emitter *emitter, const Node *left, const Node *right, bool is_unsigned) {
    unsigned outcomes = WHEN_ORDERED, read = 0;
    for (const Fact *fact = left->facts; fact && read++ < MOST_FACTS_READ; fact = fact->next) {
        if (fact->other != right || !block_dominates(fact->block, emitter->block)) continue;
        if ((bool)(fact->relation & WHEN_UNSIGNED) == is_unsigned || fact->relation == WHEN_EQUAL)
            outcomes &= fact->relation;
        else if (!(fact->relation & WHEN_EQUAL))
            outcomes &= WHEN_NOT_EQUAL;
    }
    return outcomes;
}

static unsigned outcomes_by_ranges(Type left, Type right) {
    return (left.minimum < right.maximum ? WHEN_LESS : 0) | (left.maximum > right.minimum ? WHEN_GREATER : 0) |
           (left.minimum <= right.maximum && right.minimum <= left.maximum ? WHEN_EQUAL : 0);
}

static unsigned signed_outcomes(const Emitter *emitter, Node *left, Node *right, unsigned depth);

// Recognises values that are made so as to be no greater than another: x - 1, x & mask, x % n, x >> k and min(x, y).
static unsigned outcomes_by_construction(const Emitter *emitter, Node *left, Node *right, unsigned depth) {
    if (!depth || !node_has(left, IS_PURE) || left->input_count != 2) return WHEN_ORDERED;
    Node *first = left->inputs[0], *second = left->inputs[1];
    Node *bounds[2] = {NULL, NULL};
    bool strictly = false;
    switch (left->operation) {
    case IR_ADD:
        strictly = is_constant(second) && second->bits < 0 &&
                   type_here(emitter, first).minimum >= type_of_kind(left->kind).minimum - second->bits;
        if (strictly) bounds[0] = first;
        break;
    case IR_REMAINDER:
        strictly = type_here(emitter, second).minimum > 0;
        if (strictly) bounds[0] = second;
        break;
    case IR_AND:
        if (type_here(emitter, second).minimum >= 0) bounds[1] = second;
        __attribute__((fallthrough));
    case IR_SHIFT_RIGHT:
    case IR_SHIFT_RIGHT_UNSIGNED:
        if (type_here(emitter, first).minimum >= 0) bounds[0] = first;
        break;
    case IR_MINIMUM: bounds[0] = first, bounds[1] = second; break;
    default: break;
    }
    unsigned result = WHEN_ORDERED;
    for (unsigned i = 0; i < 2; i++) {
        unsigned outcomes = bounds[i] ? signed_outcomes(emitter, bounds[i], right, depth - 1) : WHEN_ORDERED;
        if (!(outcomes & WHEN_GREATER)) result &= strictly ? WHEN_LESS : outcomes | WHEN_LESS;
    }
    return result;
}

static unsigned signed_outcomes(const Emitter *emitter, Node *left, Node *right, unsigned depth) {
    if (left == right) return WHEN_EQUAL;
    unsigned outcomes = outcomes_by_ranges(type_here(emitter, left), type_here(emitter, right)) &
                        outcomes_by_facts(emitter, left, right, false);
    if (is_constant(right) || !(outcomes & (outcomes - 1))) return outcomes;
    return outcomes & outcomes_by_construction(emitter, left, right, depth);
}

static bool are_different_classes(const Emitter *emitter, Node *left, Node *right) {
    if (right->operation != IR_CLASS) return false;
    if (left->operation != IR_CLASS_OF) return left->operation == IR_CLASS;
    Type type = type_here(emitter, left->inputs[0]);
    return type.class && (type.exact ? type.class != right->class : !class_is_subtype(right->class, type.class));
}

static unsigned integer_outcomes(const Emitter *emitter, Test test) {
    enum { SEARCH_DEPTH = 2 };
    unsigned outcomes = signed_outcomes(emitter, test.left, test.right, SEARCH_DEPTH);
    if (outcomes != WHEN_EQUAL && are_different_classes(emitter, test.left, test.right)) outcomes &= WHEN_NOT_EQUAL;
    if (!(test.relation & WHEN_UNSIGNED) || outcomes == WHEN_EQUAL) return outcomes;
    Type left = type_here(emitter, test.left), right = type_here(emitter, test.right);
    if ((left.minimum >= 0 && right.minimum >= 0) || (left.maximum < 0 && right.maximum < 0)) return outcomes;
    if (left.maximum < 0 && right.minimum >= 0) return WHEN_GREATER;
    if (left.minimum >= 0 && right.maximum < 0) return WHEN_LESS;
    if (right.minimum >= 0 && !(outcomes & WHEN_LESS)) return outcomes | WHEN_GREATER;
    if (is_constant_of(test.right, 0)) return WHEN_GREATER_OR_EQUAL;
    return outcomes_by_facts(emitter, test.left, test.right, true);
}

// Whether the value existed before any allocation in this code.
static bool is_older(const Node *node) { return node->operation == IR_PARAMETER || node->operation == IR_OBJECT; }

static unsigned reference_outcomes(const Emitter *emitter, Node *left, Node *right) {
    Type first = type_here(emitter, left), second = type_here(emitter, right);
    if (left == right || (first.always_null && second.always_null)) return WHEN_EQUAL;
    bool differ =
        (first.non_null && second.always_null) || (first.always_null && second.non_null) ||
        (left->operation == IR_OBJECT && right->operation == IR_OBJECT) ||
        (is_allocation(left) && (is_allocation(right) || is_older(right))) ||
        (is_allocation(right) && is_older(left)) ||
        ((first.non_null || second.non_null) && second.class && type_is_instance(first, second.class) == NEVER);
    return differ ? WHEN_NOT_EQUAL : outcomes_by_facts(emitter, left, right, false);
}

static unsigned floating_outcomes(Node *left, Node *right) {
    if (!is_constant(left) || !is_constant(right)) return WHEN_ORDERED | WHEN_UNORDERED;
    double a = floating_value(left), b = floating_value(right);
    return a < b ? WHEN_LESS : a > b ? WHEN_GREATER : a == b ? WHEN_EQUAL : WHEN_UNORDERED;
}

static bool holds_for(Relation relation, int64_t left, int64_t right) {
    bool less = relation & WHEN_UNSIGNED ? (uint64_t)left < (uint64_t)right : left < right;
    return relation & (left == right ? WHEN_EQUAL : less ? WHEN_LESS : WHEN_GREATER);
}

static Node *class_behind_mirror(Emitter *emitter, Node *mirror) {
    if (mirror->operation == IR_MIRROR_OF) return mirror->inputs[0];
    bool is_known = mirror->operation == IR_OBJECT && mirror->object->mirrored;
    return is_known ? constant_class(emitter->graph, mirror->object->mirrored) : NULL;
}

static Node *int_behind_long(Emitter *emitter, Node *value) {
    if (is_constant(value) && value->bits == (int32_t)value->bits)
        return constant_int(emitter->graph, (int32_t)value->bits);
    return value->operation == IR_CONVERT && value->inputs[0]->kind == KIND_INT ? value->inputs[0] : NULL;
}

// Looks through an operand to the comparison that it stands for. The new relation may hold for no outcome or for all.
static bool unwrap(Emitter *emitter, Test *test) {
    Node *left = test->left, *right = test->right;
    if (left->operation == IR_COMPARE && is_constant(right)) {
        unsigned relation = 0;
        for (int result = -1; result <= 1; result++)
            if (holds_for(test->relation, result, right->bits)) relation |= WHEN_LESS << (result + 1);
        if (kind_is_floating(left->inputs[0]->kind) && holds_for(test->relation, left->bits, right->bits))
            relation |= WHEN_UNORDERED;
        if (relation == WHEN_UNORDERED || (relation == WHEN_ORDERED && kind_is_floating(left->inputs[0]->kind)))
            return false;
        *test = (Test){relation, left->inputs[0], left->inputs[1]};
        return true;
    }
    if (left->operation == IR_SELECT && kind_is_integer(left->kind) && is_constant(right) &&
        is_constant(left->inputs[2]) && is_constant(left->inputs[3])) {
        bool if_true = holds_for(test->relation, left->inputs[2]->bits, right->bits);
        if (if_true == holds_for(test->relation, left->inputs[3]->bits, right->bits)) return false;
        *test = if_true ? test_of(left) : test_negated(test_of(left));
        return true;
    }
    if (left->kind == KIND_DOUBLE) return fold_double_test(emitter, test);
    Node *(*behind)(Emitter *, Node *) = left->operation == IR_MIRROR_OF ? class_behind_mirror
                                         : left->operation == IR_CONVERT && left->kind == KIND_LONG ? int_behind_long
                                                                                                    : NULL;
    if (!behind || !(left = behind(emitter, left)) || !(right = behind(emitter, right))) return false;
    *test = (Test){test->relation, left, right};
    return true;
}

Verdict decide(Emitter *emitter, Test *test) {
    do {
        test->left = sharpened(emitter, node_resolved(test->left));
        test->right = sharpened(emitter, node_resolved(test->right));
        if (node_has(test->left, IS_CONSTANT) && !node_has(test->right, IS_CONSTANT)) *test = test_swapped(*test);
    } while (unwrap(emitter, test));
    Kind kind = test->left->kind;
    unsigned outcomes = kind == KIND_REFERENCE   ? reference_outcomes(emitter, test->left, test->right)
                        : kind_is_floating(kind) ? floating_outcomes(test->left, test->right)
                                                 : integer_outcomes(emitter, *test);
    return !(outcomes & ~test->relation) ? ALWAYS : !(outcomes & test->relation) ? NEVER : SOMETIMES;
}
