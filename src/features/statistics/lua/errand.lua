-- What a heartbeat does for the statistics. Returns the number of the parcel that it brought.
--#include record.lua
--#include sample.lua

function hooks.beat_errands.statistics(request, beat)
  if request.parcel then
    record(request.parcel)
  end
  -- The parcel is confirmed whatever another program has done to the queues.
  pcall(sample_when_due, beat.interval)
  return request.parcel and request.parcel.number
end
