// The command line's own ways out of the process. Hooks run in it too, and get others.

export const exit: (code?: number) => never = process.exit.bind(process);

export const writeOut: (text: string, done?: () => void) => boolean = process.stdout.write.bind(process.stdout);

/** Sends to standard error whatever else is printed, so that standard output holds only the JSON. */
export function reserveStandardOutput(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}
