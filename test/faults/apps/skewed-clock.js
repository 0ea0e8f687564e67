// Preloaded, to put this process's clock out by SKEW milliseconds.
const skew = Number(process.env.SKEW);
const trueNow = Date.now;

Date.now = () => trueNow() + skew;
globalThis.Date = new Proxy(Date, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [Date.now()])),
});
