// Stands in for a database: a file for each table, which every process and thread can append to and read.
import { appendFile, readFile } from 'node:fs/promises';

class Table<Row extends { id: string }> {
  constructor(private readonly file: string) {}

  /** Replaces any row with the same id, so a job that runs twice does no harm. */
  async save(row: Row): Promise<void> {
    await appendFile(this.file, `${JSON.stringify(row)}\n`);
  }

  async where(values: Partial<Row> = {}): Promise<Row[]> {
    const lines = (await readFile(this.file, { encoding: 'utf8', flag: 'a+' })).split('\n').slice(0, -1);
    const rows = new Map(lines.map((line): Row => JSON.parse(line)).map((row) => [row.id, row]));
    const wanted = Object.entries(values) as [keyof Row, unknown][];
    return [...rows.values()].filter((row) => wanted.every(([column, value]) => row[column] === value));
  }

  async get(id: string): Promise<Row> {
    const [row] = await this.where({ id } as Partial<Row>);
    if (!row) throw new Error(`${this.file} has no row ${id}`);
    return row;
  }
}

export const shops = new Table<{ id: string; webhookUrl: string; wantsReport: boolean }>('shops.jsonl');
export const products = new Table<{ id: string; shop: string; cents: number }>('products.jsonl');
export const orders = new Table<{ id: string; shop: string; cents: number }>('orders.jsonl');
export const searchIndexes = new Table<{ id: string; products: string[] }>('search.jsonl');
export const sentMail = new Table<{ id: string; to: string; subject: string }>('mail.jsonl');
