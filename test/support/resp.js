// Just enough of Redis's protocol (RESP2) for a proxy to tell where messages end, and what they say.

/** Returns a function that takes a socket's chunks, and calls `onMessage(value, bytes)` for each whole message. */
export function messageReader(onMessage) {
  let unread = Buffer.alloc(0);
  return (chunk) => {
    unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    for (let message = read(unread, 0); message; message = read(unread, 0)) {
      const bytes = unread.subarray(0, message.end);
      unread = unread.subarray(message.end);
      onMessage(message.value, bytes);
    }
  };
}

/** Undefined if the value has not arrived in full. */
function read(buffer, start) {
  const lineEnd = buffer.indexOf(10, start);
  if (lineEnd < 0) return undefined;
  const type = String.fromCharCode(buffer[start]);
  const line = buffer.toString('utf8', start + 1, lineEnd - 1);
  const end = lineEnd + 1;
  if (type === '+') return { value: line, end };
  if (type === '-') return { value: new Error(line), end };
  if (type === ':') return { value: Number(line), end };
  if (line === '-1') return { value: null, end };
  return (type === '$' ? readString : readList)(buffer, end, Number(line));
}

function readString(buffer, start, length) {
  const end = start + length + 2;
  return end > buffer.length ? undefined : { value: buffer.toString('utf8', start, start + length), end };
}

function readList(buffer, start, length) {
  const list = { value: [], end: start };
  while (list.value.length < length) {
    const item = read(buffer, list.end);
    if (!item) return undefined;
    list.value.push(item.value);
    list.end = item.end;
  }
  return list;
}
