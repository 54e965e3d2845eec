# Checks one line of JSON Lines, and takes a string field out of it.

from tokenloom.kernels.base cimport Text, u8, u32

# What is wrong with a row. `texts.blocks` has the words for each.
cdef enum Fault:
    NO_FAULT, BROKEN_JSON, NOT_AN_OBJECT, FIELD_MISSING, FIELD_NULL, FIELD_NOT_A_STRING, TOO_DEEP, BAD_UTF8

ctypedef struct JsonRow:
    Text at     # in valid UTF-8 that ends with a newline, and has PADDING after it
    u8* out     # room for as many bytes as the line has, and PADDING
    size_t out_size
    Text field
    size_t field_size
    u32 levels_left
    Fault found  # what the last member with the field's name held
ctypedef JsonRow* JsonRowRef
ctypedef const char* Chars


# Unescape the field into `out`. After BROKEN_JSON, `at` is where the line went wrong.
cdef Fault read_json_row(JsonRow* row) noexcept nogil
