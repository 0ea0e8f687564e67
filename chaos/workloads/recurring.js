// A job every second, which every server offers. Its id is its tick, so a doubled tick is a second run.

export function define(app) {
  const Recurring = app.worker({ name: 'Recurring', perform() {} });
  app.cron('recurring', { schedule: '* * * * * *', overlap: true, job: Recurring.job() });
}

export function produce() {}

export function calm(app) {
  return app.admin.pauseCron('recurring');
}

export function* check({ jobs }) {
  if (jobs.length === 0) yield 'no tick ran';
}
