# A byte trie as a double array: a node's child for a byte is at the node's base plus that byte.

from tokenloom.kernels.base cimport NO_TOKEN, Text, u8, u32

# No two nodes with children share a base, so the label alone tells whose child a slot is.
# A free slot is labelled 0xFF, which UTF-8 never holds, and has no value and no children.
ctypedef struct TrieNode:
    u32 link   # the base, above the byte that leads here
    u32 value  # NO_TOKEN if no key ends here
ctypedef TrieNode* TrieNodes
ctypedef const TrieNode* TrieNodeRef

# While building: the keys `items[first:last]`, which share `depth` bytes, lie under `node`.
ctypedef struct Branch:
    u32 node
    u32 first
    u32 last
    u32 depth
ctypedef Branch* Branches


cdef class Trie:
    cdef TrieNodeRef nodes  # the root is first
    cdef object storage


cdef inline TrieNodeRef trie_step(TrieNodeRef nodes, TrieNodeRef node, u8 byte) noexcept nogil:
    """The child of `node`, or NULL."""
    node = nodes + (node.link >> 8) + byte
    return node if <u8>node.link == byte else NULL


cdef inline size_t trie_longest(TrieNodeRef nodes, TrieNodeRef node, Text text, size_t size, u32* value) noexcept nogil:
    """The size of the longest start of `text` that leads from `node` to a key's end, or 0.

    Sets `value` to that key's, or to NO_TOKEN. For whole keys, pass `nodes` as `node`.
    """
    cdef size_t at = 0, longest = 0
    cdef u32 found = NO_TOKEN
    while at < size:
        node = trie_step(nodes, node, text[at])
        if node == NULL:
            break
        at += 1
        longest = at if node.value != NO_TOKEN else longest
        found = node.value if node.value != NO_TOKEN else found
    value[0] = found
    return longest
