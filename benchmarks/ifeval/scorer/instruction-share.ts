import type { MetricHook } from 'sim-agent';

/** The share of all instructions that are followed. A score's answer is like "2 of 3", and a failed trial has none. */
const instructionShare: MetricHook<{ gold: { instruction_id_list: string[] } }> = ({ trials }) => {
  const followed = trials.reduce((sum, { answer }) => sum + Number.parseInt(answer ?? '0', 10), 0);
  return followed / trials.reduce((sum, { gold }) => sum + gold.instruction_id_list.length, 0);
};

export default instructionShare;
