#include "io/survey.h"

#include "base/text.h"

#include <string.h>

void frm_tally_set(frm_tally *tally, frm_field text, int64_t line) {
    size_t length = FRM_MIN(text.length, sizeof tally->text - 1);
    while (length > 0 && length < text.length && (text.text[length] & 0xC0) == 0x80)
        length--; /* not in the middle of a character */
    memcpy(tally->text, text.text, length);
    tally->text[length] = '\0';
    tally->line = line;
}

void frm_survey_spelling(frm_column *column, frm_field text, int64_t line) {
    for (int i = 0; i < FRM_SPELLINGS_LISTED; i++) {
        frm_tally *spelling = &column->spellings[i];
        frm_field known = {spelling->text, strlen(spelling->text)};
        if (!spelling->count || frm_same_field(known, text)) {
            frm_tally_add(spelling, text, line);
            return;
        }
    }
}

/* The Latin-1 letter that `letter` and a combining accent make, or 0. */
static uint32_t compose(char letter, uint32_t accent) {
    /* From U+00C0 on: the base letter, and the accent's distance from U+0300. */
    static const char bases[] = "AAAAAA CEEEEIIII NOOOOO  UUUUY  aaaaaa ceeeeiiii nooooo  uuuuy y";
    static const uint8_t accents[32] = {0, 1, 2, 3, 8, 10, 0, 39, 0, 1, 2, 8, 0, 1, 2, 8,
                                        0, 3, 0, 1, 2, 3,  8, 0,  0, 0, 1, 2, 8, 1, 0, 8};
    for (uint32_t i = 0; letter != ' ' && bases[i]; i++)
        if (bases[i] == letter && accent == 0x300U + accents[i % 32])
            return 0xC0 + i;
    return 0;
}

static frm_field compose_accents(frm_field name, frm_buffer *scratch) {
    frm_buffer_truncate(scratch, 0);
    for (const char *at = name.text, *end = at + name.length; at < end;) {
        const char *after = at + 1;
        uint32_t letter = after < end ? compose(*at, frm_utf8_next(&after, end)) : 0;
        char bytes[4] = {*at};
        frm_buffer_append(scratch, bytes, letter ? (size_t)frm_utf8_encode(letter, bytes) : 1);
        at = letter ? after : at + 1;
    }
    return (frm_field){frm_buffer_text(scratch), scratch->length};
}

frm_field frm_level_name(const frm_cell *cell, frm_buffer *scratch) {
    frm_field name = cell->text;
    if (cell->kind == FRM_CELL_MARKED) {
        size_t length = name.length;
        while (length > 1 && name.text[length - 1] == '0')
            length--;
        frm_field whole = {name.text, length - 1};
        bool only_zeros = name.text[whole.length] == '.' || name.text[whole.length] == ',';
        return only_zeros && whole.length > 0 && name.length - length != 3 ? whole : name;
    }
    return memchr(name.text, 0xCC, name.length) ? compose_accents(name, scratch) : name;
}

/* Up to eight bytes of a name. */
static uint64_t word_at(frm_field name, size_t offset) {
    uint64_t word = 0;
    for (size_t i = offset; i < name.length && i < offset + sizeof word; i++)
        word = word << 8 | (unsigned char)name.text[i];
    return word;
}

static uint64_t mixed(uint64_t word) {
    word *= 0x9E3779B97F4A7C15;
    return (word ^ word >> 32) * 0x9E3779B97F4A7C15;
}

/* Where `name` is, or else the empty slot where it belongs, made ready for it. */
static frm_level_slot *find_slot(const frm_column *column, const frm_level_index *index,
                                 frm_field name) {
    uint64_t start = word_at(name, 0), hash = mixed(start);
    for (size_t offset = sizeof start; offset < name.length; offset += sizeof start)
        hash = mixed(hash ^ word_at(name, offset));
    uint64_t mask = 2 * (uint64_t)index->capacity - 1;
    uint16_t length = (uint16_t)FRM_MIN(name.length, (size_t)UINT16_MAX);
    for (hash >>= 40;; hash++) {
        frm_level_slot *slot = &index->slots[hash & mask];
        if (!slot->level) {
            *slot = (frm_level_slot){.start = start, .length = length};
            return slot;
        }
        if (slot->start == start && slot->length == length &&
            (length <= sizeof start || frm_same_field(column->levels[slot->level - 1].name, name)))
            return slot;
    }
}

static frm_status grow(frm_arena *arena, frm_column *column, frm_level_index *index) {
    size_t capacity = index->capacity ? 2 * (size_t)index->capacity : 8;
    frm_level *levels = frm_arena_take(arena, capacity, sizeof *levels);
    frm_level_slot *slots = frm_arena_take(arena, 2 * capacity, sizeof *slots);
    if (!levels || !slots)
        return FRM_ERROR_MEMORY;
    for (int i = 0; i < column->level_count; i++)
        levels[i] = column->levels[i];
    column->levels = levels;
    *index = (frm_level_index){(int)capacity, index->most_levels, slots};
    for (int i = 0; i < column->level_count; i++)
        find_slot(column, index, levels[i].name)->level = i + 1;
    return FRM_OK;
}

frm_status frm_find_level(frm_arena *arena, frm_column *column, frm_level_index *index,
                          frm_field name, bool is_text, int *level) {
    if (column->level_count == index->capacity && grow(arena, column, index))
        return FRM_ERROR_MEMORY;
    frm_level_slot *slot = find_slot(column, index, name);
    if (!slot->level && column->level_count == index->most_levels) {
        column->too_many_levels = true;
    } else if (!slot->level) {
        name.text = frm_arena_text(arena, name.text, name.length);
        if (!name.text)
            return FRM_ERROR_MEMORY;
        column->levels[column->level_count++] = (frm_level){name};
        slot->level = column->level_count;
    }
    slot->is_text |= is_text;
    *level = slot->level - 1;
    return FRM_OK;
}

int frm_known_text(const frm_column *column, const frm_level_index *index, frm_field name) {
    const frm_level_slot *slot = find_slot(column, index, name);
    return slot->is_text ? slot->level - 1 : -1;
}
