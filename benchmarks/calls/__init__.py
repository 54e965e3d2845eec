"""Every public call, small and large, beside the fastest peer that has it."""
