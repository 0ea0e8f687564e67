import { app } from '../app.js';
import { sentMail } from '../services/database.js';

export const SendMail = app.worker({
  name: 'SendMailWorker',
  featureCategory: 'notifications',
  mailer: true,

  async perform(job, shop: string, subject: string) {
    const to = `owner@${shop}.example`;
    await sentMail.save({ id: job.jid, to, subject });
    job.log.info(`Mailed ${to}: "${subject}"`);
  },
});
