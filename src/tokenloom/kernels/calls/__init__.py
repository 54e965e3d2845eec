"""Public calls so short that a Python frame would show in their time."""
