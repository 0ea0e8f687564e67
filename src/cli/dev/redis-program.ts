import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Each package manager, with the commands that install a Redis. */
const INSTALLERS: Record<string, string[]> = {
  brew: ['brew install redis'],
  'apt-get': ['apt-get update', 'apt-get install -y redis-server'],
  dnf: ['dnf install -y valkey'],
  apk: ['apk add redis'],
  pacman: ['pacman -S --noconfirm valkey'],
  zypper: ['zypper install -y redis'],
};

export function findRedisProgram(): string | undefined {
  return ['redis-server', 'valkey-server'].find(isInstalled);
}

/** One line for a shell, or nothing if this system has no package manager that we know. */
export function installCommand(sudo = 'sudo'): string | undefined {
  const [manager, commands] = Object.entries(INSTALLERS).find(([name]) => isInstalled(name)) ?? [];
  const needsRoot = manager !== 'brew' && process.getuid?.() !== 0;
  return commands?.map((command) => (needsRoot ? `${sudo} ${command}` : command)).join(' && ');
}

export function installAdvice(): string {
  const command = installCommand();
  const fix = command ? `Install it with:\n\n  ${command}\n` : 'Install Redis 7 or later, or Valkey.';
  return `Neither redis-server nor valkey-server is on the PATH. ${fix}`;
}

function isInstalled(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}
