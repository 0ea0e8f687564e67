// Stands in for a mail server.
import { appendFile } from 'node:fs/promises';

export async function sendMail(to: string, subject: string): Promise<void> {
  await appendFile('data/mail.log', `${to}: ${subject}\n`);
}
