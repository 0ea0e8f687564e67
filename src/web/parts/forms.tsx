import { type PropsWithChildren, useContext } from 'hono/jsx';
import { commandLine } from '../command.js';
import { type Command, refusal } from '../page.js';
import type { Params } from '../params.js';
import { Surroundings } from './surroundings.js';
import { Problem } from './text.js';

interface FieldProps {
  label: string;
  name: string;
  value?: string;
  example?: string;
  hint?: string;
  isRequired?: boolean;
}

export function Field({ label, name, value, example, hint, isRequired }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        name={name}
        value={value}
        placeholder={example}
        required={isRequired}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** One for each value, and one to add another. */
export function ArgumentFields({ params }: { params: Params }) {
  const given = params.all('args');
  return (
    <>
      {given.map((value) => (
        <Field label="Argument" name="args" value={value} />
      ))}
      <Field label={given.length > 0 ? 'And argument' : 'Argument'} name="args" example="0.key=value" />
    </>
  );
}

export function Hidden({ params, names }: { params: Params; names: readonly string[] }) {
  return (
    <>
      {names.flatMap((name) =>
        params.all(name).map((value) => <input type="hidden" name={name} value={value} />),
      )}
    </>
  );
}

export function TypedConfirmation({ word }: { word: string }) {
  return <Field label={`Type ${word} to confirm`} name="confirm" isRequired />;
}

export function checkTyped(params: Params, word: string): void {
  if (params.get('confirm')?.trim().toLowerCase() !== word)
    throw refusal(`Nothing was done. Type ${word} to confirm.`);
}

export function CommandLine({ command }: { command: Command }) {
  return <code class="command">{commandLine(command, useContext(Surroundings).prefix)}</code>;
}

interface ConfirmationProps {
  /** Where it is posted. */
  action: string;
  button: string;
  isDestructive?: boolean;
  /** The page to return to. */
  back: string;
  command: Command | undefined;
  problem: Error | undefined;
}

export function Confirmation(props: PropsWithChildren<ConfirmationProps>) {
  const { action, button, isDestructive, back, command, problem, children } = props;
  const { readOnly } = useContext(Surroundings);
  return (
    <form class="confirmation" method="post" action={action}>
      <Problem error={problem} />
      {children}
      <div class="buttons submit">
        <button type="submit" class={isDestructive ? 'destructive' : 'primary'} disabled={readOnly}>
          {button}
        </button>
        <a class="button" href={back}>
          Back
        </a>
        {readOnly && <span class="note">This dashboard is read-only.</span>}
      </div>
      {command && (
        <div class="equivalent">
          <span class="note">{'code' in command ? 'The same in code' : 'The same from a terminal'}</span>
          <CommandLine command={command} />
        </div>
      )}
    </form>
  );
}
