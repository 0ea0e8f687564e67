// Where, and with what environment, the cluster starts its processes.
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import type { ServerFlags } from '../flags.js';
import { followReleases, type Release } from '../release.js';

/** The variables with paths that decide which code and configuration are loaded. */
const PATH_VARIABLES = ['PWD', 'PATH', 'NODE_PATH', 'NODE_OPTIONS', 'YARDMASTER_CONFIG'];

export interface Workplace {
  readonly release: Release;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Call it at start-up. The function that it returns describes the release that is current when it is called. */
export function followWorkplace(flags: ServerFlags): () => Workplace {
  const [currentRelease, cwd, inherited] = [followReleases(flags), process.cwd(), withoutEnvFiles()];
  return () => {
    const release = currentRelease();
    const env = { ...inherited };
    for (const name of PATH_VARIABLES) env[name] &&= release(env[name]);
    return { release, cwd: release(cwd), env };
  };
}

/** Each child reads the env files itself, and a variable that it inherited would win over a newer file's. */
function withoutEnvFiles(): NodeJS.ProcessEnv {
  const { execArgv, env } = process;
  const files = execArgv.flatMap((word, at) => {
    const [isFlag, file = execArgv[at + 1]] = /^--env-file(?:-if-exists)?(?:=(.*))?$/.exec(word) ?? [];
    return isFlag && file ? file : [];
  });
  if ([...execArgv, env.NODE_OPTIONS].some((word) => word?.includes('dotenv/config')))
    files.push(env.DOTENV_CONFIG_PATH ?? '.env');
  const loaded = files.filter(existsSync).map((file) => parseEnv(readFileSync(file, 'utf8')) as typeof env);
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => !loaded.some((variables) => variables[name] === value)),
  );
}
