from tokenloom.kernels.calls.transformers.request cimport Request
from tokenloom.kernels.inputs.layout cimport Layout

# One for each row. The layout's columns hold Tokens, and its template has each text once.
cdef list stand_ins(Request asked, Layout layout)
