"""Owns a thread's buffers."""

import cython
from cython import address
from cython.cimports.tokenloom.kernels.base import release
from cython.cimports.tokenloom.kernels.encoding.cache import release_cache
from cython.cimports.tokenloom.kernels.models.model import release_model_run
from cython.cimports.tokenloom.kernels.splitting.pipeline import release_pipeline_run


@cython.final
@cython.cclass
class Workspace:
    def __init__(self) -> None:
        self.errors = []
        self.pipeline.steps.errors = cython.cast(cython.p_void, self.errors)
        self.model.watch.errors = self.pipeline.steps.errors

    def __dealloc__(self) -> None:
        self.shrink()
        release_cache(address(self.cache))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def shrink(self) -> cython.void:
        """Free the scratch, which is as large as the longest uncut text so far."""
        errors: cython.p_void = self.pipeline.steps.errors
        release_pipeline_run(address(self.pipeline))
        self.pipeline.steps.errors = errors
        release_model_run(address(self.model))
        release(address(self.chunks.overflow))
        release(address(self.fragments.overflow))
        release(address(self.text))
        release(address(self.segments))
        release(address(self.kinds))
        release(address(self.cuts))
        release(address(self.fragment_list))
        release(address(self.fragment_ends))
        release(address(self.results))
        release(address(self.staged))
        release(address(self.ids))
