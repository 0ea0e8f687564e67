#!lua
-- Does nothing. It has no allow-oom flag, so a Redis that is full refuses it.
