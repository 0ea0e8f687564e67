#!lua flags=allow-oom
-- Records a parcel of a server that has had its last heartbeat.
--#include record.lua

record(cjson.decode(ARGV[1]))
