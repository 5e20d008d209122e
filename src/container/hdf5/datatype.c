#include "container/hdf5/datatype.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum {
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_TIME,
    CLASS_STRING,
    CLASS_BITS,
    CLASS_OPAQUE,
    CLASS_COMPOUND,
    CLASS_REFERENCE,
    CLASS_ENUM,
    CLASS_VARIABLE,
    CLASS_ARRAY,
    CLASS_COMPLEX
};
enum { MAX_NESTING = 8 };

typedef struct parser {
    pf_h5_cursor *in; /* any damage is recorded as an overrun */
    unsigned depth;
    bool out_of_memory;
} parser;

static pf_h5_type parse(parser *p, pf_h5_members *members);

static void set_number(pf_h5_type *type, pinfeed_dtype dtype, bool big_endian) {
    if (dtype && pinfeed_dtype_size(dtype) == type->size) {
        type->kind = PF_H5_NUMBER;
        type->dtype = dtype;
        type->big_endian = big_endian;
    }
}

static void set_complex(pf_h5_type *type, const pf_h5_type *part) {
    if (pf_h5_is_scalar(part) && part->dtype == PINFEED_FLOAT32)
        set_number(type, PINFEED_COMPLEX64, part->big_endian);
    if (pf_h5_is_scalar(part) && part->dtype == PINFEED_FLOAT64)
        set_number(type, PINFEED_COMPLEX128, part->big_endian);
}

static const char *parse_name(parser *p, unsigned version) {
    const char *name = (const char *)p->in->at;
    size_t size = strnlen(name, p->in->left) + 1;
    return pf_h5_skip(p->in, version < 3 ? pf_round_up(size, 8) : size) ? name : "";
}

static void parse_integer(parser *p, uint32_t flags, pf_h5_type *type) {
    uint64_t first_bit = pf_h5_number(p->in, 2), bits = pf_h5_number(p->in, 2);
    if (first_bit || bits != 8 * (uint64_t)type->size)
        return;
    for (int dtype = flags & 8 ? PINFEED_INT8 : PINFEED_UINT8; dtype <= PINFEED_UINT64; dtype += 2)
        set_number(type, (pinfeed_dtype)dtype, flags & 1);
}

static void parse_float(parser *p, uint32_t flags, pf_h5_type *type) {
    static const struct {
        pinfeed_dtype dtype;
        uint8_t exponent, mantissa;
    } known[] = {{PINFEED_FLOAT16, 5, 10},
                 {PINFEED_BFLOAT16, 8, 7},
                 {PINFEED_FLOAT32, 8, 23},
                 {PINFEED_FLOAT64, 11, 52}};
    enum { VAX_ORDER = 0x40 };
    const uint8_t *given = pf_h5_skip(p->in, 8);
    uint64_t bias = pf_h5_number(p->in, 4);
    for (size_t i = 0; given && !(flags & VAX_ORDER) && i < PF_COUNT(known); i++) {
        uint8_t exponent = known[i].exponent, mantissa = known[i].mantissa;
        uint8_t wanted[] = {0, 0, 1 + exponent + mantissa, 0, mantissa, exponent, 0, mantissa};
        if (memcmp(given, wanted, sizeof wanted) == 0 && bias == (1u << (exponent - 1)) - 1)
            set_number(type, known[i].dtype, flags & 1);
    }
}

/* h5py stores a bool as an enumeration of FALSE and TRUE. Any other is just its integers. */
static void parse_enum(parser *p, unsigned version, size_t count, pf_h5_type *type) {
    pf_h5_type base = parse(p, NULL);
    bool is_bool = count == 2 && base.size == 1;
    for (size_t i = 0; i < count && !p->in->overrun; i++)
        is_bool &= strcmp(parse_name(p, version), i ? "TRUE" : "FALSE") == 0;
    pf_h5_skip(p->in, count * base.size);
    if (pf_h5_is_scalar(&base))
        set_number(type, is_bool ? PINFEED_BOOL : base.dtype, base.big_endian);
}

/* Turns a scalar type into an array of it. */
static void set_shape(pf_h5_type *type, pf_h5_cursor shape, size_t rank) {
    bool usable = pf_h5_is_scalar(type) && rank <= PF_COUNT(type->shape);
    size_t size = type->size;
    for (size_t axis = 0; usable && axis < rank; axis++) {
        type->shape[axis] = (uint32_t)pf_h5_number(&shape, 4);
        size *= type->shape[axis];
        usable = size && size <= UINT32_MAX;
    }
    if (!usable) {
        type->kind = PF_H5_OTHER;
        return;
    }
    type->rank = (uint8_t)rank;
    type->size = (uint32_t)size;
}

