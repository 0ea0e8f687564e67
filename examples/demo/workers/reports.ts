import { app } from '../app.js';
import { orders, shops } from '../services/database.js';
import { SendMail } from './mail.js';

export const NightlyReport = app.worker({
  name: 'NightlyReportWorker',
  featureCategory: 'analytics',

  async perform() {
    for (const { id: shop } of await shops.where({ wantsReport: true })) {
      const sales = await orders.where({ shop });
      const dollars = sales.reduce((sum, { cents }) => sum + cents, 0) / 100;
      const subject = `Your report: ${sales.length} orders, $${dollars.toFixed(2)}`;
      await app.withContext({ shop }, () => SendMail.performAsync(shop, subject));
    }
  },
});

// Every server keeps this schedule, and each tick makes one job. The tour cannot wait until 2:30.
app.cron('nightly-report', {
  schedule: process.env.REPORT_SCHEDULE ?? '30 2 * * *',
  timeZone: 'Europe/Berlin',
  job: NightlyReport.job(),
});
