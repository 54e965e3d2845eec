"""Text in, Definition out. `tokenloom.trainer` has the public calls.

`counting` reduces a corpus to its distinct words. `fresh` fills one of the `drafts` from them,
and `extension` grows a finished model; both learn by `merging` or `unigram`.
"""
