import { setTimeout } from 'node:timers/promises';
import { app, db, signUp, welcomeTheMissed } from './signup.js';

const unwelcomed = async () => (await db.query('SELECT FROM users WHERE NOT welcomed')).rows.length;

await app.start();

console.log(`Signed up user ${await signUp('first@example.com', 'acme')}`);
await signUp('second@example.com', 'acme').catch((error) => console.log(`Rolled back: ${error.message}`));

// What a crash between the commit and the enqueue leaves behind: a row with no job.
await db.query("INSERT INTO users (email) VALUES ('third@example.com')");
await welcomeTheMissed();

while (await unwelcomed()) await setTimeout(50);
await app.close();
await db.close();
