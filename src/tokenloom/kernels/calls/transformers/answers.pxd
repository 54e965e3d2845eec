from tokenloom.kernels.calls.transformers.request cimport Request

# The `BatchEncoding`, or only its `input_ids`. None if the call is to be handed back after all.
cdef object answer(object tokenizer, Request asked, bint only_ids)
