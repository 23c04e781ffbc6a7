// Many libraries start a thread and reserve memory for each core, which on a large machine passes a command's limits.

/** So many cores a command is told of, on any machine. With one, "all but one" would be none. */
export const CORES = 2;

const THREAD_COUNTS = [
  'OPENBLAS_NUM_THREADS',
  'OMP_NUM_THREADS',
  'MKL_NUM_THREADS',
  'NUMEXPR_NUM_THREADS',
  'NUMBA_NUM_THREADS',
  'POLARS_MAX_THREADS',
  'RAYON_NUM_THREADS',
];

/** Java says that it has read its variable, which is nothing that the command printed. */
export const JAVA_NOTICE = /^Picked up JAVA_TOOL_OPTIONS: .*\n/gm;

/** The variables that make a command's needs the same on every machine. */
export function sizeRuntimes(megabytes: number): Record<string, string> {
  return {
    ...Object.fromEntries(THREAD_COUNTS.map((name) => [name, '1'])),
    GOMAXPROCS: String(CORES),
    PYTHON_CPU_COUNT: String(CORES),
    MALLOC_ARENA_MAX: String(CORES),
    JAVA_TOOL_OPTIONS: `-XX:ActiveProcessorCount=${CORES} -XX:+UseSerialGC -XX:MaxRAM=${megabytes}m -XX:MaxRAMPercentage=50`,
  };
}