static void parse_array(parser *p, unsigned version, pf_h5_type *type) {
    size_t rank = pf_h5_number(p->in, 1);
    pf_h5_skip(p->in, version < 3 ? 3 : 0);
    pf_h5_cursor shape = *p->in;
    pf_h5_skip(p->in, rank * (version < 3 ? 8 : 4));
    pf_h5_type array = parse(p, NULL);
    set_shape(&array, shape, rank);
    if (array.size == type->size)
        *type = array;
}

static pf_h5_type parse_member(parser *p, unsigned version, uint32_t record_size) {
    size_t offset_size = version < 3 ? 4 : (size_t)(31 - __builtin_clz(record_size)) / 8 + 1;
    uint64_t offset = pf_h5_number(p->in, offset_size);
    size_t rank = 0;
    pf_h5_cursor shape = {0};
    if (version == 1) {
        rank = pf_h5_number(p->in, 1);
        pf_h5_skip(p->in, 11);
        shape = *p->in;
        pf_h5_skip(p->in, 16);
    }
    pf_h5_type member = parse(p, NULL);
    if (rank)
        set_shape(&member, shape, rank);
    member.offset = (uint32_t)offset;
    p->in->overrun |= offset + member.size > record_size;
    return member;
}

/* h5py stores a complex number as a record of r and i. */
static void parse_record(parser *p, unsigned version, size_t count, pf_h5_type *type,
                         pf_h5_members *members) {
    type->kind = PF_H5_RECORD;
    if (members && !(members->types = calloc(count + 1, sizeof *members->types))) {
        p->out_of_memory = true;
        return;
    }
    bool is_complex = count == 2;
    pf_h5_type member = {0};
    for (size_t i = 0; i < count && !p->in->overrun && !p->out_of_memory; i++) {
        const char *name = parse_name(p, version);
        pf_h5_type before = member;
        member = parse_member(p, version, type->size);
        is_complex &= strcmp(name, i ? "i" : "r") == 0 && member.offset == i * member.size &&
                      (!i || (member.dtype == before.dtype && pf_h5_is_scalar(&before) &&
                              member.big_endian == before.big_endian));
        if (members) {
            members->types[i] = member;
            p->out_of_memory = pf_names_add(&members->names, name, SIZE_MAX, NULL) != PINFEED_OK;
        }
    }
    if (is_complex)
        set_complex(type, &member);
}

static pf_h5_type parse(parser *p, pf_h5_members *members) {
    unsigned first = (unsigned)pf_h5_number(p->in, 1), version = first >> 4;
    uint32_t flags = (uint32_t)pf_h5_number(p->in, 3);
    pf_h5_type type = {.size = (uint32_t)pf_h5_number(p->in, 4)}, part;
    if (!type.size || !version || p->depth == MAX_NESTING) {
        p->in->overrun = true;
        return type;
    }
    p->depth++;
    switch (first & 15) {
    case CLASS_INTEGER: parse_integer(p, flags, &type); break;
    case CLASS_BITS: parse_integer(p, flags & 1, &type); break;
    case CLASS_FLOAT: parse_float(p, flags, &type); break;
    case CLASS_TIME: pf_h5_skip(p->in, 2); break;
    case CLASS_OPAQUE: pf_h5_skip(p->in, flags & 0xff); break;
    case CLASS_REFERENCE: type.kind = flags & 15 ? PF_H5_OTHER : PF_H5_REFERENCE; break;
    case CLASS_COMPOUND: parse_record(p, version, flags & 0xffff, &type, members); break;
    case CLASS_ENUM: parse_enum(p, version, flags & 0xffff, &type); break;
    case CLASS_ARRAY: parse_array(p, version, &type); break;
    case CLASS_STRING:
        type.kind = PF_H5_FIXED_STRING;
        type.space_padded = (flags & 15) == 2;
        break;
    case CLASS_VARIABLE:
        parse(p, NULL);
        type.kind = (flags & 15) == 1 ? PF_H5_HEAP_STRING : PF_H5_OTHER;
        break;
    case CLASS_COMPLEX:
        part = parse(p, NULL);
        set_complex(&type, &part);
        break;
    default: p->in->overrun = true;
    }
    p->depth--;
    return type;
}

pinfeed_status pf_h5_parse_type(pf_h5_cursor *message, pf_h5_type *type, pf_h5_members *members,
                                pinfeed_error *error) {
    parser p = {.in = message};
    *type = parse(&p, members);
    if (p.out_of_memory)
        return PF_NO_MEMORY(error);
    return message->overrun ? PF_H5_DAMAGED(error, "element type") : PINFEED_OK;
}

void pf_h5_members_free(pf_h5_members *members) {
    pf_names_free(&members->names);
    free(members->types);
    members->types = NULL;
}
