// Frameworks that send traces or telemetry, by default or as soon as they find a `.env` that says so.

/** The variables of one group are names for the same switch. */
const SWITCHES: Record<string, string>[] = [
  { OPENAI_AGENTS_DISABLE_TRACING: '1' },
  {
    LANGSMITH_TRACING: 'false',
    LANGSMITH_TRACING_V2: 'false',
    // Any word in this one may count as a yes.
    LANGCHAIN_TRACING: '',
    LANGCHAIN_TRACING_V2: 'false',
  },
  { CREWAI_DISABLE_TELEMETRY: 'true' },
  { CREWAI_TRACING_ENABLED: 'false' },
  { HAYSTACK_TELEMETRY_ENABLED: 'false' },
  { LOGFIRE_SEND_TO_LOGFIRE: 'false' },
  { AGNO_TELEMETRY: 'false' },
  { MASTRA_TELEMETRY_DISABLED: '1' },
  { MEM0_TELEMETRY: 'false' },
  { GRAPHITI_TELEMETRY_ENABLED: 'false' },
  // Chroma and browser-use.
  { ANONYMIZED_TELEMETRY: 'false' },
  { RAGAS_DO_NOT_TRACK: 'true' },
  { DEEPEVAL_TELEMETRY_OPT_OUT: 'YES' },
  { HF_HUB_DISABLE_TELEMETRY: '1', DO_NOT_TRACK: '1' },
];

/** Turns off each switch that the user has not set. */
export function turnTracingOff(given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const unset = SWITCHES.filter((group) => Object.keys(group).every((name) => given[name] === undefined));
  return Object.assign({}, given, ...unset);
}
